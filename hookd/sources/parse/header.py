"""Reads a page's header: the fields that are written under its title, not in front matter.

A field may be a line such as "**Status:** Accepted", a bullet, a table row, a badge, or a short section under
a heading such as "Status".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from hookd.sources.markup.page import Page, Section
from hookd.sources.parse.front_matter import Fields, field_key
from hookd.sources.parse.roles import heading_name

_OPENING_BLOCKS = 6  # Further down, a line that starts with "Status" is about something else.
_OPENING_SECTIONS = 4
_MAX_LINES = 100  # of one block or section
_MAX_LISTED = 12
_LONGEST_LINE = 1000
_LONGEST_METADATA = 160

_FIELD_NAME_LIST = """
status state date created createdat createdon updated lastupdated modified lastmodified decided
decisiondate accepted completed startdate sessiondate deciders decisionmakers consulted informed author
authors owner owners reviewers reviewedby approvers approvedby stakeholders tags labels level priority
branch featurebranch version supersedes supercedes supersededby supercededby replaces replacedby
obsoletes obsoletedby importancetier appliesto specfolder spec feature technicalstory ticket rfcpr id
estado statut fecha datum 状态 ステータス 상태 日期
"""
_FIELD_NAMES = frozenset(_FIELD_NAME_LIST.split())
STATUS_NAMES = ("status", "state", "estado", "statut", "状态", "ステータス", "상태")
_ALIASES = dict.fromkeys(("currentstatus", "decisionstatus", "adrstatus", "rfcstatus"), "status")
_METADATA_HEADING = re.compile(
    r"(?:document |adr |decision )?(?:meta ?data|meta|info|information|control)|header"
)
_HEADED_FIELDS = (
    "date",
    "deciders",
    "decisionmakers",
    "author",
    "authors",
    "tags",
    "supersedes",
    "supersededby",
)
_FIELD_HEADINGS = frozenset({*STATUS_NAMES, *_HEADED_FIELDS}) - {"state"}  # "State" heads ordinary sections
STATUS_SECTION = "status section"  # the field that holds every line under a "Status" heading

_LINE_PREFIX = re.compile(r"[\s>]*+(?:[-*+] +(?:\[[xX]\] )?)?")  # quote marks, a bullet, a ticked box
_BULLET = re.compile(r"\s*+[-*+] ")
_UNTICKED = re.compile(r"\s*+[-*+] \[ \] ")
_ENDS_IN_BY = re.compile(r" by[:*]*$")  # "Superseded by", with the rest on the next line
_FIELD = re.compile(r"[^\w\s\[]{0,4} ?[*_]{0,2}([^\W\d_][\w -]{0,24}?)[*_]{0,2} ?[:：](?:[*_]{2})?(.*)")
_BOLD_FIELD = re.compile(r"\*\*([\w -]{1,24})\*\* (.*)")
_BETWEEN_FIELDS = re.compile(
    r"<br ?/?>|\s[|·•]\s(?=[*_]{0,2}[\w -]{1,24}[*_]{0,2}:)|(?=\*\*[\w -]{1,24}(?::\*\*|\*\*:))"
)
_BADGE = re.compile(r"shields\.io/badge/status-([a-z_%20]{1,30})|!\[status:? ([a-z ]{1,30})\]", re.IGNORECASE)
_FOUR_WORDS = re.compile(r"(?<!\S)[^\W\d_]++(?:[ .,:;–—-]++[^\W\d_]++){3}")  # four words in a row
_CITATION = re.compile(r"\]\(|super[sc]ede|\bADR\b", re.IGNORECASE)
_GLOSSARY_COLUMNS = frozenset({"meaning", "description", "example"})
_DELIMITER_ROW = re.compile(r"[\s|:-]+")


@dataclass
class Header:
    fields: Fields = field(default_factory=Fields)
    other_lines: list[str] = field(default_factory=list)  # These may say what replaced the record.
    metadata_lines: set[int] = field(default_factory=set)  # These lines are left out of the passages.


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
        elif (is_decision or position <= _OPENING_SECTIONS) and all(
            map(_is_metadata_section, heading_path[:-1])
        ):
            _read_section(page, section, header)
    return header


def _is_metadata_section(section: Section) -> bool:
    return _METADATA_HEADING.fullmatch(heading_name(section.heading)) is not None


def _read_section(page: Page, section: Section, header: Header) -> None:
    name, _, inline = heading_name(section.heading).partition(":")
    key = _key(name)
    if _is_metadata_section(section):
        for block in section.blocks[:_OPENING_BLOCKS]:
            if block.kind == "text":
                _read_lines(page, range(block.start, block.end), header)
    elif key in _FIELD_HEADINGS and (key not in STATUS_NAMES or STATUS_SECTION not in header.fields):
        _read_field_section(page, section, key, section.heading.partition(":")[2] if inline else "", header)


def _read_field_section(page: Page, section: Section, key: str, inline: str, header: Header) -> None:
    """Read a section whose heading is a field's name, and whose first line is the value.

    Anything else in it, such as why a record was rejected, stays in the passages.
    """
    numbers = [n for n in page.prose(section)[:_MAX_LINES] if not _UNTICKED.match(page.lines[n])]
    others = _read_lines(page, numbers, header)
    values = [_with_continuation(page, number) for number in others]
    header.fields.add(key, inline or "".join(values[:1]))
    if key in STATUS_NAMES:
        header.fields.add(STATUS_SECTION, *values)
    if others and not inline and not _is_prose(key, values[0]) and not _continues_below(page, others[0]):
        header.metadata_lines.add(others[0])
    header.metadata_lines.update(n for n in page.prose(section) if _UNTICKED.match(page.lines[n]))


def _read_lines(page: Page, numbers: range | list[int], header: Header) -> list[int]:
    """Add the fields on some lines to the header, and return the numbers of the lines that hold none."""
    numbers = numbers[:_MAX_LINES]
    others = []
    rows = [number for number in numbers if page.lines[number].lstrip("> ").startswith("|")]
    if rows and _read_table([page.lines[number][:_LONGEST_LINE] for number in rows], header.fields):
        header.metadata_lines.update(rows)
    for number in sorted(set(numbers) - set(rows)):
        line = _without_prefix(page.lines[number])
        known = [(name, value) for name, value in _fields_in(line) if name in _FIELD_NAMES]
        for name, value in known:
            is_open = not value or _ENDS_IN_BY.search(value[-10:])
            below = _listed_under(page, number) if is_open else []
            header.fields.add(name, *([" ".join([value, *below])] if value else below))
        if not known:
            others.append(number)
            # Skip the second half of a wrapped sentence, which would be read without its subject.
            if not (number - 1 in numbers and _continues_below(page, number - 1)):
                header.other_lines.append(_with_continuation(page, number))
        elif not any(_is_prose(*pair) for pair in known) and not _continues_below(page, number):
            header.metadata_lines.add(number)
    return others


def _is_prose(name: str, value: str) -> bool:
    """Tell whether a value is prose that stays in the passages, as in "Rejected because it loses data"."""
    gives_a_reason = name in STATUS_NAMES and _FOUR_WORDS.search(value) and not _CITATION.search(value)
    return len(value) > _LONGEST_METADATA or bool(gives_a_reason)


def _without_prefix(line: str) -> str:
    return _LINE_PREFIX.sub("", line[:_LONGEST_LINE], count=1).strip()


def _listed_under(page: Page, number: int) -> list[str]:
    """Return the values of a field that has them on the next line, or in a list below it."""
    below = [line for line in page.lines[number + 1 : number + _MAX_LISTED] if line.strip()]
    depth = _indent(page.lines[number]) if _BULLET.match(page.lines[number]) else -1
    listed = takewhile(lambda line: _BULLET.match(line) and _indent(line) > depth, below)
    values = map(_without_prefix, list(listed) or page.lines[number + 1 : number + 2])
    return [
        value for value in values if not value.startswith(("# ", "##", "|")) and not _holds_metadata(value)
    ]


def _holds_metadata(line: str) -> bool:
    return any(name in _FIELD_NAMES for name, _ in _fields_in(line)) or (
        line.startswith("**") and ":" in line
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _with_continuation(page: Page, number: int) -> str:
    """Return a line's text. If it ends in "by", as "Superseded by" does, add what is listed under it."""
    line = _without_prefix(page.lines[number])
    return " ".join([line, *_listed_under(page, number)]) if _ENDS_IN_BY.search(line[-10:]) else line


def _continues_below(page: Page, number: int) -> bool:
    """Tell whether the sentence on a line continues on the next."""
    following = "".join(page.lines[number + 1 : number + 2])
    return following.lstrip()[:1].islower() and not _FIELD.match(following.lstrip())


def _fields_in(line: str) -> Iterator[tuple[str, str]]:
    if badge := _BADGE.search(line):
        yield "status", (badge[1] or badge[2]).replace("%20", " ").replace("_", " ")
    for part in _BETWEEN_FIELDS.split(line):
        if match := _FIELD.match(part.strip()) or _BOLD_FIELD.match(part):
            yield _key(match[1]), match[2].strip(" \t|·•,;\\")


def _read_table(lines: list[str], fields: Fields) -> bool:
    """Add a table's fields, and tell whether it was a table of fields.

    The names run down the first column, or along the first row of a table that has one row of values.
    """
    rows = [
        [cell.strip() for cell in line.lstrip("> ").strip().strip("|").split("|")]
        for line in lines
        if not _DELIMITER_ROW.fullmatch(line)
    ]
    if _is_glossary(rows):
        return False
    across = list(zip(*rows, strict=False)) if len(rows) == 2 else []
    down = [(row[0], "|".join(row[1:])) for row in rows]
    known = max(
        ([(_key(n), v) for n, v in pairs if _key(n) in _FIELD_NAMES] for pairs in (down, across)), key=len
    )
    if len(known) * 4 < len(rows):
        return False
    for name, value in known:
        fields.add(name, value)
    return bool(known)


def _is_glossary(rows: list[list[str]]) -> bool:
    """Tell whether a table explains terms, such as an API's `id` and `status`, and not the page itself."""
    explains = len(rows) > 2 and not _GLOSSARY_COLUMNS.isdisjoint(map(_key, rows[0]))
    return explains and all(row[0].islower() for row in rows[1:])


def _key(name: str) -> str:
    key = field_key(name)
    return _ALIASES.get(key, key)
