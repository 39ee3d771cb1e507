"""Which of the records with a claim on a file are shown when it is opened."""

from collections.abc import Sequence

from hookd.recall.claims import Claim, binds
from hookd.recall.library import Library
from hookd.recall.precedence import Choice, Shortlist, weight
from hookd.recall.relevance.judge import Verdict
from hookd.records import Record

MOST_RECORDS = 2


def governing(library: Library, claims: Sequence[Claim], path: str) -> Shortlist:
    """Decisions and rules, the most specific first; then pointers to what only describes the file."""

    def precedence(claim: Claim) -> tuple[bool, float, float, int]:
        record = claim.record
        return binds(record), claim.specificity, weight(library, record, {}), -len(record.mentions)

    found = Shortlist()
    for claim in sorted(claims, key=precedence, reverse=True):
        if claim.objection:
            found.held.setdefault(claim.record.id, claim.objection)
            continue
        for record in library.in_place_of(claim.record):
            if record is not claim.record:
                found.held[claim.record.id] = f"it is superseded by {record.id}"
            if record.source == path or any(choice.record is record for choice in found.choices):
                continue
            if reason := _why_held(library, record, len(found.choices)):
                found.held[record.id] = reason
            else:
                found.choices.append(_choice(claim, record))
    return found


def _why_held(library: Library, record: Record, chosen: int) -> str:
    if record.only_when_named:
        return "it is a manual rule"
    if chosen >= MOST_RECORDS:
        return f"a file gets the {MOST_RECORDS} most specific records"
    return library.why_hidden(record)


def _choice(claim: Claim, record: Record) -> Choice:
    if record is not claim.record:
        return Choice(record, None, 1.0, Verdict.QUOTE, replaces=claim.record)
    return Choice(record, claim.passage, 1.0, Verdict.QUOTE if binds(record) else Verdict.POINT)
