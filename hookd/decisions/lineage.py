"""Works out which records replace which.

Either record may declare the link, with "supersedes" or "superseded by". `Resolver` finds the record that
each such reference names. `Lineage` joins the links into chains, and reports those that are broken or
contradictory.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from hookd.records import MEMORY_PREFIX, Record, Status
from hookd.sources.discovery.conventions import (
    is_archive,
    is_decision_folder,
    is_front_page,
    is_markup,
    is_rfc_folder,
    status_of_folder,
)
from hookd.sources.markup.translation import LINK_NAME_SCHEME
from hookd.sources.parse.links import leading_label, names_a_record, possible_label

_MAX_CYCLES = 20
_LEAST_SHARED_SEQUENCE = 3  # Two ADRs in two folders do not show how they are numbered.
_LEADING_NUMBER = re.compile(r"\d{1,8}(?=$|[-_.])")
_LANGUAGE_SUFFIX = re.compile(r"[._-][a-z]{2}(?:[_-][A-Za-z]{2,4})?$")

_Table = dict[str, list[Record]]
_Key = tuple[str, str]  # a record's origin and id
_Edges = dict[_Key, dict[_Key, Record]]


class Problem(NamedTuple):
    id: str  # of the record
    message: str
    missing: str = ""  # The reference that leads nowhere, if that is the problem.


class Lineage:
    """The supersession links among some records, and the problems found in them."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.links: list[tuple[Record, Record]] = []  # (old, new), as they are declared
        self.problems: list[Problem] = []
        self._newer: _Edges = defaultdict(dict)
        self._older: _Edges = defaultdict(dict)
        self._records = records
        self._resolvers: dict[str | None, Resolver] = {}
        for record in records:
            if record.supersedes or record.superseded_by or record.clashes:
                self._add_links_of(record)
        self._break_cycles()

    def status(self, record: Record) -> Status | None:
        """Return a record's effective status, which is superseded if another record replaces it."""
        if self._newer.get(_key(record)) and record.status is not Status.REJECTED:
            return Status.SUPERSEDED
        return record.status

    def successors(self, record: Record) -> list[Record]:
        """Return the records that now replace this one, leaving out any that are superseded or rejected."""
        # One that was deprecated since is kept, because it is still the last word on the subject.
        passed_over = (Status.SUPERSEDED, Status.REJECTED)
        return [later for later in _reachable(record, self._newer) if self.status(later) not in passed_over]

    def predecessors(self, record: Record) -> list[Record]:
        """Return every record that this one replaced, directly or not, nearest first."""
        return _reachable(record, self._older)

    def _add_links_of(self, record: Record) -> None:
        self.problems += [Problem(record.id, clash) for clash in record.clashes]
        for new in self._named_by(record, record.superseded_by, "is superseded by"):
            self._link(record, new)
            if new.status is Status.REJECTED:
                self._report(record, f"is superseded by {new.id}, which was rejected")
        for old in self._named_by(record, record.supersedes, "supersedes"):
            if _can_supersede(record):
                self._link(old, record)
                is_document = not record.is_captured and not old.label.startswith(MEMORY_PREFIX)
                if is_document and old.status is Status.ACCEPTED:  # A memory has no status line to correct.
                    self._report(old, f"says it is accepted, but {record.id} supersedes it")

    def _named_by(self, record: Record, references: Sequence[str], relation: str) -> Iterator[Record]:
        for reference in references:
            found = self._resolver(record.origin).resolve(reference, record)
            if not found and record.is_captured and not record.origin:
                # The user's own memory may supersede a shared or team record, but never the reverse.
                found = self._resolver(None).resolve(reference, record)
            if not found and (names_a_record(reference) or _is_labelled_like(record, reference)):
                message = f"{relation} {reference}, which was not found"
                self.problems.append(Problem(record.id, message, missing=reference))
            if all(other.id != record.id for other in found):  # A record may name its own draft.
                yield from found

    def _resolver(self, origin: str | None) -> "Resolver":
        """Return the resolver for the records of one origin, or for all records if `origin` is None."""
        if origin not in self._resolvers:
            self._resolvers[origin] = Resolver([r for r in self._records if origin in (None, r.origin)])
        return self._resolvers[origin]

    def _link(self, old: Record, new: Record) -> None:
        if _key(new) not in self._newer[_key(old)]:
            self._newer[_key(old)][_key(new)] = new
            self._older[_key(new)][_key(old)] = old
            self.links.append((old, new))

    def _report(self, record: Record, message: str) -> None:
        self.problems.append(Problem(record.id, message))

    def _break_cycles(self) -> None:
        """Report each cycle and stop following its links, since none of its records is the newest."""
        graph = {key: newer for key, newer in self._newer.items() if key in self._older}
        for _ in range(_MAX_CYCLES):
            try:
                return TopologicalSorter(graph).prepare()
            except CycleError as error:
                cycle: list[_Key] = error.args[1][::-1]
                chain = " -> ".join(name for _, name in cycle)
                self.problems.append(
                    Problem(cycle[0][1], f"is superseded in a cycle, which retires nothing: {chain}")
                )
                for old, new in pairwise(cycle):
                    del self._newer[old][new], self._older[new][old]
        return None


class Resolver:
    """Finds the records that a reference names. Each lookup table is built when it is first needed."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def resolve(self, reference: str, referrer: Record) -> list[Record]:
        """Return the records that a reference in `referrer` names.

        A file or a spec folder gives every record in it. An unknown or ambiguous reference gives none.
        """
        if reference.startswith(MEMORY_PREFIX):
            return self._by_source.get(reference) or self._by_label.get(reference, [])
        if reference.startswith(LINK_NAME_SCHEME):
            return self._find_by_link_name(reference.removeprefix(LINK_NAME_SCHEME), referrer)
        path, _, anchor = reference.partition("#")
        if is_markup(path):
            return self._find_by_path(unquote(path), anchor, referrer)
        if "://" in reference:
            return []
        return self._find_by_label(reference, referrer) or self._find_by_name(reference.rstrip("/"), referrer)

    def _find_by_path(self, path: str, anchor: str, referrer: Record) -> list[Record]:
        names = path.split("/")
        # Try every ending of the path. A URL ends in the record's path, and a link that was written from the
        # project's root has had the referrer's folder put in front of it.
        # "README.md" alone says nothing, since it is the folder that names such a record.
        starts = range(max(1, len(names) - is_front_page(path)))
        endings = ("/".join(names[start:]) for start in starts)
        found = next(filter(None, map(self._by_source.get, endings)), None)
        if not found and "://" not in path:  # The file may have been moved or renamed.
            name = names[-2] if names[1:] and is_front_page(path) else _stem(path)
            found = self._find_by_name(name, referrer) or self._find_by_label(name, referrer, nearby=True)
        if found and len(found) > 1 and anchor:
            number = _number(leading_label(anchor)[0])
            if number:
                return [record for record in found if _number(record.label) == number]
            return [record for record in found if record.id.endswith(f"#{anchor}")]
        return found or []

    def _find_by_link_name(self, name: str, referrer: Record) -> list[Record]:
        """Follow Sphinx's `:ref:` or AsciiDoc's `<<id>>`. Either may also use a title that has no name."""
        if named := self._by_link_name.get(name):
            return named if len(named) == 1 else _nearest(named, referrer)
        title = name.rpartition(":")[2]
        return self._find_by_name(title, referrer) or self._find_by_label(title, referrer)

    def _find_by_label(self, text: str, referrer: Record, *, nearby: bool = False) -> list[Record]:
        label = leading_label(text)[0]
        if not label and (own := self._by_label.get(possible_label(text)[0])):
            return self._nearest_labelled(own, referrer, nearby=nearby)
        bare = _LEADING_NUMBER.match(text)
        number = _number(label) or (bare and str(int(bare[0])))
        prefix = _prefix(label or referrer.label) or "ADR"
        candidates = self._by_label.get(f"{prefix}-{number}", [])
        if label and not candidates:  # "Decision 3" may mean ADR-3.
            candidates = self._by_label.get(f"{_prefix(referrer.label)}-{number}", [])
            nearby = True
        return self._nearest_labelled(candidates, referrer, nearby=nearby)

    def _nearest_labelled(self, candidates: list[Record], referrer: Record, *, nearby: bool) -> list[Record]:
        """Like `_nearest`, but look in another folder too if it shares the referrer's sequence of numbers."""
        found = _nearest(candidates, referrer, nearby=nearby)
        if found or nearby or referrer.id != referrer.source:
            return found
        shared = [
            each for each in candidates if each.id == each.source and self._share_numbers(referrer, each)
        ]
        return shared if len(shared) == 1 else []

    def _share_numbers(self, referrer: Record, other: Record) -> bool:
        """Tell whether two records are numbered in one sequence, although their folders differ.

        The folders must have no number in common. They must also be topics in one folder of decisions, unless
        the referrer has strayed from any.
        """
        ours, theirs = (self._labels_in_series[tuple(series_of(r.source))] for r in (referrer, other))
        home = home_of(_folder(referrer))
        is_evident = _prefix(other.label) != "ADR" or len(ours | theirs) >= _LEAST_SHARED_SEQUENCE
        are_topics = home == home_of(_folder(other)) and is_evident
        return ours.isdisjoint(theirs) and (are_topics or not home)

    def _find_by_name(self, name: str, referrer: Record) -> list[Record]:
        key = name.lower()
        if found := _nearest(self._by_stem.get(key) or self._by_title.get(key, []), referrer):
            return found
        if front_pages := self._by_own_folder.get(posixpath.basename(key)):
            return front_pages if len(front_pages) == 1 else []
        folder = self._by_spec_folder.get(posixpath.basename(key), [])
        return folder if len({record.spec_folder for record in folder}) == 1 else []

    @cached_property
    def _by_source(self) -> _Table:
        return self._table(lambda record: record.source)

    @cached_property
    def _by_label(self) -> _Table:
        return self._table(lambda record: record.label)

    @cached_property
    def _labels_in_series(self) -> dict[tuple[str, ...], set[str]]:
        labels = defaultdict(set)
        for record in self._records:
            if record.label and record.id == record.source:
                labels[tuple(series_of(record.source))].add(record.label)
        return labels

    @cached_property
    def _by_own_folder(self) -> _Table:
        """The numbered records that are kept as a folder's README, by the folder's name."""
        return self._table(
            lambda r: posixpath.basename(_folder(r)).lower() if r.label and is_front_page(r.source) else ""
        )

    @cached_property
    def _by_link_name(self) -> _Table:
        table: _Table = defaultdict(list)
        for record in self._records:
            for name in record.link_names:
                table[name].append(record)
        return table

    @cached_property
    def _by_stem(self) -> _Table:
        return self._table(lambda record: _stem(record.source).lower())

    @cached_property
    def _by_title(self) -> _Table:
        return self._table(lambda record: record.title.lower())

    @cached_property
    def _by_spec_folder(self) -> _Table:
        return self._table(lambda record: record.spec_folder.rpartition("/")[2].lower())

    def _table(self, key_of: Callable[[Record], str]) -> _Table:
        table: _Table = defaultdict(list)
        for record in self._records:
            if key := key_of(record):
                table[key].append(record)
        return table


def _key(record: Record) -> _Key:
    return record.origin, record.id


def _is_labelled_like(record: Record, reference: str) -> bool:
    return _prefix(possible_label(reference)[0]) == _prefix(record.label) != ""


def _can_supersede(record: Record) -> bool:
    """Tell whether a record is or once was in force, which it must be to supersede another.

    A record with no status at all counts. One with unknown wording, such as "on hold", does not.
    """
    return not record.has_unknown_status and record.status not in (Status.PROPOSED, Status.REJECTED)


def _reachable(start: Record, edges: _Edges) -> list[Record]:
    seen = {_key(start)}
    found = [start]
    for record in found:
        for key, other in edges.get(_key(record), {}).items():
            if key not in seen:
                seen.add(key)
                found.append(other)
    return found[1:]


def _nearest(candidates: list[Record], referrer: Record, *, nearby: bool = False) -> list[Record]:
    """Return the one candidate that is closest to the referrer, or nothing if there is a tie.

    Numbers repeat between files and folders. The referrer's own file is tried first, then its folder, then
    its series, and last the whole project. `nearby` leaves out that last step.
    """
    found = [record for record in candidates if record.source == referrer.source]
    if not found:
        # The sections of another file are numbered for that file alone.
        whole_files = [record for record in candidates if record.id == record.source]
        folder, series = _folder(referrer), series_of(referrer.source)
        found = (
            [record for record in whole_files if _folder(record) == folder]
            or [record for record in whole_files if series_of(record.source) == series]
            or ([] if nearby or _same_prefix(whole_files, referrer) else whole_files)
        )
    return found if len(found) == 1 or _are_translations(found) else []


def _are_translations(records: list[Record]) -> bool:
    """Tell whether records are one decision in several files, such as 0002-mixer.md and 0002-mixer.de.md."""
    names = {_LANGUAGE_SUFFIX.sub("", record.source.rpartition(".")[0]) for record in records}
    return len(names) == 1 and len({record.source for record in records}) == len(records)


def _folder(record: Record) -> str:
    return record.source.rpartition("/")[0]


def home_of(folder: str) -> str:
    """Return the folder such as docs/adr or rfcs that a folder is, or lies in. It is "" if there is none."""
    names = folder.split("/")
    while names and not (is_decision_folder(names[-1]) or is_rfc_folder(names[-1])):
        names.pop()
    return "/".join(names)


def series_of(source: str) -> list[str]:
    """Return the folders that identify the numbered series that a file belongs to.

    Folders such as rejected/ or archive/ do not count, and neither does the folder of a record kept as
    README.md.
    """
    *folders, name = source.split("/")
    if name.lower().startswith(("readme.", "index.")):
        folders = folders[:-1]
    return [folder for folder in folders if not is_archive(folder) and not status_of_folder(folder)]


def _same_prefix(candidates: list[Record], referrer: Record) -> bool:
    """Tell whether a candidate has the same kind of label as the referrer.

    An ADR that names an ADR means one in its own series. An ADR that names an RFC may mean one anywhere.
    """
    prefix = _prefix(referrer.label)
    return bool(prefix) and any(_prefix(record.label) == prefix for record in candidates)


def _prefix(label: str) -> str:
    return label.rpartition("-")[0]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _number(label: str) -> str:
    return label.rpartition("-")[2]
