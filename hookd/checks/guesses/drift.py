"""Finds where the code has drifted from a decision: it uses what was rejected, or lacks what was chosen.

A file *uses* a package if it imports or declares it. Merely having the word, as a comment may, is not enough
to hold against a decision, though it is enough to clear one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hookd.checks.guesses.options import options_of
from hookd.checks.guesses.rivals import (
    has_rival_among,
    is_known_tool,
    is_unmistakable_tool,
    jobs_of,
    name_of_tool,
)
from hookd.checks.guesses.scan import MAX_FILES, WIDE_USE_FILES, NameCounts
from hookd.checks.guesses.statements import Option
from hookd.checks.names import prose_terms, term_of
from hookd.records import Kind, Record, Status, age_in_days, is_in_force
from hookd.text.format import counted

_DAYS_TO_CARRY_OUT = 30  # The code has not had time to follow a younger decision.
_MOST_WORDS_IN_A_NAME = 3


class Drift(NamedTuple):
    kind: str  # "rejected-in-use" or "chosen-unused"
    evidence: str  # A clause, such as "12 files use `enzyme`, which it rejected".


def drift_from(record: Record, status: Status | None, counts: NameCounts) -> list[Drift]:
    """Return the ways in which the code disagrees with a decision. `status` is its present one."""
    age = age_in_days(record)
    is_settled = age is None or age > _DAYS_TO_CARRY_OUT
    # A shared record is not about this project's code alone.
    is_own_decision = record.kind is Kind.DECISION and not record.origin
    if not (is_own_decision and is_in_force(status, record.status_note) and is_settled and counts.files):
        return []
    return list(dict.fromkeys([*_rejected_in_use(record, counts), *_chosen_unused(record, counts)]))


def describe_drift(counts: NameCounts, record: Record, status: Status | None) -> str:
    drifts = drift_from(record, status, counts)
    return f"The code disagrees with this record: {drifts[0].evidence}." if drifts else ""


def _rejected_in_use(record: Record, counts: NameCounts) -> Iterator[Drift]:
    options = options_of(record)
    for option in options.forbidden:
        if counts.is_widely_used(term := term_of(option.name)):
            files = counted(int(counts.files_with([term])[0]), "file")
            yield Drift("rejected-in-use", f"{files} have `{option.name}`, which it forbids")
    for option in options.rejected:
        term, name = _package_in(option, counts)
        # An option that is only listed lost for one purpose, and may be right for others.
        is_rival = has_rival_among(term, options.endorsed)
        if term and (option.is_stated or is_rival) and options.endorsed.isdisjoint(_names_of(term)):
            users = counts.files_using(term)
            if users >= counts.wide_use():
                yield Drift("rejected-in-use", f"{users} files use `{name}`, which it rejected")


def _package_in(option: Option, counts: NameCounts) -> tuple[str, str]:
    """Return the term and the name of the package that an option may be. Both are "" if it is none.

    In a phrase such as "a table in PostgreSQL" the design is rejected and not the tool, so only a name that
    opens a short phrase counts.
    """
    words = option.name.lower().removeprefix("use ").removeprefix("using ").split()
    openings = [term_of(" ".join(words[:count])) for count in (2, 1) if len(words) <= _MOST_WORDS_IN_A_NAME]
    if tool := next(filter(is_known_tool, openings), ""):
        return tool, name_of_tool(tool)
    term = term_of(" ".join(words))
    return (term, words[0]) if len(words) == 1 and counts.is_declared(term) else ("", "")


def _chosen_unused(record: Record, counts: NameCounts) -> Iterator[Drift]:
    # An absence proves nothing in a sample of the files, or in a repository that holds only documents.
    if counts.files >= MAX_FILES or not counts.files_using(""):
        return
    options = options_of(record)
    named = prose_terms("\n\n".join([record.title, *(option.name for option in options.chosen)])).all
    refused = prose_terms("\n\n".join(option.name for option in options.rejected if option.is_stated)).all
    terms = sorted(filter(is_unmistakable_tool, named & options.endorsed - refused))
    # A record may call one tool by two names.
    for term in {frozenset(_names_of(term)): term for term in terms}.values():
        if not counts.files_with(_names_of(term)).any():
            rivals = {rival: name for job in jobs_of(term) for rival, name in job.rivals.items()}
            rival = max(rivals, key=counts.files_using)
            users = counts.files_using(rival)
            instead = f", and {users} use `{rivals[rival]}`" if users >= WIDE_USE_FILES else ""
            yield Drift("chosen-unused", f"no file mentions `{name_of_tool(term)}`, which it chose{instead}")


def _names_of(term: str) -> list[str]:
    """Return the terms for all the names of one tool, such as postgres and psycopg."""
    return [term, *(other for job in jobs_of(term) for other in job.own_names)]
