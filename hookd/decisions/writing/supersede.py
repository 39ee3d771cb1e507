"""Marks a decision's file as superseded, in that file's own style. Every other byte stays as it was."""

import codecs
import re
from collections.abc import Iterator

from hookd.decisions.writing.source import Field, Source, cased_like, with_value
from hookd.errors import HookdError
from hookd.files import decode
from hookd.records import Record, Status
from hookd.settings import StatusWords
from hookd.sources.parse.status_phrases import bare_status
from hookd.sources.parse.vocabulary import STATUS, Direction
from hookd.sources.reader import read_document

Edits = dict[int, str]  # The new text for some lines. It may be several lines.


def marked_as_superseded(path: str, content: bytes, successor: Record, words: StatusWords) -> bytes:
    """Return a file's content with its status changed. An edit counts only if it reads back as meant."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise HookdError(f"{path} is in UTF-16, so its status cannot be changed; save it as UTF-8")
    decoded = decode(content)
    source = Source.of(path, decoded.text, words)
    for edits in _ways_to_mark(source, successor):
        marked = _applied(content, edits, "cp1252" if decoded.is_windows_1252 else "utf-8")
        records = read_document(path, marked, words).records
        if len(records) == 1 and records[0].status is Status.SUPERSEDED and records[0].superseded_by:
            return marked
    raise HookdError(f"cannot tell how to change the status of {path}; leave out --supersedes, and edit it")


def _ways_to_mark(source: Source, successor: Record) -> Iterator[Edits]:
    link = source.link_to(successor)
    phrase = source.language.superseded_by[0].format(link)
    if statuses := source.named(STATUS):
        yield _in_its_fields(source, statuses, link, phrase)
    elif closing := source.page.body_start:
        yield from _in_front_matter(source, closing - 1, phrase)
    yield _below_the_title(source, f"{source.language.status[0]}: {phrase}")


def _in_its_fields(source: Source, statuses: list[Field], link: str, phrase: str) -> Edits:
    """Put the link in one place: a field that waits for it, or else the status that readers see."""
    in_front = [field for field in statuses if source.is_in_front_matter(field)][:1]
    in_body = [field for field in statuses if not source.is_in_front_matter(field)][:1]
    waiting = [f for f in source.named(Direction.SUPERSEDED_BY.name) if not source.is_in_front_matter(f)][:1]
    edits = {field.line: with_value(source.lines[field.line], field, link) for field in waiting}
    for field in in_front + in_body:
        has_link = not waiting and field == (in_body or in_front)[0]
        line = edits.get(field.line, source.lines[field.line])
        edits[field.line] = _with_status(source, line, field, phrase if has_link else "")
    return edits


def _with_status(source: Source, line: str, field: Field, phrase: str) -> str:
    """Return a status line that says "superseded". Words that said more than the old status are kept."""
    inner = source.unwrapped(field)
    old = source.value(inner)
    new = cased_like(phrase or source.language.superseded[0], old)
    is_one_word = not old or (bare_status(old, source.page) and not re.search(r"\d", old))
    if source.is_section(field) and not is_one_word:
        return f"{new}\n\n{line}"
    if not is_one_word:
        new = f"{new} ({source.language.formerly[0]} {old})"
    # Only markdown allows a link inside emphasis.
    return with_value(line, inner if source.is_markdown or not phrase else field, new)


def _in_front_matter(source: Source, closing: int, phrase: str) -> Iterator[Edits]:
    sign = {"---": ":", "+++": " ="}.get(source.lines[closing].strip())
    if sign:
        yield {closing: f'status{sign} "{cased_like(phrase, "lower")}"\n{source.lines[closing]}'}


def _below_the_title(source: Source, line: str) -> Edits:
    """Add a paragraph after the title, and after the underline or the attributes that belong to it."""
    if not (title := source.page.title_section):
        first = min(source.page.body_start, len(source.lines) - 1)
        return {first: f"{line}\n\n{source.lines[first]}"}
    last = title.line
    while re.match(r"\s*(?:(\W)\1+\s*$|:[\w-]+:)", "".join(source.lines[last + 1 : last + 2])):
        last += 1
    gap = "\n" if "".join(source.lines[last + 1 : last + 2]).strip() else ""
    return {last: f"{source.lines[last]}\n\n{line}{gap}"}


def _applied(content: bytes, edits: Edits, encoding: str) -> bytes:
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    lines = [*content.removeprefix(mark).splitlines(keepends=True), b""]
    usual_ending = next(iter(re.findall(rb"\r\n|\r|\n", content)), b"\n")
    for number, text in edits.items():
        ending = lines[number][len(lines[number].rstrip(b"\r\n")) :]
        lines[number] = text.encode(encoding, "xmlcharrefreplace").replace(b"\n", usual_ending) + ending
    return mark + b"".join(lines)
