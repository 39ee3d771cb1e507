"""Reads a page's header: the fields that are written under its title, not in front matter.

A field may be a line such as "**Status:** Accepted", a bullet, a table row, a badge, or a short section under
a heading such as "Status".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from hookd.sources.parse.badges import spell_out_badges, status_on_badge, status_on_lone_badge
from hookd.sources.parse.dates import first_date
from hookd.sources.parse.front_matter import Fields, field_key
from hookd.sources.parse.page import Page, Section, plain_title
from hookd.sources.parse.roles import heading_name
from hookd.sources.parse.status_phrases import is_history_entry, leading_status
from hookd.sources.parse.vocabulary import DATE, DECIDERS, STATUS, Direction, Phrase, lower
from hookd.text.markdown import UNTICKED

_OPENING_BLOCKS = 6  # Further down, a line that starts with "Status" is about something else.
_OPENING_SECTIONS = 4
_MAX_LINES = 100  # of one block or section
_MAX_LISTED = 12
_LONGEST_LINE = 1000
_LONGEST_METADATA = 160
_LONGEST_PHRASE = 30

# The fields that have many spellings get their names from the vocabulary. The others are known in English.
_LINK_FIELDS = frozenset(direction.name for direction in Direction)
_OTHER_FIELD_LIST = """
created createdat createdon updated lastupdated modified lastmodified decided decisiondate accepted completed
startdate sessiondate consulted informed author authors owner owners reviewers reviewedby approvers approvedby
stakeholders tags labels level priority branch featurebranch version importancetier appliesto specfolder spec
feature technicalstory ticket rfcpr id
"""
_FIELD_NAMES = frozenset({STATUS, DATE, DECIDERS, *_LINK_FIELDS, *_OTHER_FIELD_LIST.split()})
# Under the title, "**Accepted** March 2024" is a field with a date. Under "Status" it is the status.
_DATED_STATUSES = frozenset({"accepted", "decided", "completed"})
_METADATA_HEADING = re.compile(
    r"(?:document |adr |decision )?(?:meta ?data|meta|info|information|control)|header"
    r"|m[eé]ta(?:daten|données|datos|dados|dati)|метаданные|元数据|元信息|基本信息|メタデータ|メタ情報|메타데이터"
)
_LINK_HEADINGS = (Direction.SUPERSEDES.name, Direction.SUPERSEDED_BY.name)
_FIELD_HEADINGS = frozenset({STATUS, DATE, DECIDERS, "author", "authors", "tags", *_LINK_HEADINGS})
# These name a status field, but head sections about other things.
_ORDINARY_HEADINGS = ("state", "lifecycle")
STATUS_SECTION = "status section"  # the field that holds every line under a "Status" heading

_LINE_PREFIX = re.compile(r"[\s>]*+(?:[-*+] +(?:\[[xX]\] )?)?")  # quote marks, a bullet, a ticked box
_BOLD_START = re.compile(r"[^\w\s*+-]{0,4} ?(?:\*\*|__)")
_BULLET = re.compile(r"\s*+[-*+] ")
ADMONITION = re.compile(
    r"\s*+(?::::++|!!!|\?\?\?\+?) ?\{?(\w*+)\}?|[\s>]*+\[!(\w++)\][+-]?"
    r"|\s*+<(?:Callout|Admonition|Aside|div(?= class))\b"
    r"|\{% hint\b"
)
_ADMONITION_ATTRIBUTE = re.compile(r'\b(?:type|variant|style|class)="[\w -]*"|\btitle=|</\w+>')
_FIELD = re.compile(r"[^\w\s\[]{0,4} ?[*_]{0,2}([^\W\d_][\w -]{0,24}?)[*_]{0,2} ?[:：](?:[*_]{2})?(.*)")
_BOLD_FIELD = re.compile(r"\*\*([\w -]{1,24})\*\* (.*)")
_BETWEEN_FIELDS = re.compile(
    r"<br ?/?>|(?:\s[|·•]\s|[｜\u3000])(?=[*_]{0,2}[\w -]{1,24}[*_]{0,2} ?[:：])"
    r"|(?=\*\*[\w -]{1,24}(?:[:：]\*\*|\*\* ?[:：]))"
)
_FOUR_WORDS = re.compile(r"(?<!\S)[^\W\d_]++(?:[ .,:;–—-]++[^\W\d_]++){3}")  # four words in a row
_CITATION = re.compile(r"\]\(|super[sc]ede|\bADR\b", re.IGNORECASE)
_GLOSSARY_COLUMNS = frozenset({"meaning", "description", "example"})
_TRANSLATION = re.compile(r" ?[(（/].*")  # as in "状态 (Status)"
_DELIMITER_ROW = re.compile(r"[\s|:-]+")
_RULE = re.compile(r"(?:[-*_] *+){3,}+")
# Two cells side by side, as in "<th>Status</th><td>Rejected</td>".
_HTML_CELLS = re.compile(r"<(?:t[hd]|dt)\b[^<>]*>(.{1,60}?)</\w+>\s*<[td]d\b[^<>]*>(.{1,300}?)</[td]d>")


@dataclass
class Header:
    fields: Fields = field(default_factory=Fields)
    other_lines: list[str] = field(default_factory=list)  # These may say what replaced the record.
    notices: list[str] = field(default_factory=list)  # The call-outs in the opening, and its first line.
    metadata_lines: set[int] = field(default_factory=set)  # These lines are left out of the passages.
    footer_lines: set[int] = field(default_factory=set)  # These state the status below a closing rule.


def read_header(page: Page, *, is_decision: bool) -> Header:
    """Collect the fields of a page's header.

    A decision may put its "Status" section after its text. In any other document it must be near the top.
    """
    header = Header()
    for position, section in enumerate(page.sections):
        heading_path = page.heading_path(section)
        if not heading_path:
            opening = [block for block in section.blocks[:_OPENING_BLOCKS] if block.kind == "text"]
            for block in opening:
                _read_lines(page, range(block.start, block.end), header)
            header.notices += _notices(page, [n for block in opening for n in range(block.start, block.end)])
        elif (is_decision or position <= _OPENING_SECTIONS) and all(
            map(_is_metadata_section, heading_path[:-1])
        ):
            _read_section(page, section, header)
    if is_decision:
        _read_footer(page, header)
    if is_decision and not header.fields.values(STATUS) and not front_values(page, STATUS):
        _read_other_status(page, header)
    return header


def front_values(page: Page, name: str) -> list[str]:
    """Return the front matter's values for a field that the vocabulary names, such as STATUS."""
    return page.front.values(*(key for key in page.front.names() if page.vocabulary.field_name(key) == name))


def _read_footer(page: Page, header: Header) -> None:
    """Read a status below a rule at the end. With no rule above it, it may be that of the last option."""
    last = page.sections[-1]
    numbers = page.prose(last)[-_MAX_LISTED:]
    rules = [n for n in range(last.line, max(numbers, default=0)) if _RULE.fullmatch(page.lines[n])]
    for number in (n for n in numbers if rules and n > rules[-1]):
        if value := dict(_fields_in(page, _without_prefix(page.lines[number]))).get(STATUS):
            header.fields.add(STATUS, value)
            header.footer_lines.add(number)


def _read_other_status(page: Page, header: Header) -> None:
    """Read a status under the title that is no plain field: a dated history, a badge, or an HTML table."""
    lines = header.other_lines[:_MAX_LINES]
    history = [line for line in lines if first_date(line) and is_history_entry(line, page)]
    cells = (map(plain_title, pair) for pair in _HTML_CELLS.findall(" ".join(lines).replace("<tr", "\n<tr")))
    in_table = [value for name, value in cells if _key(page, name) == STATUS and leading_status(value, page)]
    on_badges = list(filter(None, (status_on_lone_badge(line, page) for line in lines)))
    values = history or on_badges or in_table[:1]
    if values:
        header.fields.add(STATUS, values[0])
        header.fields.add(STATUS_SECTION, *values)


def _notices(page: Page, numbers: list[int]) -> Iterator[str]:
    """Yield the text that starts each quote or admonition, and the first line if it is set in bold."""
    follows_marker = False
    for number in numbers[:_MAX_LINES]:
        line = page.lines[number][:_LONGEST_LINE]
        starts_quote = line.startswith(">") and not (number and page.lines[number - 1].strip("> "))
        if marker := ADMONITION.match(line):
            yield marker[1] or marker[2] or ""
            yield _ADMONITION_ATTRIBUTE.sub("", line[marker.end() :])
        elif follows_marker or starts_quote or (number == numbers[0] and _BOLD_START.match(line)):
            yield line
        is_bare_label = (starts_quote and len(line.split()) <= 3) or (follows_marker and not line.strip("> "))
        follows_marker = bool(marker and line.strip(": ")) or is_bare_label


def _is_metadata_section(section: Section) -> bool:
    return _METADATA_HEADING.fullmatch(heading_name(section.heading)) is not None


def _read_section(page: Page, section: Section, header: Header) -> None:
    heading = section.heading.replace("：", ":")
    name, _, inline = heading_name(heading).partition(":")
    key = "" if name in _ORDINARY_HEADINGS else _key(page, _TRANSLATION.sub("", name))
    if _is_metadata_section(section):
        for block in section.blocks[:_OPENING_BLOCKS]:
            if block.kind == "text":
                _read_lines(page, range(block.start, block.end), header)
    elif key in _FIELD_HEADINGS and (key != STATUS or STATUS_SECTION not in header.fields):
        _read_field_section(page, section, key, heading.partition(":")[2] if inline else "", header)


def _read_field_section(page: Page, section: Section, key: str, inline: str, header: Header) -> None:
    """Read a section whose heading is a field's name, and whose first line is the value.

    Anything else in it, such as why a record was rejected, stays in the passages.
    """
    numbers = [n for n in page.prose(section)[:_MAX_LINES] if not UNTICKED.match(page.lines[n])]
    history = _history_table(page, numbers) if key == STATUS else []
    lines = [n for n in numbers if not (history and _is_row(page.lines[n]))]
    others = _read_lines(page, lines, header, _FIELD_NAMES - _DATED_STATUSES)
    values = [spell_out_badges(_with_continuation(page, number), page) for number in others] + history
    if key == STATUS and not numbers:  # The status may be written as a heading below this one.
        values = [below.heading for below in page.sections if below.parent is section][:1]
    header.fields.add(key, inline or "".join(values[:1]))
    if key == STATUS:
        header.fields.add(STATUS_SECTION, *values)
        header.notices += _notices(page, numbers)
    if others and not inline and not _is_prose(key, values[0]) and not _continues_below(page, others[0]):
        header.metadata_lines.add(others[0])
    header.metadata_lines.update(n for n in page.prose(section) if UNTICKED.match(page.lines[n]))


def _history_table(page: Page, numbers: list[int]) -> list[str]:
    """Return the rows of a table with a column of dates and one of statuses, each as "DATE STATUS"."""
    names, *rows = _cells([page.lines[n][:_LONGEST_LINE] for n in numbers if _is_row(page.lines[n])]) or [[]]
    keys = [_key(page, name) for name in names]
    if len(rows) < 2 or STATUS not in keys or DATE not in keys:
        return []
    return [f"{row[keys.index(DATE)]} {row[keys.index(STATUS)]}" for row in rows if len(row) == len(keys)]


def _read_lines(
    page: Page, numbers: range | list[int], header: Header, names: frozenset[str] = _FIELD_NAMES
) -> list[int]:
    """Add the fields on some lines to the header, and return the numbers of the lines that hold none."""
    numbers = numbers[:_MAX_LINES]
    others = []
    rows = [number for number in numbers if _is_row(page.lines[number])]
    if rows and _read_table(page, [page.lines[number][:_LONGEST_LINE] for number in rows], header.fields):
        header.metadata_lines.update(rows)
    for number in sorted(set(numbers) - set(rows)):
        own = [number, *_definition_below(page, number)]
        line = "".join(_without_prefix(page.lines[n]) for n in own)
        known = [(name, value) for name, value in _fields_in(page, line) if name in names]
        for name, value in known:
            is_open = not value or _awaits_reference(page, value)
            below = _listed_under(page, number) if is_open else []
            header.fields.add(name, *([" ".join([value, *below])] if value else below))
        if not known:
            others.append(number)
            # Skip the second half of a wrapped sentence, which would be read without its subject.
            if not (number - 1 in numbers and _continues_below(page, number - 1)):
                header.other_lines.append(_with_continuation(page, number))
        elif not any(_is_prose(*pair) for pair in known) and not _continues_below(page, number):
            header.metadata_lines.update(own)
    return others


def _is_prose(name: str, value: str) -> bool:
    """Tell whether a value is prose that stays in the passages, as in "Rejected because it loses data"."""
    gives_a_reason = name == STATUS and _FOUR_WORDS.search(value) and not _CITATION.search(value)
    return len(value) > _LONGEST_METADATA or bool(gives_a_reason)


def _without_prefix(line: str) -> str:
    return _LINE_PREFIX.sub("", line[:_LONGEST_LINE], count=1).strip()


def _definition_below(page: Page, number: int) -> list[int]:
    """Return the line that defines a term in a definition list, as ": Accepted" does below "Status"."""
    below = [n for n in range(number + 1, min(number + 3, len(page.lines))) if page.lines[n]][:1]
    return [n for n in below if page.lines[n].startswith(": ") and not page.lines[number].endswith(":")]


def _listed_under(page: Page, number: int) -> list[str]:
    """Return the values of a field that has them on the next line, or in a list below it."""
    below = [line for line in page.lines[number + 1 : number + _MAX_LISTED] if line.strip()]
    depth = _indent(page.lines[number]) if _BULLET.match(page.lines[number]) else -1
    listed = takewhile(lambda line: _BULLET.match(line) and _indent(line) > depth, below)
    values = map(_without_prefix, list(listed) or page.lines[number + 1 : number + 2])
    return [
        value
        for value in values
        if not value.startswith(("# ", "##", "|")) and not _holds_metadata(page, value)
    ]


def _holds_metadata(page: Page, line: str) -> bool:
    return any(name in _FIELD_NAMES for name, _ in _fields_in(page, line)) or (
        line.startswith("**") and ":" in line
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _with_continuation(page: Page, number: int) -> str:
    """Return a line's text. If it ends in "by", as "Superseded by" does, add what is listed under it."""
    line = _without_prefix(page.lines[number])
    return " ".join([line, *_listed_under(page, number)]) if _awaits_reference(page, line) else line


def _awaits_reference(page: Page, line: str) -> bool:
    """Tell whether a line ends in a phrase such as "Superseded by", with the rest on the next line."""
    ending = lower(line[-_LONGEST_PHRASE:]).rstrip(":：*")
    lexicon = page.vocabulary.supersessions
    verbs = [lexicon.meaning(verb) for verb in lexicon.pattern.finditer(ending) if verb.end() == len(ending)]
    return ending.endswith(" by") or verbs == [Phrase(Direction.SUPERSEDED_BY)]


def _continues_below(page: Page, number: int) -> bool:
    """Tell whether the sentence on a line continues on the next."""
    following = "".join(page.lines[number + 1 : number + 2])
    return following.lstrip()[:1].islower() and not _FIELD.match(following.lstrip())


def _fields_in(page: Page, line: str) -> Iterator[tuple[str, str]]:
    if status := status_on_badge(line, page):
        yield STATUS, status
    for part in _BETWEEN_FIELDS.split(line):
        if match := _FIELD.match(part.strip()) or _BOLD_FIELD.match(part):
            name = _key(page, match[1])
            if name not in (Direction.EITHER.name, Direction.SUPERSEDED.name):  # These are read as sentences.
                yield name, match[2].strip(" \t|·•,;\\")


def _read_table(page: Page, lines: list[str], fields: Fields) -> bool:
    """Add a table's fields, and tell whether it was a table of fields.

    The names run down the first column, or along the first row of a table that has one row of values.
    """
    rows = _cells(lines)
    if _is_glossary(rows):
        return False
    across = list(zip(*rows, strict=False)) if len(rows) == 2 else []
    down = [(row[0], "|".join(row[1:])) for row in rows]
    named = ([(_key(page, name), value) for name, value in pairs] for pairs in (down, across))
    known = max(([pair for pair in pairs if pair[0] in _FIELD_NAMES] for pairs in named), key=len)
    if len(known) * 4 < len(rows):
        return False
    for name, value in known:
        fields.add(name, value)
    return bool(known)


def _is_row(line: str) -> bool:
    return line.lstrip("> ").startswith("|")


def _cells(lines: list[str]) -> list[list[str]]:
    rows = (line.lstrip("> ").strip().strip("|") for line in lines if not _DELIMITER_ROW.fullmatch(line))
    return [[cell.strip() for cell in row.split("|")] for row in rows]


def _is_glossary(rows: list[list[str]]) -> bool:
    """Tell whether a table explains terms, such as an API's `id` and `status`, and not the page itself."""
    explains = len(rows) > 2 and not _GLOSSARY_COLUMNS.isdisjoint(map(field_key, rows[0]))
    return explains and all(row[0].islower() for row in rows[1:])


def _key(page: Page, name: str) -> str:
    return page.vocabulary.field_name(name) or field_key(name)
