"""Writes a new decision's text by imitating a model: the project's template, or else a recent record.

The model gives the layout: front matter, the title's numbering, the header's fields and the headings. None of
its prose is kept, and neither is any field that would be a guess, such as who decided.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from hookd.decisions.writing.source import TABLE_RULE, Field, Source, cased_like, with_value
from hookd.decisions.writing.tools import is_archgate
from hookd.records import Role, Status
from hookd.sources.parse.page import Section
from hookd.sources.parse.roles import heading_name, role_of
from hookd.sources.parse.vocabulary import DATE, STATUS, name_key
from hookd.text.format import width_of
from hookd.text.markdown import blocks

_ROLES = (Role.CONTEXT, Role.DECISION, Role.ALTERNATIVES, Role.CONSEQUENCES)
_DATE_FIELDS = (DATE, "adrdate", "created", "decided", "decisiondate")
# A site generator needs these on every page.
_SITE_FIELDS = ("layout", "parent", "grandparent", "type")
_NUMBER_FIELDS = ("id", "adr", "number", "navorder", "order", "weight", "sidebarposition")
_NUMBER = r"\d{1,5}|NUMBER|N{2,5}|X{2,5}|[{\[<](?i:number|id|n+|x+)[}\]>]"
_TITLE_NUMBER = re.compile(rf"(\[?(?:[A-Za-z]{{1,8}}[ _#:-]{{1,2}}|ADR)?)({_NUMBER})(\]?(?:[.:)]| [-–—])? +)")
_LINK_TARGET = re.compile(r"\.\. _\S+:|\[\[\S+\]\]|\[#\S+\]")
_UNDERLINE = re.compile(r"(\W)\1{2,}\s*")
_HEADING_MARKS = re.compile(r"[#=]+ +")
_PLACEHOLDER = re.compile(r"[\[{<]")
_NOT_PLAIN = re.compile(r"[\[{<|/~]")  # A link, a badge, a list of choices, or a word that is struck out.
_COMMENT = re.compile(r" *<!--.*?-->")
_DATE_FORMATS = {r"\d{4}/\d\d/\d\d": "%Y/%m/%d", r"\d\d\.\d\d\.\d{4}": "%d.%m.%Y"}


@dataclass(frozen=True)
class Draft:
    title: str
    text: str  # Markdown. Its headings, if it has any, say which section each part belongs in.
    status: Status
    number: str  # As the file's name has it. It is empty if the files are not numbered.
    day: date
    supersedes: Sequence[str] = ()  # Links.


@dataclass
class _Part:
    name: str
    role: Role
    heading: list[str]
    body: list[str]  # Paragraphs.
    is_expected: bool  # It is written even if it stays empty.


def usual_first(records: Sequence[Source]) -> list[Source]:
    """Move a record to the end if no other has the same heading over its decision."""

    def heading(record: Source) -> str:
        deciding = (p for p in record.parts if role_of([p.heading], is_decision=True) is Role.DECISION)
        return next((heading_name(part.heading) for part in deciding), "")

    counts = Counter(map(heading, records))
    return sorted(records, key=lambda record: counts[heading(record)] == 1)


class Form:
    def __init__(self, records: Sequence[Source], template: Source | None) -> None:
        """`records` are recent ones, the best to imitate first. With a template, there may be none."""
        self.model = template or records[0]
        self._records = records
        self._language = (records[0] if records else self.model).language
        self._is_template = template is not None

    def fill_in(self, draft: Draft) -> str:
        model, language = self.model, self._language
        fields = [field for field in model.fields if self._can_imitate(field)]
        for repeated in [field for field in fields if field.name == STATUS and model.is_section(field)][1:]:
            fields.remove(repeated)
        statuses = [field for field in fields if field.name == STATUS]
        front = self._front_matter(draft, needs_status=not statuses)
        head = self._field_lines(draft, [f for f in fields if self._part_of(f) is None])
        if not statuses and not front:
            head.append(f"{'* ' * model.is_markdown}{language.status[0]}: {self._status(draft, '')}")
        # In AsciiDoc, a file that is included under the title shows the attributes to the reader.
        opening = model.lines[: model.parts[0].line] if model.parts else []
        head += [line for each in opening if each.startswith("include::") for line in ("", each)]
        parts = self._parts(draft, fields)

        replaced = [language.supersedes[0].format(link) for link in draft.supersedes]
        status_lines = {field.name_line for field in statuses if model.is_section(field)}
        if in_section := [p for p, s in zip(parts, model.parts, strict=True) if s.line in status_lines]:
            in_section[0].body += replaced
        elif head and (bullet := re.match(r"[-*+] ", head[-1])):
            head += [bullet[0] + line for line in replaced]
        else:
            head += [line for each in replaced for line in ("", each)]

        self._place_text(draft.text, parts)
        title = "\n".join(self._title(draft))
        # AsciiDoc's attributes must follow the title with no blank line.
        gap = "\n" if head[:1] and head[0].startswith(":") and title.startswith("=") else "\n\n"
        paragraphs = ["\n".join(front), title + gap + "\n".join(head).strip("\n")]
        for part in parts:
            paragraphs += ["\n".join(part.heading), *part.body] if part.body or part.is_expected else []
        return "\n\n".join(filter(None, (each.strip("\n") for each in paragraphs))) + "\n"

    # The front matter, the title and the header

    def _front_matter(self, draft: Draft, *, needs_status: bool) -> list[str]:
        model = self.model
        if not (fence := model.fence):
            return []
        lines = [
            with_value(model.lines[field.line][: field.end], field, value)
            for field in model.fields
            if model.is_in_front_matter(field) and (value := self._front_value(draft, field))
        ]
        if needs_status:
            word = self._status(draft, "lower")
            lines.append(f"status: {word}" if fence == "---" else f'status = "{word}"')
        return [fence, *lines, fence] if lines else []

    def _front_value(self, draft: Draft, field: Field) -> str:
        """Return the new value as it is to be written, or "" to leave the field out."""
        inner = self.model.unwrapped(field)
        old, quote = self.model.value(inner), '"' * (inner != field)
        if field.name == "title":
            return json.dumps(self._numbered(draft, old), ensure_ascii=False)
        if field.name in _SITE_FIELDS:
            return self.model.value(field)
        if is_archgate(self.model.page.path) and field.name in ("domain", "rules"):
            # Archgate refuses a file without these. The domain goes with the prefix of the id.
            return self.model.value(field) if field.name == "domain" else "false"
        if field.name == STATUS and self.model.value(field).startswith("["):
            return json.dumps([self._status(draft, old)], ensure_ascii=False)
        if field.name in _NUMBER_FIELDS:
            new = _renumbered(old, draft) if len(re.findall(_NUMBER, old)) == 1 and len(old) < 16 else ""
        else:
            new = self._value(draft, field)
        return new and f"{quote}{new}{quote}"

    def _title(self, draft: Draft) -> Iterator[str]:
        model = self.model
        if not (section := model.page.title_section):
            if "title" not in model.page.front:
                yield from self._heading(draft.title, None)
            return
        for line in model.lines[model.page.body_start : section.line]:
            if _LINK_TARGET.fullmatch(line.strip()) and draft.number and re.search(r"\d{1,5}\W*$", line):
                yield from (_renumbered(line, draft), *[""] * line.startswith(".."))
        yield from self._heading(self._numbered(draft, section.heading), section)

    def _numbered(self, draft: Draft, model_title: str) -> str:
        """Number the title as the latest record's is. A template has the say only if there is no record."""
        if self._is_template and self._records and (section := self._records[0].page.title_section):
            model_title = section.heading
        found = _TITLE_NUMBER.match(model_title)
        if not (found and draft.number):
            return draft.title
        return f"{found[1]}{_renumbered(found[2], draft)}{found[3]}{draft.title}"

    def _field_lines(self, draft: Draft, fields: list[Field]) -> list[str]:
        """Return the header's lines that have a status or a date, with any table that they need."""
        model, lines = self.model, list(self.model.lines)
        fields = [field for field in fields if not model.is_in_front_matter(field)]
        for field in reversed(fields):  # From the right, so that the columns of the others stay true.
            value = self._value(draft, field)
            lines[field.line] = with_value(
                lines[field.line], model.unwrapped(field) if value else field, value
            )
        kept = {n for field in fields if self._value(draft, field) for n in (field.name_line, field.line)}
        for row in [number for number in kept if lines[number].lstrip().startswith("|")]:
            rule = next(
                (n for n in range(row + 1, 0, -1) if TABLE_RULE.fullmatch("".join(lines[n : n + 1]))), 0
            )
            kept |= {rule - 1, rule} if rule else set()
        numbers = sorted(kept - {part.line for part in model.parts})
        written: list[str] = []
        for before, number in zip([*numbers[:1], *numbers], numbers, strict=False):
            has_gap = not all(map(str.strip, lines[before:number]))
            # Two spaces end a line in markdown, so only the single one that an emptied field leaves is cut.
            written += [*[""] * has_gap, re.sub(r"(?<! ) $", "", _COMMENT.sub("", lines[number]))]
        return written

    def _can_imitate(self, field: Field) -> bool:
        """The tables of other formats need more around a row than a markdown table does."""
        is_in_table = self.model.page.lines[field.line].lstrip().startswith("|")
        is_in_header = not field.is_loose and field.line not in self.model.footer_lines
        return is_in_header and (self.model.is_markdown or not is_in_table)

    def _value(self, draft: Draft, field: Field) -> str:
        old = self.model.value(self.model.unwrapped(field))
        if self.model.is_reference(field) and self.model.page.front.first(old.strip("{}")):
            return old
        if field.name == STATUS:
            in_front_matter = self.model.is_in_front_matter(field)
            example = "" if self.model.is_badge(field) else old or ("lower" if in_front_matter else "")
            return self._status(draft, example, in_front_matter=in_front_matter)
        if field.name in _DATE_FIELDS:
            written = (form for pattern, form in _DATE_FORMATS.items() if re.match(pattern, old))
            return draft.day.strftime(next(written, "%Y-%m-%d"))
        return ""

    def _status(self, draft: Draft, example: str, *, in_front_matter: bool = False) -> str:
        """Return the latest records' word for the status. If they differ, it is the language's usual one."""
        used = [
            (word, record.is_in_front_matter(field))
            for record in self._records
            for field in record.named(STATUS)
            if record.status_shown_by(field) is draft.status
            if len((word := record.value(record.unwrapped(field))).split()) <= 2
            if not _NOT_PLAIN.search(word)
        ]
        is_agreed = len({name_key(word) for word, _ in used}) == 1
        chosen = used[0][0] if is_agreed else self._language.words_for(draft.status)[0]
        alike = (w for w, place in used if place == in_front_matter and name_key(w) == name_key(chosen))
        return next(alike, cased_like(chosen[:1].upper() + chosen[1:], example))

    # The sections

    def _parts(self, draft: Draft, fields: list[Field]) -> list[_Part]:
        parts: list[_Part] = []
        for section in self.model.parts:
            own = [field for field in fields if self._part_of(field) is section]
            inline = [field for field in own if field.line == section.line]  # As in "## Status: Accepted".
            heading = self._heading_as_written(section)
            if inline and (value := self._value(draft, inline[0])):
                heading = [with_value(self.model.lines[section.line], inline[0], value)]
            role = role_of([section.heading], is_decision=True)
            role = Role.BODY if any(part.role is role for part in parts) else role
            body = "\n".join(self._field_lines(draft, [field for field in own if field not in inline]))
            is_expected = bool(inline) or (not own and self._is_expected(section, role))
            parts.append(
                _Part(heading_name(section.heading), role, heading, [body] * bool(body), is_expected)
            )
        return parts

    def _part_of(self, field: Field) -> Section | None:
        return next((part for part in reversed(self.model.parts) if part.line <= field.name_line), None)

    def _is_expected(self, section: Section, role: Role) -> bool:
        if self._is_template:
            around = " ".join(self.model.lines[max(section.line - 1, 0) : section.line + 1]).lower()
            return "optional" not in around and not _PLACEHOLDER.search(section.heading)
        name = heading_name(section.heading)
        in_all = all(name in (heading_name(part.heading) for part in each.parts) for each in self._records)
        return (in_all and len(self._records) > 1) or (role in _ROLES and role is not Role.ALTERNATIVES)

    def _place_text(self, text: str, parts: list[_Part]) -> None:
        """Put each part of the text in the section that its heading names, and the rest in the decision."""
        part = self._part_for(Role.DECISION, parts)
        for heading, body in _split_at_headings(text):
            name, role = heading_name(heading), role_of([heading], is_decision=True)
            # A heading such as "Status" must not reach the header, where it would be read as the record's.
            is_field = bool(self.model.page.vocabulary.field_name(name))
            named = next((each for each in parts if each.name == name and not is_field), None)
            if named or (role in _ROLES and not self._part_for(role, parts).body):
                part = named or self._part_for(role, parts)
            elif heading:
                part.body.append(self._subheading(heading))
            part.body += [body] * bool(body)

    def _part_for(self, role: Role, parts: list[_Part]) -> _Part:
        """Return the section for a role. If the model lacks it, add one in the usual place."""
        if found := next((part for part in parts if part.role is role), None):
            return found
        deeper = (s for s in self.model.page.sections[1:] if role_of([s.heading], is_decision=True) is role)
        name = self.model.language.words_for(role)[0]
        if role is Role.CONSEQUENCES and (section := next(deeper, None)):  # MADR has it under the decision.
            heading = self._heading_as_written(section)
        else:
            heading = self._heading(name, next(iter(self.model.parts), None), depth=2)
        places = [n for n, part in enumerate(parts) if part.role in _ROLES] or [len(parts)]
        decision = next((n for n in places if parts[n:] and parts[n].role is Role.DECISION), places[-1])
        part = _Part(name, role, heading, [], is_expected=False)
        parts.insert(places[0] if role is Role.CONTEXT else decision + 1, part)
        return part

    def _heading_as_written(self, section: Section) -> list[str]:
        text = _HEADING_MARKS.sub("", _COMMENT.sub("", self.model.lines[section.line]).strip(), count=1)
        return self._heading(text, section)

    def _heading(self, text: str, like: Section | None, depth: int = 1) -> list[str]:
        """Return the lines of a heading that looks like another. Without one, `depth` is its level."""
        lines = self.model.lines
        if like and (marks := _HEADING_MARKS.match(lines[like.line])):
            return [f"{marks[0]}{text}"]
        underline = _UNDERLINE.fullmatch("".join(lines[like.line + 1 : like.line + 2])) if like else None
        if not underline and not self.model.is_rst:
            return [f"{('#' if self.model.is_markdown else '=') * depth} {text}"]
        rule = (underline[1] if underline else "=-"[depth - 1]) * max(width_of(text), 4)
        has_overline = like and like.line and lines[like.line - 1] == lines[like.line + 1]
        return [rule, text, rule] if has_overline else [text, rule]

    def _subheading(self, text: str) -> str:
        level = next((part.level for part in self.model.parts), 2) + 1
        return f"{'#' * level} {text}" if self.model.is_markdown else f"**{text}**"


def _renumbered(text: str, draft: Draft) -> str:
    """Replace the number in a text, or its placeholder, with the draft's. Leading zeros are kept up."""

    def number(old: re.Match[str]) -> str:
        is_padded = old[0].startswith(("0", "NN", "XX")) and old[0] != "0"
        return str(int(draft.number)).zfill(len(old[0]) if is_padded else 0)

    return re.sub(_NUMBER, number, text, count=1) if draft.number else ""


def _split_at_headings(text: str) -> Iterator[tuple[str, str]]:
    """Yield each heading of a markdown text with what is under it. The first heading is ""."""
    lines, heading, start = text.split("\n"), "", 0
    for block in blocks(text):
        if block.kind == "heading":
            yield heading, "\n".join(lines[start : block.start]).strip("\n")
            heading, start = " ".join(lines[block.start : max(block.start + 1, block.end - 1)]), block.end
            heading = heading.strip("# ")
    yield heading, "\n".join(lines[start:]).strip("\n")
