"""The fields under a title: bold lines, bullets, tables and short sections such as "Status"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hookd.sources.fields import Fields, field_key
from hookd.sources.page import Page, Section
from hookd.sources.roles import heading_name

_OPENING_BLOCKS = 6  # further down, a line that starts with "Status" is about something else
_OPENING_SECTIONS = 4
_LONGEST_LINE = 1000
_LONGEST_METADATA = 160  # a longer value is prose, and stays in the passages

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
_FIELD_HEADINGS = frozenset(
    {
        *STATUS_NAMES,
        "date",
        "deciders",
        "decisionmakers",
        "author",
        "authors",
        "tags",
        "supersedes",
        "supersededby",
    }
) - {"state"}

_LEAD = re.compile(r"[\s>]*+(?:[-*+] +)?")
_FIELD = re.compile(r"[^\w\s\[]{0,4} ?[*_]{0,2}([^\W\d_][\w -]{0,24}?)[*_]{0,2} ?[:：](?:[*_]{2})?(.*)")
_BOLD_FIELD = re.compile(r"\*\*([\w -]{1,24})\*\* (.*)")
_BETWEEN_FIELDS = re.compile(
    r"<br ?/?>|\s[|·•]\s(?=[*_]{0,2}[\w -]{1,24}[*_]{0,2}:)|(?=\*\*[\w -]{1,24}(?::\*\*|\*\*:))"
)
_BADGE = re.compile(r"shields\.io/badge/status-([a-z_%20]{1,30})|!\[status:? ([a-z ]{1,30})\]", re.IGNORECASE)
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
        for block in section.blocks:
            if block.kind == "text":
                _read_lines(page, range(block.start, block.end), header)
    elif key in _FIELD_HEADINGS and (key not in STATUS_NAMES or "status section" not in header.fields):
        numbers = page.prose(section)
        others = _read_lines(page, numbers, header)
        value = section.heading.partition(":")[2] if inline else page.lines[others[0]] if others else ""
        header.fields.add(key, _unled(value))
        if key in STATUS_NAMES:
            header.fields.add("status section", *(_unled(page.lines[number]) for number in others))
        paragraphs = [block for block in section.blocks if len(page.text_of(block)) <= _LONGEST_METADATA]
        header.metadata_lines.update(n for block in paragraphs[:2] for n in range(block.start, block.end))


def _read_lines(page: Page, numbers: range | list[int], header: Header) -> list[int]:
    """Takes in the fields among some lines, and returns the lines that hold none."""
    others = []
    rows = [number for number in numbers if page.lines[number].lstrip("> ").startswith("|")]
    if rows and _read_table([page.lines[number][:_LONGEST_LINE] for number in rows], header.fields):
        header.metadata_lines.update(rows)
    for number in sorted(set(numbers) - set(rows)):
        line = _unled(page.lines[number])
        known = [(name, value) for name, value in _fields_in(line) if name in _METADATA]
        for name, value in known:
            header.fields.add(name, value or _listed_under(page, number))
        if not known:
            others.append(number)
            header.remarks.append(line)
        elif len(line) <= _LONGEST_METADATA * len(known) and not _runs_on(page, number):
            header.metadata_lines.add(number)
    return others


def _unled(line: str) -> str:
    return _LEAD.sub("", line[:_LONGEST_LINE], count=1).strip()


def _listed_under(page: Page, number: int) -> str:
    """The value of a field that has it on the next line."""
    following = "".join(page.lines[number + 1 : number + 2])
    return "" if _FIELD.match(_unled(following)) else _unled(following)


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


def _key(name: str) -> str:
    key = field_key(name)
    return _ALIASES.get(key, key)
