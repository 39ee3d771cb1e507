"""Marks a decision's file as superseded, in that file's own style. Every other byte stays as it was."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from hookd.decisions.names import label_of
from hookd.decisions.numbering import name_of
from hookd.decisions.writing.markup import fitted_to_grid
from hookd.decisions.writing.read_back import flaw_in_marking
from hookd.decisions.writing.source import BADGE_LINK, Field, Source, cased_like, with_value
from hookd.errors import HookdError
from hookd.files import decode
from hookd.records import Record
from hookd.settings import StatusWords
from hookd.sources.parse.status_phrases import leading_status
from hookd.sources.parse.vocabulary import STATUS, lower

Edits = dict[int, str | None]  # The new text for some lines. It may be several lines. None removes the line.

_BULLET = re.compile(r"[-*+] +")


def marked_as_superseded(
    path: str, content: bytes, successor: Record, words: StatusWords, *, needs_bullet: bool = False
) -> bytes:
    """Return a file's content with its status changed. An edit counts only if it reads back as meant.

    With `needs_bullet`, a status that has to be added is written as the item of a list.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise HookdError(f"{path} is in UTF-16, so its status cannot be changed; save it as UTF-8")
    decoded = decode(content)
    source = Source.of(path, decoded.text, words)
    if "pep" in source.page.front:
        raise HookdError(
            f"nothing was written, because a PEP's header can name only another PEP; run this again without "
            f"--supersedes, and make {path}:{source.status_line + 1} say: Status: Superseded"
        )
    link = source.link_to(successor)
    phrase = source.language.superseded_by[0].format(link)
    flaws = []
    for edits in _ways_to_mark(source, link, phrase, needs_bullet):
        edits = edits | _in_waiting_key(source, successor)
        marked = _applied(content, edits, "cp1252" if decoded.is_windows_1252 else "utf-8")
        if not (
            flaw := flaw_in_marking(source, Source.of(path, decode(marked).text, words), successor, words)
        ):
            return marked
        flaws.append(flaw)
    raise HookdError(
        f"nothing was written, because {flaws[0] if flaws else 'hookd cannot rewrite this form of status'}; "
        f"run this again without --supersedes, and {_by_hand(source, phrase)}"
    )


def _by_hand(source: Source, phrase: str) -> str:
    """Say what a person should change. A title is never to be overwritten."""
    title, status = source.page.title_section, f"{source.language.status[0]}: {phrase}"
    place = f"{source.page.path}:{source.status_line + 1}"
    if title and title.line == source.status_line:
        return f"take any status out of the title at {place}, and add a line below it that says: {status}"
    return f"make {place} say: {phrase if source.named(STATUS) or source.stated_statuses else status}"


def _in_waiting_key(source: Source, successor: Record) -> Edits:
    """Name the successor in an empty key of the front matter, such as `superseded_by: []`."""
    name = label_of(successor) or name_of(successor.source)
    edits: Edits = {}
    for field in filter(source.is_in_front_matter, filter(source.is_waiting, source.fields)):
        value = json.dumps([name] if "[" in source.value(field) else name, ensure_ascii=False)
        edits[field.line] = with_value(source.lines[field.line], field, value)
    return edits


def _ways_to_mark(source: Source, link: str, phrase: str, needs_bullet: bool) -> Iterator[Edits]:
    words = [field for field in source.named(STATUS) if source.is_only_a_status(field)]
    if sum(map(source.is_section, words)) > 1 or any(
        source.value(field).startswith(".. ") for field in words
    ):
        return  # It lists several statuses with no dates, or its badge is a directive.
    added = _below_the_title(source, f"{source.language.status[0]}: {phrase}", needs_bullet)
    if source.named(STATUS):
        yield (edits := _in_its_fields(source, link, phrase, keeps_order=False))
        yield _in_its_fields(source, link, phrase, keeps_order=True)
        if not source.stated_statuses and not edits.keys() & added.keys():
            yield edits | added  # Its status is in a place where hookd does not read one.
    elif source.stated_statuses:
        if edits := _in_yaml(source, phrase, keeps_order=False):
            yield edits
    else:
        if source.fence and not needs_bullet:
            closing, sign = source.page.body_start - 1, ":" if source.fence == "---" else " ="
            value = json.dumps(cased_like(phrase, "lower"), ensure_ascii=False)
            yield {closing: f"status{sign} {value}\n{source.lines[closing]}"}
        yield added


def _in_its_fields(source: Source, link: str, phrase: str, keeps_order: bool) -> Edits:
    """Put the link in one place: a field that waits for it, or else the status that readers see."""
    statuses = [field for field in source.named(STATUS) if not source.is_reference(field)]
    in_front = [field for field in statuses if source.is_in_front_matter(field)][:1]
    in_body = [field for field in statuses if not source.is_in_front_matter(field)]
    in_body[1:] = [
        field
        for field in in_body[1:]
        if source.is_only_a_status(field) and field.name_line != in_body[0].name_line
    ]
    waiting = [f for f in source.fields if source.is_waiting(f) and not source.is_in_front_matter(f)][:1]
    word = source.language.superseded[0]
    edits = _in_yaml(source, word if waiting or in_body else phrase, keeps_order)
    linked = (waiting or in_body or in_front)[:1]
    lines = list(source.lines)
    # From the right, so that the columns of the other fields on a line stay true.
    for field in sorted([*waiting, *in_body, *([] if edits else in_front)], key=lambda f: -f.start):
        line = lines[field.line]
        if field in waiting:
            changed = with_value(line, field, link)
        else:
            changed = _with_status(source, line, field, phrase if field in linked else word, keeps_order)
        fitted = fitted_to_grid(lines, field.line, changed) if source.is_rst else {field.line: changed}
        lines = [fitted.get(number, text) for number, text in enumerate(lines)]
    if in_body and source.is_history(in_body[0]):
        top = in_body[0].name_line - source.is_rst  # A grid table has a border above its names.
        lines[top] = f"{word if waiting else phrase}\n\n{lines[top]}"
    return edits | {number: line for number, line in enumerate(lines) if line != source.lines[number]}


def _with_status(source: Source, line: str, field: Field, words: str, keeps_order: bool) -> str:
    """Return a status line that says "superseded"."""
    inner = source.unwrapped(field)
    old = source.value(inner)
    if source.is_history(field):
        return line
    if source.is_badge(field):
        target, was = BADGE_LINK.search(old), source.status_shown_by(field)
        if target and was and source.is_markdown:
            words += f" ({source.language.formerly[0]} [{source.language.words_for(was)[0]}]{target[0]})"
        return with_value(line, field, f"{source.language.status[0]}: {words}" if field.is_loose else words)
    new = cased_like(words, old)
    if old and not source.is_only_a_status(field):
        if source.is_section(field) and not keeps_order:
            return f"{new}\n\n{line}"
        new = _with_old_words(source, new, old, keeps_order)
    if source.is_in_front_matter(field) and inner == field and source.fence == "+++":
        return with_value(line, field, json.dumps([new], ensure_ascii=False))  # A bare TOML value is a list.
    # Only markdown allows a link inside emphasis, and no format allows one inside code.
    is_kept = source.is_markdown and not source.value(field).startswith("`")
    has_link = words != source.language.superseded[0]
    return with_value(
        line, inner if is_kept or not has_link or source.is_in_front_matter(field) else field, new
    )


def _with_old_words(source: Source, new: str, old: str, keeps_order: bool) -> str:
    """Keep the words of a status that said more, as in "Superseded (was Accepted in 2020)".

    With `keeps_order`, only the status word is replaced, as "Accepted; supersedes ADR-2" needs.
    """
    word = source.page.vocabulary.statuses.pattern.search(lower(old))
    if keeps_order and word and leading_status(old, source.page):
        return old[: word.start()] + new + old[word.end() :]
    return f"{new} ({source.language.formerly[0]} {old})"


def _in_yaml(source: Source, words: str, keeps_order: bool) -> Edits:
    """Replace the status in valid YAML, whose parser knows where a value ends and a comment starts."""
    if source.fence != "---" or not (node := _status_node(source)):
        return {}
    text = "\n".join(source.lines[number] for number in source.front_lines)
    items = node.value if isinstance(node, yaml.SequenceNode) and node.value else [node]
    start, end = items[0].start_mark.index, items[-1].end_mark.index
    end = start + len(text[start:end].rstrip())
    # `{ accepted }` is a mapping whose one key has no value.
    scalars = [each for item in items for each in (item.value[0] if _is_braced(item) else [item])]
    if not all(isinstance(each, yaml.ScalarNode) for each in scalars):
        return {}
    values = [" ".join(each.value.split()) for each in scalars if each.value not in ("", "null", "~")]
    new = cased_like(words, "".join(values) or "lower")
    if said_more := [value for value in values if not source.is_status_word(value)]:
        new = _with_old_words(source, new, ", ".join(said_more), keeps_order)
    is_plain = not re.search(r": | #" if items[0] is node else r"[:#,\[\]{}]", new)
    if text[start : start + 1] == "'":
        new = "'" + new.replace("'", "''") + "'"
    elif text[start : start + 1] == '"' or not is_plain:
        new = json.dumps(new, ensure_ascii=False)
    first, last = (source.front_lines[text.count("\n", 0, index)] for index in (start, end))
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    removed: Edits = dict.fromkeys(range(first + 1, last + 1))
    return removed | {first: f"{before}{' ' if before.endswith(':') else ''}{new}{after}"}


def _status_node(source: Source) -> yaml.Node | None:
    with suppress(yaml.YAMLError, RecursionError):
        top = yaml.compose("\n".join(source.lines[number] for number in source.front_lines), yaml.BaseLoader)
        entries = top.value if isinstance(top, yaml.MappingNode) else []
        nested = (value.value for key, value in entries if key.value == "metadata" and value.id == "mapping")
        for key, value in (*entries, *next(nested, ())):
            if isinstance(key.value, str) and source.page.vocabulary.field_name(key.value) == STATUS:
                return value if isinstance(value, yaml.Node) else None
    return None


def _is_braced(node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and len(node.value) == 1 and not node.value[0][1].value


def _below_the_title(source: Source, line: str, needs_bullet: bool) -> Edits:
    """Add a status to the header's list, or else after the title and all that belongs to that."""
    for field in source.fields:
        is_in_opening = not source.parts or field.line < source.parts[0].line
        bullet = _BULLET.match(source.lines[field.line])
        if bullet and is_in_opening and not source.is_in_front_matter(field):
            return {field.line: f"{bullet[0]}{line}\n{source.lines[field.line]}"}
    line = f"- {line}" if needs_bullet else line
    if not (title := source.page.title_section):
        first = min(source.page.body_start, len(source.lines) - 1)
        return {first: f"{line}\n\n{source.lines[first]}"}
    # In AsciiDoc the author, the revision and the attributes follow the title, up to a blank line.
    belongs = r"\s*(\W)\1+\s*$" if source.is_markdown or source.is_rst else r"(?!=+ )\S"
    last = title.line
    while re.match(belongs, "".join(source.lines[last + 1 : last + 2])):
        last += 1
    gap = "\n" if "".join(source.lines[last + 1 : last + 2]).strip() else ""
    return {last: f"{source.lines[last]}\n\n{line}{gap}"}


def _applied(content: bytes, edits: Edits, encoding: str) -> bytes:
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    lines = [*content.removeprefix(mark).splitlines(keepends=True), b""]
    usual_ending = next(iter(re.findall(rb"\r\n|\r|\n", content)), b"\n")
    for number, text in edits.items():
        ending = lines[number][len(lines[number].rstrip(b"\r\n")) :]
        written = (text or "").encode(encoding, "xmlcharrefreplace").replace(b"\n", usual_ending)
        lines[number] = b"" if text is None else written + ending
    return mark + b"".join(lines)
