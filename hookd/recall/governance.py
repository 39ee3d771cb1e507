"""Which records govern a file: a lookup by declared globs and mentioned paths."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from hookd.index.corpus import Corpus
from hookd.recall.globs import Glob, read_globs
from hookd.recall.library import Library
from hookd.recall.precedence import Choice, Shortlist, weight
from hookd.recall.relevance.judge import Verdict
from hookd.records import Kind, Record, Role, Status
from hookd.text.clean import visible

MOST_RECORDS = 2
# A path governs nothing once half the records mention it, or this many of those that could govern it.
CROWD = 8
_SMALLEST_CROWD = 3

# How specific each kind of claim is. A deeper folder or a longer glob adds 1 a part.
_FILE, _NAME, _GLOB, _FOLDER = 100, 50, 1.5, 0
_SHALLOWEST_FOLDER = 2
_BINDING = (Kind.DECISION, Kind.RULE)
_DESCRIPTIVE = (Kind.SPEC, Kind.PLAN)
_COMMON_NAME = re.compile(
    r"(?i)(?:index|main|mod|lib|app|application|init|__init__|__main__|utils?|helpers?|common|core|base|types?|"
    r"config|constants|settings|setup|tests?|conftest|models?|views?|urls|routes?|page|layout|server|client|api|"
    r"cli|errors?|schema|styles?|build|readme|changelog|license|contributing|claude|agents|makefile|dockerfile|"
    r"package|package-lock|tsconfig|pyproject|cargo|go|pom|requirements|module-info|package-info|"
    r"variables|outputs|locals|spec|plan|tasks|design|)(?:\.\w+)*"
)


@dataclass(frozen=True)
class Claim:
    record: Record
    specificity: float
    grounds: str  # for `hookd why --file`
    mention: str = ""  # as the record writes it; empty for a glob
    objection: str = ""  # why it does not count


class PathIndex:
    def __init__(self, corpus: Corpus) -> None:
        self.globs: dict[str, list[tuple[Glob, str, Record]]] = defaultdict(list)  # by first folder
        self.mentions: dict[str, list[Record]] = defaultdict(list)
        self.by_source: dict[str, list[Record]] = defaultdict(list)
        for record in corpus.records:
            self.by_source[record.source].append(record)
            for mention in record.mentions:
                self.mentions[mention].append(record)
            for pattern in record.governs:
                for glob in read_globs(pattern):
                    self.globs[glob.first_folder].append((glob, pattern, record))


def claims_on(library: Library, path: str) -> list[Claim]:
    """The most specific first. `path` is relative to the project."""
    index = library.corpus.derived(PathIndex)
    parts = visible(path).split("/")
    claims = list(_declared(index, parts))
    if documents := index.by_source.get(path):  # documents link to one another, which governs nothing
        dead = [record for record in documents if library.lineage.successors(record)]
        claims = [claim for claim in claims if claim.record.source != path]
        claims += [Claim(record, _FILE, "it is this very file") for record in dead]
    else:
        claims += _mentioned(index, parts, len(library.corpus.records))
    return sorted(
        claims,
        key=lambda claim: (
            -claim.specificity * (1 if _binds(claim.record) else 0.25),
            -weight(library, claim.record, {}),
            len(claim.record.mentions),
        ),
    )


def governing(library: Library, claims: list[Claim]) -> Shortlist:
    found = Shortlist()
    for claim in claims:
        if claim.objection:
            found.held.setdefault(claim.record.id, claim.objection)
            continue
        for record in library.in_place_of(claim.record):
            if record is not claim.record:
                found.held[claim.record.id] = f"it is superseded by {record.id}"
            if any(choice.record is record for choice in found.choices):
                continue
            if reason := _why_held(library, record, len(found.choices)):
                found.held[record.id] = reason
            else:
                found.choices.append(_choice(claim, record))
    return found


def _declared(index: PathIndex, parts: list[str]) -> Iterator[Claim]:
    for glob, pattern, record in (*index.globs.get(parts[0], ()), *index.globs.get("", ())):
        if glob.matches(parts):
            is_exact = glob.is_literal and len(glob.parts) == len(parts)
            yield Claim(record, _GLOB + (_FILE if is_exact else glob.named_parts), f"it applies to {pattern}")


def _mentioned(index: PathIndex, parts: list[str], total: int) -> Iterator[Claim]:
    """The file by its path or any tail of that, then each folder above it."""
    tails = {"/".join(parts[start:]): _NAME + len(parts) - start for start in range(1, len(parts))}
    yield from _claims(index, {"/".join(parts): _FILE if tails else _NAME} | tails, total, is_file=True)
    for depth in range(len(parts) - 1, 0, -1):
        folder = "/".join(parts[:depth])
        yield from _claims(
            index, dict.fromkeys((folder, f"{folder}/"), _FOLDER + depth), total, is_file=False
        )


def _claims(index: PathIndex, spellings: dict[str, int], total: int, is_file: bool) -> Iterator[Claim]:
    found = [(spelling, record) for spelling in spellings for record in index.mentions.get(spelling, ())]
    everyone = len({record.id for _, record in found})
    eligible = len({record.id for _, record in found if _may_govern(record, is_file)})
    is_crowded = eligible >= CROWD or everyone >= max(_SMALLEST_CROWD, total / 2)
    for spelling, record in found[:CROWD] if is_crowded else found:
        if is_crowded:
            objection = f"{everyone} of {total} records mention it, so it tells them apart from none"
        else:
            objection = _objection(record, spelling, is_file)
        yield Claim(record, spellings[spelling], f"it mentions {spelling}", spelling, objection)


def _objection(record: Record, mention: str, is_file: bool) -> str:
    if not _may_govern(record, is_file):
        return "it only describes the code, or is archived"
    if is_file and "/" not in mention and _COMMON_NAME.fullmatch(mention):
        return "many files have that name"
    if not is_file and mention.strip("/").count("/") + 1 < _SHALLOWEST_FOLDER:
        return "a top-level folder is too broad"
    return ""


def _binds(record: Record) -> bool:
    return record.kind in _BINDING or record.is_captured or bool(record.governs)


def _may_govern(record: Record, is_file: bool) -> bool:
    return record.status is not Status.ARCHIVED and (
        _binds(record) or (is_file and record.kind in _DESCRIPTIVE)
    )


def _why_held(library: Library, record: Record, chosen: int) -> str:
    if record.only_when_named:
        return "it is a manual rule"
    if chosen >= MOST_RECORDS:
        return f"a file gets the {MOST_RECORDS} most specific records"
    return library.why_hidden(record)


def _choice(claim: Claim, record: Record) -> Choice:
    if record is not claim.record:
        return Choice(record, None, 1.0, Verdict.QUOTE, replaces=claim.record)
    naming = [n for n, p in enumerate(record.passages) if claim.mention and claim.mention in p.text]
    passage = min(naming, key=lambda number: record.passages[number].role is not Role.DECISION, default=None)
    return Choice(record, passage, 1.0, Verdict.QUOTE if _binds(record) else Verdict.POINT)
