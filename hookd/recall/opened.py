"""Keeps track of the documents that the agent has, because it read, wrote or was sent them.

Such a document is not quoted back. For a short while it is not mentioned at all, and after that it gets a
pointer to the lines that matter. This is kept in memory only.
"""

import posixpath
import re
import sys
from pathlib import Path
from typing import NamedTuple

from hookd.files import Stamp, stamp_of
from hookd.index.corpus import sources_by_name
from hookd.lru import LruCache
from hookd.recall.catalog import Catalog
from hookd.records import Passage, Record

_WHOLE_FILE = range(1, sys.maxsize)
_RECENT_PROMPTS = 2  # A document counts as just opened until this many more prompts have come.
_MOST_FILES = 200
_MOST_ATTACHMENTS = 20
_ATTACHMENT = re.compile(
    r"""@(?:"(?P<quoted>[^"\n]{1,500})"|(?P<path>[^\s@"]{1,500}?\.\w{1,8})(?![\w/-]|\.\w))"""
    r"(?:#L(?P<first>\d{1,7})(?:-L?(?P<last>\d{1,7}))?)?"
)


class _Opened(NamedTuple):
    stamp: Stamp  # If the file has changed since, the agent's copy is out of date.
    lines: range
    prompt: int


class OpenedFiles:
    def __init__(self) -> None:
        self._files: LruCache[str, _Opened] = LruCache(_MOST_FILES)
        self._prompts = 0

    def note_read(self, catalog: Catalog, source: str, lines: range) -> None:
        if _is_document(catalog, source):
            self._note(catalog.root, source, lines)

    def note_change(self, catalog: Catalog, path: str, is_whole: bool) -> None:
        if is_whole:  # It may be a new document, which has not been indexed yet.
            self._note(catalog.root, path, _WHOLE_FILE)
        else:  # After its own edit, the agent has the lines that it had before, and they are current.
            before = self._files.get(path)
            self.note_read(catalog, path, before.lines if before else _WHOLE_FILE)

    def note_prompt(self, catalog: Catalog, prompt: str) -> None:
        """Count a prompt, and note the documents that it attaches, as in "see @docs/plan.md#L10-20"."""
        self._prompts += 1
        for found in list(_ATTACHMENT.finditer(prompt))[:_MOST_ATTACHMENTS]:
            path = (found["quoted"] or found["path"]).removeprefix(f"{catalog.root}/").removeprefix("./")
            alike = catalog.corpus.derived(sources_by_name).get(path.rpartition("/")[2], ())
            sources = [path] if path in alike else [s for s in alike if s.endswith(f"/{path}")]
            if len(sources) == 1:
                first, last = found["first"], found["last"] or found["first"]
                lines = range(int(first), int(last) + 1) if first else _WHOLE_FILE
                self._note(catalog.root, sources[0], lines)

    def has(self, root: Path, record: Record, passages: list[Passage]) -> bool:
        """Tell whether the agent has these passages of a record as they are now."""
        opened = self._files.get(record.source)
        if opened is None or opened.stamp != stamp_of(root / record.source):
            return False
        return all(p.start_line in opened.lines and p.end_line in opened.lines for p in passages)

    def is_recent(self, record: Record) -> bool:
        opened = self._files.get(record.source)
        return opened is not None and self._prompts - opened.prompt < _RECENT_PROMPTS

    def _note(self, root: Path, source: str, lines: range) -> None:
        stamp, before = stamp_of(root / source), self._files.get(source)
        had = before.lines if before and before.stamp == stamp else lines
        if lines.start <= had.stop and had.start <= lines.stop:
            lines = range(min(lines.start, had.start), max(lines.stop, had.stop))
        self._files.put(source, _Opened(stamp, lines, self._prompts))


def _is_document(catalog: Catalog, source: str) -> bool:
    return source in catalog.corpus.derived(sources_by_name).get(posixpath.basename(source), ())
