"""Finds the records to show when Claude opens a file.

A record has a claim on a file if it declares a glob that matches it, mentions its path or a folder above it,
or names the class that the file is named after. `claims_on` collects the claims, and `governing` picks the
records to show from them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from posixpath import basename

import numpy as np

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog
from hookd.recall.precedence import Choice, Shortlist, weight
from hookd.recall.ranking.gate import Verdict
from hookd.records import Kind, Record, Role, Status
from hookd.text.clean import visible
from hookd.text.globs import governs, read_globs, split_negated
from hookd.text.terms import terms

MOST_RECORDS = 2

# A mention of a path counts for nothing once this many records that could govern the file have it.
_TOO_MANY_RECORDS = 8
# The same holds once half of all records have it, provided that they are at least this many.
_LEAST_TOO_MANY = 3

# How specific each kind of claim is. Each further part of a path or a glob adds 1.
_BY_PATH, _BY_NAME, _BY_CLASS, _BY_GLOB, _BY_FOLDER = 100, 50, 40, 1.5, 0

_FEW_MENTIONS = 5  # A page that names no more files than this is taken to be about them.
_MANY_MENTIONS = 10  # A decision that names more paths than this gives most of its names as examples.
_MOST_FOLDERS_ABOVE = 3  # A folder that is further above a file holds too much else.
_MOST_CLASS_ROWS = 60
_SETTINGS = re.compile(r"(?i)settings|config(?:uration)?|values|constants|variables")
_COMMON_FILE = re.compile(
    r"(?i)(?:index|main|mod|lib|app|application|init|__init__|__main__|utils?|helpers?|common|core|base|"
    r"types?|config|constants|settings|setup|tests?|conftest|models?|views?|urls|routes?|page|layout|server|"
    r"client|api|cli|errors?|schema|styles?|build|makefile|dockerfile|package|package-lock|tsconfig|"
    r"pyproject|cargo|go|pom|requirements|module-info|package-info|variables|outputs|locals|values|)(?:\.\w+)*"
)
_COMMON_FOLDER = re.compile(
    r"(?:(?:src|source|lib|libs|app|apps|pkg|packages|crates|cmd|internal|main|java|kotlin|tests?|docs?|"
    r"backend|frontend|server|client|web)/)+"
)
_TEST_FOLDERS = ("test", "tests", "__tests__", "testdata", "fixtures")
_COMPOUND_CLASS_NAME = re.compile(r"[A-Z][A-Za-z0-9]*[a-z0-9][A-Z][A-Za-z0-9]+|[A-Z]{3,}[a-z][A-Za-z0-9]+")
_NOT_CODE = (".md", ".json", ".yml", ".yaml", ".xml", ".txt", ".png", ".svg", ".sh")


@dataclass(frozen=True)
class Claim:
    """One reason to show a record for a file."""

    record: Record
    specificity: float
    grounds: str  # The reason in words, for `hookd why --file`.
    passage: int | None = None  # The passage that names the file.
    objection: str = ""  # Why the claim does not count, if it does not.
    is_declared: bool = False  # It comes from one of the record's globs.


class PathIndex:
    """Looks up records by the paths that they mention and the globs that they declare.

    Mentions are kept as one sorted array of hashes. The index is rebuilt on every change, and a list for each
    path would be far slower to build.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._records = records = corpus.records
        self.sources = {record.source for record in records}
        self.globs = [
            (glob, pattern, record)
            for record in records
            for pattern in split_negated(record.governs)[0]
            for glob in read_globs(pattern)
        ]
        hashes = np.fromiter(map(hash, chain.from_iterable(r.mentions for r in records)), np.int64)
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._owners = np.repeat(np.arange(len(records)), [len(record.mentions) for record in records])[order]

    def mentioning(self, path: str) -> list[Record]:
        start, end = self._hashes.searchsorted(hash(path)), self._hashes.searchsorted(hash(path), "right")
        return [self._records[number] for number in sorted(self._owners[start:end].tolist())]


def claims_on(corpus: Corpus, path: str) -> list[Claim]:
    """Return every claim on a file, including those with an objection. `path` is relative to the project."""
    index = corpus.derived(PathIndex)
    parts = visible(path).split("/")
    declared = [claim for claim in _glob_claims(index, parts) if claim.record.source != path]
    if path in index.sources:  # Documents link to one another, and a link does not govern its target.
        documents = [record for record in corpus.records if record.source == path]
        return declared + [Claim(record, _BY_PATH, "it is this very file") for record in documents]
    return [*declared, *_path_claims(index, parts, len(corpus.records)), *_class_claims(corpus, parts[-1])]


def records_for_file(catalog: Catalog, claims: Sequence[Claim], path: str) -> Shortlist:
    """Pick the records to show for a file.

    Decisions and rules come first, the most specific of them first, and are quoted. A record that only
    describes the file gets a pointer. Memories that were tied to the file come before all of those, however
    many they are, because `remember --applies-to` promises that they come.
    """

    tied = {claim.record.id for claim in claims if claim.is_declared and claim.record.is_memory}

    def precedence(claim: Claim) -> tuple[bool, bool, float, float, int]:
        record = claim.record
        importance = weight(catalog, record, {})
        return record.id in tied, is_binding(record), claim.specificity, importance, -len(record.mentions)

    found = Shortlist()
    for claim in sorted(claims, key=precedence, reverse=True):
        if claim.objection:
            found.held.setdefault(claim.record.id, claim.objection)
            continue
        for record in catalog.current_versions(claim.record):
            if record is not claim.record:
                found.held[claim.record.id] = f"it is superseded by {record.id}"
            if record.source == path or any(choice.record is record for choice in found.choices):
                continue
            chosen = sum(choice.record.id not in tied for choice in found.choices)
            if reason := _why_held(catalog, record, 0 if record.id in tied else chosen):
                found.held[record.id] = reason
            else:
                found.choices.append(_choice(claim, record))
    return found


def _glob_claims(index: PathIndex, parts: list[str]) -> Iterator[Claim]:
    for glob, pattern, record in index.globs:
        if not glob.matches(parts) or not governs(record.governs, "/".join(parts)):
            continue
        is_exact = glob.is_literal and len(glob.parts) == len(parts)
        specificity = _BY_GLOB + (_BY_PATH if is_exact else glob.named_parts)
        yield Claim(record, specificity, f"it applies to {pattern}", is_declared=True)


def _path_claims(index: PathIndex, parts: list[str], total: int) -> Iterator[Claim]:
    """Yield the mentions of the file's path or of any tail of it, and then of the folders above it."""
    tails = {"/".join(parts[start:]): _BY_NAME + len(parts) - start for start in range(1, len(parts))}
    yield from _claims_by_spelling(index, {"/".join(parts): _BY_PATH if tails else _BY_NAME} | tails, total)
    for depth in range(len(parts) - 1, 0, -1)[:_MOST_FOLDERS_ABOVE]:
        yield from _claims_by_spelling(index, {"/".join(parts[:depth]) + "/": _BY_FOLDER + depth}, total)
        if parts[depth - 1] in _TEST_FOLDERS:  # What is said of a package is seldom meant for its tests.
            break


def _claims_by_spelling(index: PathIndex, spellings: dict[str, int], total: int) -> Iterator[Claim]:
    found = [(spelling, record) for spelling in spellings for record in index.mentioning(spelling)]
    eligible = [(spelling, record) for spelling, record in found if _may_govern(record, spelling)]
    too_common = _why_too_common(len({r.id for _, r in found}), len({r.id for _, r in eligible}), total)
    for spelling, record in (eligible or found)[: 2 * _TOO_MANY_RECORDS]:
        passage = None if too_common else _passage_with(record, spelling.rstrip("/"))
        objection = too_common or _objection(record, spelling, passage)
        yield Claim(record, spellings[spelling], f"it mentions {spelling}", passage, objection)


def _class_claims(corpus: Corpus, name: str) -> Iterator[Claim]:
    """Yield the decisions that name the file's class.

    Decisions say `OrderQueue` far more often than they say OrderQueue.java or order-queue.ts.
    """
    stem = name.rpartition(".")[0]
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_.]", stem))
    if name.endswith(_NOT_CODE) or len(name) > 100 or not _COMPOUND_CLASS_NAME.fullmatch(class_name):
        return
    rows = corpus.postings(terms(class_name.lower())).row  # Look it up as one word, without its parts.
    if len(rows) > _MOST_CLASS_ROWS:
        return
    records = [corpus.records[number] for number in set(corpus.record_of_row[rows].tolist())]
    eligible = [record for record in records if is_binding(record) and record.status is not Status.ARCHIVED]
    too_common = _why_too_common(len(records), len(eligible), len(corpus.records))
    exactly = re.compile(rf"\b{class_name}\b")
    for record in eligible:
        deciding = (
            n
            for n, p in enumerate(record.passages)
            if _states_decision(record, p.role) and exactly.search(p.text)
        )
        if (passage := next(deciding, None)) is not None or exactly.search(record.title):
            objection = too_common or _why_an_example(record, class_name)
            yield Claim(record, _BY_CLASS, f"its decision names {class_name}", passage, objection)


def is_binding(record: Record) -> bool:
    """Tell whether a record says what must be done, and does not merely describe the code."""
    return record.kind in (Kind.DECISION, Kind.RULE) or record.is_captured or bool(record.governs)


def _states_decision(record: Record, role: Role) -> bool:
    return role in (Role.DECISION, Role.SUMMARY) or record.is_captured


def _may_govern(record: Record, mention: str) -> bool:
    if record.status is Status.ARCHIVED or record.kind is Kind.TASKS:
        return False
    if is_binding(record) or mention.endswith("/"):
        return is_binding(record)
    return record.kind in (Kind.SPEC, Kind.PLAN) or ("/" in mention and len(record.mentions) <= _FEW_MENTIONS)


def _why_too_common(mentioning_count: int, eligible_count: int, total: int) -> str:
    is_crowded = eligible_count >= _TOO_MANY_RECORDS or mentioning_count >= max(_LEAST_TOO_MANY, total / 2)
    return f"{mentioning_count} of {total} records do, so that says nothing" if is_crowded else ""


def _objection(record: Record, mention: str, passage: int | None) -> str:
    if not _may_govern(record, mention):
        return "it only describes the code, or is archived"
    if _COMMON_FILE.fullmatch(mention):
        return "many files have that name"
    if _COMMON_FOLDER.fullmatch(mention):
        return "that folder is too broad"
    if passage is not None and record.passages[passage].role is Role.ALTERNATIVES:
        return "only among the options that it did not take"
    is_in_decision = passage is None or _states_decision(record, record.passages[passage].role)
    if record.kind is Kind.DECISION and not is_in_decision and _COMMON_FILE.fullmatch(basename(mention)):
        return "only in passing, and such a file changes for many reasons"
    is_settings = _SETTINGS.fullmatch(basename(mention).partition(".")[0])
    if record.kind is Kind.DECISION and is_settings and not _SETTINGS.search(record.title):
        return "a file of settings changes for many reasons, and the decision is not about settings"
    return _why_an_example(record, mention)


def _why_an_example(record: Record, mention: str) -> str:
    """Of all that a decision with many paths names, only the path of a file counts."""
    is_file_path = "/" in mention and not mention.endswith("/")
    if record.kind is Kind.DECISION and len(record.mentions) > _MANY_MENTIONS and not is_file_path:
        return f"the decision names {len(record.mentions)} paths, so this may be only an example"
    return ""


def _passage_with(record: Record, words: str) -> int | None:
    """Return the best passage that has the words. A decision is best, and a rejected option is worst."""

    def precedence(number: int) -> tuple[bool, bool]:
        role = record.passages[number].role
        return role is Role.ALTERNATIVES, role is not Role.DECISION

    return min((n for n, p in enumerate(record.passages) if words in p.text), key=precedence, default=None)


def _why_held(catalog: Catalog, record: Record, chosen: int) -> str:
    if record.only_when_named:
        return "it is a manual rule"
    if chosen >= MOST_RECORDS:
        return f"a file gets the {MOST_RECORDS} most specific records"
    return catalog.why_hidden(record)


def _choice(claim: Claim, record: Record) -> Choice:
    if record is not claim.record:
        return Choice(record, None, 1.0, Verdict.QUOTE, replaces=claim.record)
    return Choice(record, claim.passage, 1.0, Verdict.QUOTE if is_binding(record) else Verdict.POINT)
