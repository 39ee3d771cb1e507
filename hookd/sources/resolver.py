"""Finds the record that a reference names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from urllib.parse import unquote

from hookd.records import MEMORY_PREFIX, Record
from hookd.sources.places import is_archive, is_markdown, status_of_folder
from hookd.sources.references import leading_label

_LEADING_NUMBER = re.compile(r"\d{1,8}(?=$|[-_.])")

_Table = dict[str, list[Record]]


class Resolver:
    """Over the records of one origin. A table is built only when a reference needs it."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def resolve(self, reference: str, referrer: Record) -> list[Record]:
        """Nothing if it names no record, or could mean several. A file or spec folder gives all it holds."""
        if reference.startswith(MEMORY_PREFIX):
            return self._by_source.get(reference) or self._by_label.get(reference, [])
        path, _, anchor = reference.partition("#")
        if is_markdown(path):
            return self._in_file(unquote(path), anchor, referrer)
        if "://" in reference:
            return []
        return self._labelled(reference, referrer) or self._named(reference.rstrip("/"), referrer)

    def _in_file(self, path: str, anchor: str, referrer: Record) -> list[Record]:
        names = path.split("/")
        # A URL ends in the path, and a path written from the root was joined to its writer's folder.
        endings = ("/".join(names[start:]) for start in range(len(names)))
        found = next(filter(None, map(self._by_source.get, endings)), None)
        if not found and "://" not in path:  # moved or renamed since
            found = self._named(_stem(path), referrer) or self._labelled(_stem(path), referrer, nearby=True)
        if found and len(found) > 1 and anchor:
            number = _number(leading_label(anchor)[0])
            if number:
                return [record for record in found if _number(record.label) == number]
            return [record for record in found if record.id.endswith(f"#{anchor}")]
        return found or []

    def _labelled(self, text: str, referrer: Record, *, nearby: bool = False) -> list[Record]:
        label = leading_label(text)[0]
        bare = _LEADING_NUMBER.match(text)
        number = _number(label) or (bare and str(int(bare[0])))
        prefix = _prefix(label or referrer.label) or "ADR"
        candidates = self._by_label.get(f"{prefix}-{number}", [])
        if label and not candidates:  # "Decision 3" for ADR-3
            candidates = self._by_label.get(f"{_prefix(referrer.label)}-{number}", [])
            nearby = True
        return _nearest(candidates, referrer, nearby=nearby)

    def _named(self, name: str, referrer: Record) -> list[Record]:
        key = name.lower()
        if found := _nearest(self._by_stem.get(key) or self._by_title.get(key, []), referrer):
            return found
        folder = self._by_spec_folder.get(posixpath.basename(key), [])
        return folder if len({record.spec_folder for record in folder}) == 1 else []

    @cached_property
    def _by_source(self) -> _Table:
        return self._table(lambda record: record.source)

    @cached_property
    def _by_label(self) -> _Table:
        return self._table(lambda record: record.label)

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


def _nearest(candidates: list[Record], referrer: Record, *, nearby: bool = False) -> list[Record]:
    """Numbers repeat between files and folders, so the referrer's own come first."""
    found = [record for record in candidates if record.source == referrer.source]
    if not found:
        # The sections of another file are numbered for that file alone.
        whole = [record for record in candidates if record.id == record.source]
        folder, series = _folder(referrer), _series(referrer.source)
        found = (
            [record for record in whole if _folder(record) == folder]
            or [record for record in whole if _series(record.source) == series]
            or ([] if nearby or _same_prefix(whole, referrer) else whole)
        )
    return found if len(found) == 1 else []


def _folder(record: Record) -> str:
    return record.source.rpartition("/")[0]


def _series(source: str) -> list[str]:
    """Its folders, but for those that only say what became of a record, or hold that one record."""
    *folders, name = source.split("/")
    if name.lower().startswith(("readme.", "index.")):
        folders = folders[:-1]
    return [folder for folder in folders if not is_archive(folder) and not status_of_folder(folder)]


def _same_prefix(candidates: list[Record], referrer: Record) -> bool:
    """An ADR that names an ADR means one of its own series; one that names an RFC looks further."""
    prefix = _prefix(referrer.label)
    return bool(prefix) and any(_prefix(record.label) == prefix for record in candidates)


def _prefix(label: str) -> str:
    return label.rpartition("-")[0]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _number(label: str) -> str:
    return label.rpartition("-")[2]
