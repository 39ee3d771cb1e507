"""The fields under a title: bold lines, bullets, tables and short sections such as "Status"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from hookd.sources.markup.page import Page, Section
from hookd.sources.parse.front_matter import Fields, field_key
from hookd.sources.parse.roles import heading_name

_OPENING_BLOCKS = 6  # further down, a line that starts with "Status" is about something else
_OPENING_SECTIONS = 4
_MOST_LINES = 100  # of one block or section
_MOST_LISTED = 12
_LONGEST_LINE = 1000
_LONGEST_METADATA = 160

_NAMES = """
status state date created createdat createdon updated lastupdated modified lastmodified decided
decisiondate accepted completed startdate sessiondate deciders decisionmakers consulted informed author
authors owner owners reviewers reviewedby approvers approvedby stakeholders tags labels level priority
branch featurebranch version supersedes supercedes supersededby supercededby replaces replacedby
obsoletes obsoletedby importancetier appliesto specfolder spec feature technicalstory ticket rfcpr id
estado statut fecha datum 状态 ステータス 상태 日期
"""
_METADATA = frozenset(_NAMES.split())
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

_LEAD = re.compile(r"[\s>]*+(?:[-*+] +(?:\[[xX]\] )?)?")  # quote marks, a bullet, a ticked box
_BULLET = re.compile(r"\s*+[-*+] ")
_UNTICKED = re.compile(r"\s*+[-*+] \[ \] ")
_LEFT_OPEN = re.compile(r" by[:*]*$")  # "Superseded by", with the rest on the next line
_FIELD = re.compile(r"[^\w\s\[]{0,4} ?[*_]{0,2}([^\W\d_][\w -]{0,24}?)[*_]{0,2} ?[:：](?:[*_]{2})?(.*)")
_BOLD_FIELD = re.compile(r"\*\*([\w -]{1,24})\*\* (.*)")
_BETWEEN_FIELDS = re.compile(
    r"<br ?/?>|\s[|·•]\s(?=[*_]{0,2}[\w -]{1,24}[*_]{0,2}:)|(?=\*\*[\w -]{1,24}(?::\*\*|\*\*:))"
)
_BADGE = re.compile(r"shields\.io/badge/status-([a-z_%20]{1,30})|!\[status:? ([a-z ]{1,30})\]", re.IGNORECASE)
_PHRASE = re.compile(r"(?<!\S)[^\W\d_]++(?:[ .,:;–—-]++[^\W\d_]++){3}")  # four words in a row
_CITATION = re.compile(r"\]\(|super[sc]ede|\bADR\b", re.IGNORECASE)
_GLOSSARY_COLUMNS = frozenset({"meaning", "description", "example"})
_DELIMITER_ROW = re.compile(r"[\s|:-]+")


@dataclass
class Header:
    fields: Fields = field(default_factory=Fields)
    remarks: list[str] = field(default_factory=list)  # its other lines, which may say what replaced it
    metadata_lines: set[int] = field(default_factory=set)  # to be left out of passages


def read_header(page: Page, *, is_decision: bool) -> Header:
    """A decision may put its status after its text; any other document has it near the top."""
    header = Header()
    for position, section in enumerate(page.sections):
        trail = page.trail(section)
        if not trail:
            opening = [block for block in section.blocks[:_OPENING_BLOCKS] if block.kind == "text"]
            for block in opening:
                _read_lines(page, range(block.start, block.end), header)
        elif (is_decision or position <= _OPENING_SECTIONS) and all(map(_is_metadata, trail[:-1])):
            _read_section(page, section, header)
    return header


def _is_metadata(section: Section) -> bool:
    return _METADATA_HEADING.fullmatch(heading_name(section.heading)) is not None


def _read_section(page: Page, section: Section, header: Header) -> None:
    name, _, inline = heading_name(section.heading).partition(":")
    key = _key(name)
    if _is_metadata(section):
        for block in section.blocks[:_OPENING_BLOCKS]:
            if block.kind == "text":
                _read_lines(page, range(block.start, block.end), header)
    elif key in _FIELD_HEADINGS and (key not in STATUS_NAMES or STATUS_SECTION not in header.fields):
        _read_field_section(page, section, key, section.heading.partition(":")[2] if inline else "", header)


def _read_field_section(page: Page, section: Section, key: str, inline: str, header: Header) -> None:
    """Its first line is the value. What else it says, such as why a record was rejected, stays as text."""
    numbers = [n for n in page.prose(section)[:_MOST_LINES] if not _UNTICKED.match(page.lines[n])]
    others = _read_lines(page, numbers, header)
    values = [_with_wrapped_part(page, number) for number in others]
    header.fields.add(key, inline or "".join(values[:1]))
    if key in STATUS_NAMES:
        header.fields.add(STATUS_SECTION, *values)
    if others and not inline and not _says_more(key, values[0]) and not _runs_on(page, others[0]):
        header.metadata_lines.add(others[0])
    header.metadata_lines.update(n for n in page.prose(section) if _UNTICKED.match(page.lines[n]))


def _read_lines(page: Page, numbers: range | list[int], header: Header) -> list[int]:
    """Takes in the fields among some lines, and returns the lines that hold none."""
    numbers = numbers[:_MOST_LINES]
    others = []
    rows = [number for number in numbers if page.lines[number].lstrip("> ").startswith("|")]
    if rows and _read_table([page.lines[number][:_LONGEST_LINE] for number in rows], header.fields):
        header.metadata_lines.update(rows)
    for number in sorted(set(numbers) - set(rows)):
        line = _unled(page.lines[number])
        known = [(name, value) for name, value in _fields_in(line) if name in _METADATA]
        for name, value in known:
            is_open = not value or _LEFT_OPEN.search(value[-10:])
            below = _listed_under(page, number) if is_open else []
            header.fields.add(name, *([" ".join([value, *below])] if value else below))
        if not known:
            others.append(number)
            if not (number - 1 in numbers and _runs_on(page, number - 1)):  # or it has lost its subject
                header.remarks.append(_with_wrapped_part(page, number))
        elif not any(_says_more(*pair) for pair in known) and not _runs_on(page, number):
            header.metadata_lines.add(number)
    return others


def _says_more(name: str, value: str) -> bool:
    """Such a value is prose, as in "Rejected because it loses data", and stays in the passages."""
    is_reasoned = name in STATUS_NAMES and _PHRASE.search(value) and not _CITATION.search(value)
    return len(value) > _LONGEST_METADATA or bool(is_reasoned)


def _unled(line: str) -> str:
    return _LEAD.sub("", line[:_LONGEST_LINE], count=1).strip()


def _listed_under(page: Page, number: int) -> list[str]:
    """The values of a field that has them on the next line, or in a list below it."""
    below = [line for line in page.lines[number + 1 : number + _MOST_LISTED] if line.strip()]
    depth = _margin(page.lines[number]) if _BULLET.match(page.lines[number]) else -1
    listed = takewhile(lambda line: _BULLET.match(line) and _margin(line) > depth, below)
    values = map(_unled, list(listed) or page.lines[number + 1 : number + 2])
    return [
        value for value in values if not value.startswith(("# ", "##", "|")) and not _holds_metadata(value)
    ]


def _holds_metadata(line: str) -> bool:
    return any(name in _METADATA for name, _ in _fields_in(line)) or (line.startswith("**") and ":" in line)


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def _with_wrapped_part(page: Page, number: int) -> str:
    line = _unled(page.lines[number])
    return " ".join([line, *_listed_under(page, number)]) if _LEFT_OPEN.search(line[-10:]) else line


def _runs_on(page: Page, number: int) -> bool:
    following = "".join(page.lines[number + 1 : number + 2])
    return following.lstrip()[:1].islower() and not _FIELD.match(following.lstrip())


def _fields_in(line: str) -> Iterator[tuple[str, str]]:
    if badge := _BADGE.search(line):
        yield "status", (badge[1] or badge[2]).replace("%20", " ").replace("_", " ")
    for part in _BETWEEN_FIELDS.split(line):
        if match := _FIELD.match(part.strip()) or _BOLD_FIELD.match(part):
            yield _key(match[1]), match[2].strip(" \t|·•,;\\")


def _read_table(lines: list[str], fields: Fields) -> bool:
    """Names run down the first column, or along the first row of a table with one row of values."""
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
        ([(_key(n), v) for n, v in pairs if _key(n) in _METADATA] for pairs in (down, across)), key=len
    )
    if len(known) * 4 < len(rows):
        return False
    for name, value in known:
        fields.add(name, value)
    return bool(known)


def _is_glossary(rows: list[list[str]]) -> bool:
    """A table that explains an API's `id` and `status` says nothing of the page's own."""
    explains = len(rows) > 2 and not _GLOSSARY_COLUMNS.isdisjoint(map(_key, rows[0]))
    return explains and all(row[0].islower() for row in rows[1:])


def _key(name: str) -> str:
    key = field_key(name)
    return _ALIASES.get(key, key)
