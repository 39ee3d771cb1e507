"""Records a decision as the next ADR of a project. It needs no daemon."""

import fcntl
import os
import posixpath
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from msgspec import Struct

from hookd import paths
from hookd.access.policy import Access
from hookd.agents import reader_in
from hookd.decisions.lineage import Lineage
from hookd.decisions.writing import series
from hookd.decisions.writing.form import DEFAULT_TEMPLATE, Draft, Form
from hookd.decisions.writing.source import Source
from hookd.decisions.writing.supersede import marked_as_superseded
from hookd.errors import HookdError
from hookd.files import flush_descriptor, inside, opened, read_small, replace_file
from hookd.records import MEMORY_PREFIX, Kind, Record, Status
from hookd.sources.discovery.conventions import is_markup
from hookd.sources.discovery.walk import discover
from hookd.sources.parse.boilerplate import TEMPLATE, why_not_indexed
from hookd.sources.parse.links import leading_label
from hookd.sources.parse.page import LONGEST_HEADING
from hookd.sources.parse.vocabulary import lower, vocabulary_with
from hookd.sources.reader import read_document, read_files
from hookd.text.clean import one_line, visible
from hookd.text.redact import redact

MAX_TITLE_CHARACTERS = LONGEST_HEADING - 20  # Its number needs room too.
MAX_TEXT_CHARACTERS = 64_000

_RECENT_RECORDS = 5
_FIRST_NAME = "0000-first.md"
_STATUSES = (Status.ACCEPTED, Status.PROPOSED, Status.REJECTED, Status.DEPRECATED)
_TEMPLATE_NAME = re.compile(r"(?:templates?/)?[^/]+")


class Decided(Struct, frozen=True, kw_only=True):
    source: str
    label: str
    title: str
    status: Status
    superseded: list[str]  # The files whose status was changed.
    notes: list[str]  # What the person should know, such as that a credential was redacted.


class Decider:
    """Making one checks all that can be checked, so that nobody writes a text that is then refused."""

    def __init__(self, here: bytes, title: str, status: str = "", supersedes: Sequence[str] = ()) -> None:
        self._root = root = Path(os.path.realpath(paths.project_root(here)))
        if paths.contains_home(root):
            raise HookdError("a home directory is no project; run hookd decide inside one")
        self._access = Access.of(root, reader_in(here))
        if self._access.is_closed:
            raise HookdError("a settings file cannot be read, so nothing was written; run hookd doctor")
        self._words = self._access.settings.status_words
        self._title, self._status = _checked_title(title), self._status_named(status)
        self._here = inside(root, os.fsdecode(here)) or ""

        found = discover(self._access)
        records = read_files(root, found.files, self._words)
        adrs = [record for record in records if record.family == "adr" and record.id == record.source]
        self._folder = series.folder_for(root, self._here, adrs, list(found.folders))
        self._old = list(dict.fromkeys(self._replaceable(name, records) for name in supersedes))
        # A decision joins the series of the one that it replaces.
        self._folder = next((series.folder_of(old) for old in self._old if old in adrs), self._folder)
        self._check_writable(posixpath.join(self._folder, _FIRST_NAME))
        own = [record for record in adrs if series.folder_of(record) == self._folder]
        self._recent = [self._source(r.source) for r in series.newest_first(own)[:_RECENT_RECORDS]]
        self._template = self._find_template(list(found.files))

    def write(self, text: str) -> Decided:
        text = visible(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        if not text:
            raise HookdError("the decision has no text, so nothing was written; say what was decided")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise HookdError(f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters; shorten it")
        title, redacted = redact(self._title), redact(text)
        notes = ["a credential was replaced with [REDACTED]"] * ((title, redacted) != (self._title, text))
        with opened(self._root) as folder:
            # Two decisions that are made at once must not take one number. This lock leaves no file behind.
            fcntl.flock(folder, fcntl.LOCK_EX)
            path, content = self._compose(title, redacted)
            record = self._read_back(path, content)
            marked = self._mark_old(record, notes)
            _create(self._root / path, content)
            for source, changed in marked.items():
                replace_file(self._root / source, changed)
        if path not in discover(Access.of(self._root), [path]).files:
            notes.append(f"hookd does not read {path}; see hookd list --skipped")
        return Decided(
            source=path,
            label=record.label,
            title=title,
            status=self._status,
            superseded=[*marked],
            notes=notes,
        )

    def _compose(self, title: str, text: str) -> tuple[str, bytes]:
        day, model = date.today(), self._template or self._recent[0]
        if self._recent:
            latest = self._recent[0].page.path
        else:
            is_log4brains = (self._root / ".log4brains.yml").exists()
            stem = f"{day:%Y%m%d}-first" if is_log4brains else posixpath.splitext(_FIRST_NAME)[0]
            latest = stem + posixpath.splitext(model.page.path)[1]
        path, number = series.next_name(self._root, self._folder, latest, title, self._status, day)
        self._check_writable(path)
        links = [model.link_to(old, written_in=path) for old in self._old]
        draft = Draft(title, text, self._status, number, day, links)
        content = Form(self._recent, self._template).fill_in(draft).encode()
        has_crlf = self._recent and b"\r\n" in (self._root / latest).read_bytes()
        return path, content.replace(b"\n", b"\r\n") if has_crlf else content

    def _read_back(self, path: str, content: bytes) -> Record:
        document = read_document(path, content, self._words)
        if len(document.records) != 1 or document.records[0].status is not self._status:
            read_as = document.skipped or "something else"
            raise HookdError(
                f"{path} would be read as {read_as}, and not as one {self._status} decision, so nothing was "
                "written; look for a status, a placeholder or an unclosed comment in the title and the text"
            )
        return document.records[0]

    def _mark_old(self, new: Record, notes: list[str]) -> dict[str, bytes]:
        """Return the new content of each superseded file."""
        marked = {}
        for old in self._old:
            if self._status is not Status.ACCEPTED:
                notes.append(f"{old.source} is unchanged, and stays in force until this one is accepted")
            elif old.id != old.source:
                notes.append(
                    f"{old.source} holds several decisions, so change the status of this one by hand"
                )
            else:
                content = (self._root / old.source).read_bytes()
                marked[old.source] = marked_as_superseded(old.source, content, new, self._words)
        return marked

    def _status_named(self, word: str) -> Status:
        lexicon = vocabulary_with(self._words).statuses
        found = lexicon.pattern.fullmatch(lower(word.strip() or Status.ACCEPTED))
        if not found or lexicon.meaning(found) not in _STATUSES:
            raise HookdError(f"a new decision cannot be {word[:40]!r}; choose from {', '.join(_STATUSES)}")
        return lexicon.meaning(found)

    def _replaceable(self, name: str, records: list[Record]) -> Record:
        """Return the decision that a person names by its label, its number or its path."""
        if name.startswith(MEMORY_PREFIX):
            raise HookdError(f"{name} is a memory, which others cannot see; run hookd forget for it")
        label = leading_label(f"ADR-{name}" if name.isdecimal() else name)
        path = inside(self._root, self._root / self._here / name)
        named = [r for r in records if name == r.id or path == r.id] or [
            record
            for record in records
            if record.kind is Kind.DECISION
            and (label == (record.label, "") or record.id.endswith(f"/{name}"))
        ]
        named = [record for record in named if series.folder_of(record) == self._folder] or named
        if not named:
            raise HookdError(f"no decision is called {name[:100]!r}; see hookd list")
        if len(named) > 1:
            raise HookdError(f"{name!r} could be {len(named)} decisions; name one, such as {named[0].id}")
        if successors := Lineage(records).successors(named[0]):
            raise HookdError(f"{name} is superseded already; supersede {successors[0].id} instead")
        return named[0]

    def _find_template(self, files: list[str]) -> Source | None:
        """Return the folder's template, or the default one if it has neither a template nor a record."""
        prefix = posixpath.join(self._folder, "")
        near = [f for f in files if f.startswith(prefix) and _TEMPLATE_NAME.fullmatch(f.removeprefix(prefix))]
        recent = {each.page.path for each in self._recent}
        formats = {posixpath.splitext(path)[1] for path in recent}
        for path in sorted(filter(is_markup, set(near) - recent), key=len):
            if not formats or posixpath.splitext(path)[1] in formats:
                source = self._source(path)
                if len(source.parts) > 1 and why_not_indexed(source.page) == TEMPLATE:
                    return source
        return None if self._recent else Source.of(prefix + "template.md", DEFAULT_TEMPLATE, self._words)

    def _source(self, path: str) -> Source:
        return Source.of(path, read_small(self._root / path), self._words)

    def _check_writable(self, path: str) -> None:
        real = inside(self._root, self._root / path)
        if not real:
            raise HookdError(
                f"{self._folder} is outside the project; correct the link or setting that names it"
            )
        if reason := self._access.why_forbidden(path) or self._access.why_forbidden(real):
            raise HookdError(f"{self._folder} is {reason}; lift that, or name another folder in .adr-dir")


def _checked_title(title: str) -> str:
    if not re.search(r"\w", title := one_line(title)):
        raise HookdError('the decision has no title; give one, such as "Store money as cents"')
    if len(title) > MAX_TITLE_CHARACTERS:
        raise HookdError(f"the title is over the limit of {MAX_TITLE_CHARACTERS} characters; shorten it")
    return title


def _create(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(path, "xb") as file:
            file.write(content)
            file.flush()
            flush_descriptor(file.fileno())
    except FileExistsError:
        raise HookdError(
            f"{path.name} exists already, and is not overwritten; choose another title"
        ) from None
    except OSError:
        path.unlink(missing_ok=True)  # Half a decision is worse than none.
        raise
