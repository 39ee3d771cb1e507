"""Puts into sentences why hookd spoke or stayed silent, for `hookd why`.

A hook keeps only a function that builds its explanation, so that a prompt does not pay for one. The functions
are kept by the `Project`, and are never written to disk.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hookd import paths
from hookd.checks.guesses.finding import Finding
from hookd.daemon.project import Project
from hookd.protocol.recall import ExplainedCandidate, Explanation
from hookd.protocol.records import naming
from hookd.recall.catalog import Catalog
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.prompt import PromptResult
from hookd.recall.ranking.gate import Candidate
from hookd.recall.ranking.query import Query
from hookd.recall.ranking.vocabulary import subject_terms
from hookd.recall.render.block import Citation, render
from hookd.records import Record
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.redact import redact
from hookd.text.terms import terms, words

MOST_CANDIDATES = 8
MOST_TOPICS = 10

_MOST_WORDS = 6
_MOST_BORROWED = 3
_NOT_A_QUERY = "it is not a query: chatter, a notification, a bare command or hookd's own text"
# How a cosine of the default model is described, from the highest down.
_CLOSENESS = ((0.55, "is very close in meaning"), (0.4, "is close in meaning"), (0.25, "is loosely related"))
_GROUNDS = {
    "failure": "it names the error that a command printed",
    "edit": "one of its guards has fired",
    "command": "one of its guards has fired",
    "subagent": "it is an always-on rule, or bears on the subagent's task",
}


def explain_prompt(project: Project, prompt: str, found: PromptResult | None) -> Explanation:
    if found is None:
        return Explanation(
            subject=prompt, spoke=False, reason=_NOT_A_QUERY, candidates=[], agent=project.agent.name
        )
    is_held_back = bool(found.held) and not found.citations
    return Explanation(
        agent=project.agent.name,
        subject=prompt,
        spoke=bool(found.citations),
        reason="all that matched well enough was held back" if is_held_back else found.judgement.reason,
        candidates=_candidates(project.catalog(), found),
        context=render(found.citations),
        intent=found.intent,
        topics=_topics(project, found),
        used_meaning=found.judgement.used_meaning,
        notes=_notes(found),
    )


def explain_file(
    catalog: Catalog, path: str, citations: Sequence[Citation], held: Mapping[str, str]
) -> Explanation:
    claims = claims_on(catalog.corpus, path)
    grounds = {
        claim.record.id: claim.grounds
        for claim in sorted(claims, key=lambda c: (not c.objection, c.specificity))
    }
    choices = records_for_file(catalog, claims, path).choices
    grounds |= {c.record.id: f"it replaces {c.replaces.id}" for c in choices if c.replaces}
    records = {each.record.id: each.record for each in citations} | {c.record.id: c.record for c in claims}
    return Explanation(
        agent=catalog.agent,
        occasion="file",
        subject=paths.printable(path),
        spoke=bool(citations),
        reason="a record applies to it" if citations else "no record applies to it",
        candidates=[
            considered(catalog, record, citations, held, grounds.get(key, "it has changed since"))
            for key, record in records.items()
        ],
        context=render(citations),
    )


def explain_change(
    project: Project,
    occasion: str,
    subject: str,
    findings: Sequence[Finding],
    citations: Sequence[Citation],
    held: Mapping[str, str],
) -> Explanation:
    """Explain what was said of a plan, an edit or a command."""
    catalog = project.catalog()
    rows: dict[str, ExplainedCandidate] = {}
    for finding in findings:
        grounds = "it matches well enough" if finding.is_shown else "it does not match well enough"
        row = considered(
            catalog, finding.record, citations, held, "that is direct evidence" if finding.term else grounds
        )
        row.relevance = round(finding.score, 3)
        row.evidence = {name: round(value, 3) for name, value in finding.features.items()}
        row.match = finding.reason if finding.is_shown else ""
        rows.setdefault(row.id, row)
    silence = "all that matched well enough was held back" if held else "no decision matches it well enough"
    return Explanation(
        agent=project.agent.name,
        occasion=occasion,
        subject=paths.printable(subject),
        spoke=bool(citations),
        reason="a decision bears on it" if citations else silence,
        candidates=list(rows.values()),
        context=render(citations),
        used_meaning=any("meaning" in finding.features for finding in findings),
    )


def explain_plainly(catalog: Catalog, occasion: str, subject: str, shown: Sequence[Citation]) -> Explanation:
    """Explain an answer whose handler keeps no account of the records that it left out."""
    grounds = _GROUNDS.get(occasion, "it matched")
    return Explanation(
        agent=catalog.agent,
        occasion=occasion,
        subject=paths.printable(subject),
        spoke=True,
        reason="a record bears on it",
        candidates=[considered(catalog, citation.record, shown, {}, grounds) for citation in shown],
        context=render(shown),
    )


def without_credentials(explanation: Explanation) -> Explanation:
    """Redact what an explanation quotes from a prompt, a command or an edit."""
    return replace(
        explanation,
        subject=redact(explanation.subject),
        candidates=[replace(each, reason=redact(each.reason)) for each in explanation.candidates],
        last_shown=explanation.last_shown and without_credentials(explanation.last_shown),
    )


def considered(
    catalog: Catalog, record: Record, citations: Sequence[Citation], held: Mapping[str, str], grounds: str
) -> ExplainedCandidate:
    """Say what became of a record. `grounds` is why it was a candidate, and `held` why it was left out."""
    shown = next((citation for citation in citations if citation.record.id == record.id), None)
    reason = f"{grounds}, but {held[record.id]}" if shown is None and record.id in held else grounds
    return ExplainedCandidate(
        **naming(record, catalog.status(record)),
        outcome="held" if shown is None else "quoted" if shown.parts else "pointer",
        reason=". ".join(filter(None, (reason, catalog.feedback.remark(record)))),
    )


def _candidates(catalog: Catalog, found: PromptResult) -> list[ExplainedCandidate]:
    """List the records that were shown, then the best of the others."""
    judged = {candidate.record.id: candidate for candidate in found.judgement.candidates[:MOST_CANDIDATES]}
    chosen = {choice.record.id: choice for choice in found.choices}
    records = {m.record.id: m.record for m in found.citations} | {key: c.record for key, c in judged.items()}
    rows = []
    for key, record in records.items():
        choice = chosen.get(key)
        if choice and choice.replaces:
            grounds = f"it replaces {choice.replaces.id}, which matched"
        elif choice or key in found.held:
            grounds = "it matches well enough"
        else:
            grounds = "it does not match well enough"
        row = considered(catalog, record, found.citations, found.held, grounds)
        if candidate := judged.get(key):
            row.relevance = round(float(candidate.relevance), 3)
            row.evidence = {name: round(float(value), 3) for name, value in candidate.evidence.items()}
            row.match = _match(found.query, candidate)
        rows.append(row)
    return rows


def _match(query: Query, candidate: Candidate) -> str:
    """Say which of a record's passages matched, and by which words or by meaning."""
    record, evidence = candidate.record, candidate.evidence
    if candidate.items:
        return "The prompt names a part of it by its id."
    if "label" in evidence or "trigger" in evidence:
        return f"The prompt names it by its {'label' if 'label' in evidence else 'trigger phrase'}."
    passage = record.passages[candidate.passage] if record.passages else None
    heading = passage.heading.rpartition(" > ")[2] if passage else ""
    own = set(terms(f"{record.title} {passage.heading} {passage.text}" if passage else record.title))
    shared = _words_among(query.subject, own & {*query.terms})
    cosine = evidence.get("passage meaning", 0)
    facts = [f"shares {_listed(shared)} with the prompt"] if shared else []
    facts += [phrase for least, phrase in _CLOSENESS if cosine >= least][:1]
    if own & query.pasted:
        facts.append("has words of the pasted text")
    if query.background and (borrowed := _words_among(query.background.request, own - {*query.terms})):
        facts.append(f"shares {_listed(borrowed[:_MOST_BORROWED])} with earlier turns")
    subject = f'Its section "{shorten(heading, 60)}"' if heading else "It"
    return f"{subject} {', and '.join(facts) or 'has little in common with the prompt'}."


def _notes(found: PromptResult) -> list[str]:
    """Say how the prompt was read, where that is not obvious."""
    query, notes = found.query, []
    if query.accepted:
        notes.append(
            f'It was read as an answer to these words of Claude: "{shorten(one_line(query.accepted), 200)}"'
        )
    if query.pasted:
        notes.append("Part of it was taken for a paste, whose words count for less.")
    if query.background:
        notes.append(f"Earlier turns made up {query.background_share:.0%} of each match.")
    if found.judgement.candidates and not found.judgement.used_meaning:
        notes.append("It was judged by its words alone, without the embedding model.")
    return notes


def _words_among(text: str, wanted: set[str]) -> list[str]:
    """Return a text's words that have one of the wanted terms, as they were written."""
    return [word for word in dict.fromkeys(words(text)) if wanted.intersection(subject_terms(word))]


def _listed(found: Sequence[str]) -> str:
    *first, last = [f'"{word}"' for word in found[:_MOST_WORDS]] or ["words"]
    return f"{', '.join(first)} and {last}" if first else last


def _topics(project: Project, found: PromptResult) -> list[str]:
    """List the topics that the detector proposed, and those of the project that the request names."""
    indexes = project.indexes()
    named = [word for word in words(found.query.request) if any(index.on_topic(word) for index in indexes)]
    return list(dict.fromkeys([*found.proposed_topics, *named]))[:MOST_TOPICS]
