"""Records a decision as the next ADR of a project. It needs no daemon."""

import fcntl
import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from hookd import paths
from hookd.access.policy import Access
from hookd.agents import reader_in
from hookd.decisions.lineage import Lineage
from hookd.decisions.names import is_only_about_a_decision, records_called
from hookd.decisions.numbering import folder_of, name_of, number_in
from hookd.decisions.writing import series, tools
from hookd.decisions.writing.form import Draft, Form, usual_first
from hookd.decisions.writing.markup import front_matter_of
from hookd.decisions.writing.read_back import flaw_in_new, records_in
from hookd.decisions.writing.source import Source
from hookd.decisions.writing.supersede import marked_as_superseded
from hookd.errors import HookdError
from hookd.files import Stamp, decode, flush_descriptor, inside, opened, read_small, replace_file, stamp_of
from hookd.memory_format.sanitize import has_injected
from hookd.records import MEMORY_PREFIX, Record, Status
from hookd.sources.discovery.conventions import is_markdown, is_markup
from hookd.sources.discovery.walk import discover
from hookd.sources.parse.boilerplate import TEMPLATE, why_not_indexed
from hookd.sources.parse.page import LONGEST_HEADING
from hookd.sources.parse.vocabulary import lower, vocabulary_with
from hookd.sources.reader import read_files
from hookd.text.clean import one_line, visible
from hookd.text.redact import redact

MAX_TITLE_CHARACTERS = LONGEST_HEADING - 20  # Its number needs room too.
MAX_TEXT_CHARACTERS = 64_000

_RECENT_RECORDS = 5
_TRIAL_TEXT = "This is so."
_STATUSES = (Status.ACCEPTED, Status.PROPOSED, Status.REJECTED, Status.DEPRECATED)
_TEMPLATE_NAME = re.compile(r"(?:templates?/)?[^/]+")
# Joiners, direction marks and variation selectors are invisible, but Persian, Hindi and emoji are spelled
# with them. Between ASCII characters they spell nothing.
_MARKS = "[\u061c\u180b-\u180f\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_SPELLING_MARKS = re.compile(
    rf"((?<=[^\x00-\x7f])(?<!{_MARKS}){_MARKS}{{1,2}}|(?<!{_MARKS}){_MARKS}(?=[^\x00-\x7f])(?!{_MARKS}))"
)


class Decided(Struct, frozen=True, kw_only=True):
    source: str
    label: str
    title: str
    status: Status
    superseded: list[str]  # The files whose status was changed.
    notes: list[str]  # What the person should know, such as that a credential was redacted.


class _Plan(NamedTuple):
    """All that is to be written. It has been read back, and is as it was asked for."""

    record: Record
    content: bytes
    marked: dict[str, bytes]  # The new content of each superseded file.
    notes: list[str]


class Decider:
    """Making one tries a decision out, so that nobody writes a text that is then refused."""

    def __init__(
        self,
        here: bytes,
        title: str,
        status: str = "",
        supersedes: Sequence[str] = (),
        number: int | None = None,
    ) -> None:
        self._root = root = Path(os.path.realpath(paths.project_root(here)))
        if paths.contains_home(root):
            raise HookdError("a home directory is no project; run hookd decide inside one")
        self._access = Access.of(root, reader_in(here))
        if self._access.is_closed:
            raise HookdError("a settings file cannot be read, so nothing was written; run hookd doctor")
        self._words = self._access.settings.status_words
        self._title, self._status = _checked_title(title), self._status_named(status)
        if supersedes and self._status is Status.DEPRECATED:
            raise HookdError("a deprecated decision replaces nothing; leave out --status or --supersedes")
        self._supersedes, self._number = supersedes, number
        self._here = inside(root, os.fsdecode(here)) or ""
        self._known: dict[tuple[str, Stamp, Stamp], list[Record]] = {}
        self._metadata: Mapping[str, str] = {}  # The files such as kep.yaml, by their documents.
        with self._locked():
            self._plan(_redacted(self._title), _TRIAL_TEXT)

    def write(self, text: str) -> Decided:
        text = _as_spelled(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        if not visible(text).strip():
            raise HookdError("the decision has no text, so nothing was written; say what was decided")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise HookdError(f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters; shorten it")
        if has_injected(visible(text)):
            raise HookdError(
                "the text holds what hookd itself injected; take that out, and say what was decided"
            )
        title, redacted = _redacted(self._title), _redacted(text)
        with self._locked():
            # The project is read again, since another decision may have been made meanwhile.
            record, content, marked, notes = self._plan(title, redacted)
            _write_all(self._root, record.source, content, marked)
        if (title, redacted) != (self._title, text):
            notes.insert(0, "a credential was replaced with [REDACTED]")
        if record.source not in discover(Access.of(self._root), [record.source]).files:
            notes.append(f"hookd does not read {record.source}; see hookd list --skipped")
        return Decided(
            source=record.source,
            label=record.label,
            title=title,
            status=self._status,
            superseded=[*marked],
            notes=notes,
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep out every other `decide` in the repository's work trees. This lock leaves no file behind."""
        shared = paths.common_git_dir(self._root)
        with opened(shared if shared.is_dir() else self._root) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def _plan(self, title: str, text: str) -> _Plan:
        root, day, found = self._root, date.today(), discover(self._access)
        self._metadata = found.metadata
        records = [record for path in found.files for record in self._records_in(path)]
        adrs = [
            r for r in records if r.family == "adr" and r.id == r.source and not is_only_about_a_decision(r)
        ]
        old = list(dict.fromkeys(self._replaceable(name, records) for name in self._supersedes))
        # A decision joins the series of the one that it replaces.
        replaced = next((record.source for record in old if record in adrs), "")
        folder = (
            folder_of(replaced) if replaced else series.folder_for(root, self._here, adrs, [*found.folders])
        )
        self._check_writable(posixpath.join(folder, "new.md"), folder)
        recent = [self._source(record.source) for record in _models(folder, adrs, replaced)]
        template = self._find_template(folder, list(found.files), recent)

        first_name, plain_template = tools.first_record(root, folder)
        suffix = posixpath.splitext(template.page.path)[1] if template else ".md"
        latest = recent[0].page.path if recent else first_name + suffix
        sources, logs = [record.source for record in adrs], series.numbers_in_logs(records)
        number, notes = series.next_number(root, folder, latest, sources, logs, self._number)
        digits = series.padded_like(latest, number)
        path = series.next_path(root, folder, latest, title, self._status, digits, day)
        self._check_writable(path, folder)

        forms = [Form(recent, template)] if template else []
        models = usual_first(recent)
        forms += (Form(models[start:], None) for start in range(len(models)))
        if is_markdown(path):
            forms.append(
                Form([], Source.of(posixpath.join(folder, "template.md"), plain_template, self._words))
            )
        new = self._composed(path, forms, Draft(title, text, self._status, digits, day), old)
        [record] = records_in(new, self._words)
        has_crlf = recent and b"\r\n" in (root / latest).read_bytes()
        content = new.text.replace("\n", "\r\n" if has_crlf else "\n").encode()
        marked = self._mark_old(old, record, notes)
        if tools.is_log4brains(root, folder):
            notes += tools.log4brains_notes(path, new.text, self._status)
        return _Plan(record, content, marked, [*notes, *_fields_to_add(new, recent)])

    def _composed(self, path: str, forms: list[Form], draft: Draft, old: list[Record]) -> Source:
        """Fill in the first form that gives a sound file. Any flaw is then in the title or the text."""

        def filled(form: Form, draft: Draft) -> tuple[Source, str]:
            draft = replace(draft, supersedes=[form.model.link_to(each, written_in=path) for each in old])
            source = Source.of(path, form.fill_in(draft), self._words)
            return source, flaw_in_new(source, draft, self._words)

        trial = replace(draft, title="A trial", text=_TRIAL_TEXT)
        suffix = posixpath.splitext(path)[1]
        alike = (form for form in forms if is_markdown(path) or form.model.page.path.endswith(suffix))
        if not (form := next((form for form in alike if not filled(form, trial)[1]), None)):
            model = forms[0].model.page.path
            raise HookdError(f"hookd cannot imitate {model}, so nothing was written; write {path} by hand")
        source, flaw = filled(form, draft)
        if flaw:
            raise HookdError(
                f"{path} {flaw}, so nothing was written; look for a status, a placeholder or "
                "unfinished markup in the title and the text"
            )
        return source

    def _mark_old(self, records: list[Record], new: Record, notes: list[str]) -> dict[str, bytes]:
        """Return the new content of each superseded file."""
        marked = {}
        for old in records:
            path = old.source
            if self._status is not Status.ACCEPTED:
                notes.append(f"{path} is unchanged, and stays in force until this one is accepted")
            elif old.id != path:
                notes.append(f"{path} holds several decisions, so change the status of this one by hand")
            elif path in self._metadata:
                raise HookdError(
                    f"nothing was written, because the status of {path} is kept in {self._metadata[path]}; "
                    "run this again without --supersedes, and change it there"
                )
            else:
                self._check_writable(path, path)
                is_log4brains = tools.is_log4brains(self._root, folder_of(path))
                content = (self._root / path).read_bytes()
                marked[path] = marked_as_superseded(
                    path, content, new, self._words, needs_bullet=is_log4brains
                )
                if is_log4brains:
                    notes += tools.log4brains_notes(path, decode(marked[path]).text, Status.SUPERSEDED)
        return marked

    def _records_in(self, path: str) -> list[Record]:
        key = path, stamp_of(self._root / path), stamp_of(self._root / self._metadata.get(path, path))
        if key not in self._known:
            self._known[key] = read_files(self._root, [path], self._words, self._metadata)
        return self._known[key]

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
        path = inside(self._root, name) if os.path.isabs(name) else name
        named = records_called(path or name, records, self._here)
        if not named:
            raise HookdError(f"no decision is called {name[:100]!r}; see hookd list")
        if len(named) > 1:
            raise HookdError(f"{name!r} could be {len(named)} decisions; name one, such as {named[0].id}")
        [record] = named
        if is_only_about_a_decision(record) or record.is_memory:
            raise HookdError(f"{record.id} is not a decision record, so it is left alone; see hookd list")
        if successors := Lineage(records).successors(record):
            raise HookdError(f"{name} is superseded already; supersede {successors[0].id} instead")
        return record

    def _find_template(self, folder: str, files: list[str], recent: list[Source]) -> Source | None:
        prefix = posixpath.join(folder, "")
        near = [f for f in files if f.startswith(prefix) and _TEMPLATE_NAME.fullmatch(f.removeprefix(prefix))]
        models = {each.page.path for each in recent}
        formats = {posixpath.splitext(each.page.path)[1] for each in recent[:1]}
        for path in sorted(filter(is_markup, set(near) - models), key=lambda path: (len(path), path)):
            if not self._records_in(path) and (not formats or posixpath.splitext(path)[1] in formats):
                source = self._source(path)
                if len(source.parts) > 1 and why_not_indexed(source.page) == TEMPLATE:
                    return source
        return None

    def _source(self, path: str) -> Source:
        return Source.of(path, read_small(self._root / path), self._words)

    def _check_writable(self, path: str, shown: str) -> None:
        real = inside(self._root, self._root / path)
        if not real:
            raise HookdError(f"{shown} is outside the project; correct the link or setting that names it")
        if reason := self._access.why_forbidden(path) or self._access.why_forbidden(real):
            raise HookdError(f"{shown} is {reason}; lift that, or name another folder in .adr-dir")


def _models(folder: str, adrs: list[Record], replaced: str) -> list[Record]:
    """Return the records to imitate, the newest first, in the format that most of the latest have.

    A successor to ARCH-007 is an ARCH too.
    """

    def area_of(path: str) -> str | None:
        return number.area if (number := number_in(name_of(path))) else None

    own = [record for record in adrs if folder_of(record.source) == folder]
    own = own or [record for record in adrs if record.source.startswith(f"{folder}/")]
    if area := area_of(replaced):
        own = [record for record in own if area_of(record.source) == area]
    newest = series.newest_first(own)
    formats = [is_markdown(record.source) for record in newest[:_RECENT_RECORDS]]
    usual = max(formats, key=formats.count, default=True)
    return [record for record in newest if is_markdown(record.source) == usual][:_RECENT_RECORDS]


def _fields_to_add(new: Source, recent: list[Source]) -> Iterator[str]:
    """Name the front matter that all the latest records have, and that only the author can fill in."""
    usual = (front_matter_of(recent[0]) if recent else None) or {}
    written = front_matter_of(new) or {}
    missing = [
        key for key in usual if key not in written and all(each.page.front.first(key) for each in recent)
    ]
    if missing:
        keys = one_line(", ".join(missing))
        yield f"the latest records also have these keys in their front matter, so add any that apply: {keys}"


def _as_spelled(text: str) -> str:
    """Remove invisible characters, apart from those that words are spelled with."""
    parts = _SPELLING_MARKS.split(text)
    return "".join(part if position % 2 else visible(part) for position, part in enumerate(parts))


def _redacted(text: str) -> str:
    """A credential is found even if an invisible character splits it."""
    plain = redact(visible(text))
    return kept if visible(kept := redact(text)) == plain else plain


def _checked_title(title: str) -> str:
    if not re.search(r"\w", title := " ".join(_as_spelled(title).split())):
        raise HookdError('the decision has no title; give one, such as "Store money as cents"')
    if len(title) > MAX_TITLE_CHARACTERS:
        raise HookdError(f"the title is over the limit of {MAX_TITLE_CHARACTERS} characters; shorten it")
    return title


def _write_all(root: Path, path: str, content: bytes, marked: dict[str, bytes]) -> None:
    """Write the new file and the superseded ones. If one cannot be written, the others are put back."""
    with ExitStack() as undo:
        _create(root / path, content)
        undo.callback((root / path).unlink)
        for source, changed in marked.items():
            original = (root / source).read_bytes()
            try:
                replace_file(root / source, changed)
            except OSError as error:
                raise HookdError(
                    f"{source} cannot be written ({error.strerror}), so nothing was changed"
                ) from None
            undo.callback(replace_file, root / source, original)
        undo.pop_all()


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
