"""Turns findings into the citations that Claude reads, each with the reason why it is shown."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hookd.checks.guesses.finding import BAR, Finding
from hookd.recall.budget import SEEN
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import Citation, cost
from hookd.recall.render.excerpt import excerpt
from hookd.text.sentences import sentences_of

_TEXT_CHARACTERS = 450
_MOST_REASONS = 3  # For one record.


def cite(
    catalog: Catalog, findings: Sequence[Finding], conversation: Conversation, held: dict[str, str], most: int
) -> list[Citation]:
    """Return at most `most` citations, and add to `held` the reason for each record that is left out.

    A record comes once in a conversation. Direct evidence brings it again, once for each name.
    """
    by_record: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.is_shown:
            by_record.setdefault(finding.record.id, []).append(finding)
    # The budget is for three records, and a plan may have more.
    room = catalog.room(budget=catalog.settings.max_characters * max(most, 3) // 3)
    citations: list[Citation] = []
    for key, own in by_record.items():
        if len(citations) >= most:
            held[key] = f"at most {most} records are shown, and others are surer"
        elif (citation := _citation(catalog, own, conversation)) is None:
            held[key] = SEEN
        elif fitted := next((c for c in (citation, replace(citation, parts={})) if cost(c) <= room), None):
            citations.append(fitted)
            room -= cost(fitted)
        else:
            held[key] = (
                f"recall.max_characters is {catalog.settings.max_characters}, and there is no room left"
            )
    return citations


def without_unwanted(
    catalog: Catalog, findings: Sequence[Finding], subject: str, held: dict[str, str]
) -> list[Finding]:
    """Leave out the findings that feedback speaks against, and add the reasons to `held`.

    Direct evidence gives way only to feedback on the same name, so a new name is still brought up.
    """
    feedback, wanted = catalog.feedback, []
    for finding in findings:
        reason = feedback.why_unwanted(finding.record, subject, finding.term)
        if not (reason or finding.term) and 0 < finding.score < 1:
            margin = math.log(finding.score / (1 - finding.score)) - math.log(BAR / (1 - BAR))
            reason = feedback.why_below_bar(finding.record, margin)
        if reason:
            held[finding.record.id] = reason
        else:
            wanted.append(finding)
    return wanted


def _citation(catalog: Catalog, findings: list[Finding], conversation: Conversation) -> Citation | None:
    record = findings[0].record
    status = catalog.status(record)
    is_seen = bool(conversation.shown_passages(record, status))
    unsaid = {f.term: f for f in reversed(findings) if f.term and not conversation.was_warned(record, f.term)}
    direct = [finding for finding in findings if unsaid.get(finding.term) is finding]
    if not direct and (is_seen or findings[0].term):
        return None
    if not direct and findings[0].is_weak:
        return catalog.pointer(record, findings[0].replaces)
    said = (direct or findings)[:_MOST_REASONS]
    parts = {} if is_seen else excerpt(record, said[0].passage, said[0].terms, _TEXT_CHARACTERS)
    quoted = " ".join(sentences_of("\n".join(parts.values())))
    lines = [finding.reason for finding in said]
    lines += [f'It says: "{f.sentence}"' for f in said if f.sentence and f.sentence not in quoted]
    note = "\n".join(filter(None, (*dict.fromkeys(lines), catalog.note(record, said[0].replaces))))
    warns_of = tuple(finding.term for finding in said if finding.term)
    return Citation(record, status, note, parts, warns_of)
