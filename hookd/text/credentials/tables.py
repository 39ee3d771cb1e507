"""Finds the credentials in a table, where a heading such as "Password" names what is in the cells below."""

import re
from collections.abc import Iterator, Sequence

from hookd.text.credentials import Span
from hookd.text.credentials.names import HINT, SecretKind, meaning_of
from hookd.text.credentials.verdict import Link, is_secret

_LONGEST_HEADING = 60
_EXAMINED = 200  # Only this much of a value is examined, but all of it is replaced.

# A row of headings, and the rule below it: "| --- | --- |", or "+====+====+" in a grid.
_HEAD = re.compile(r"^(?P<headings>.*+)\n(?=.*[|+])(?=.*[-=])[ \t\r>|+:=-]++$", re.M)
_NEXT_ROW = re.compile(r"\n(?:[ \t>]*+\+[-=+]++\r?|(?P<row>(?=.*\|).*+))$", re.M)
_ROW_START = re.compile(r"[ \t>]*+\|?")
_CELL = re.compile(r"(?P<text>(?:\\.|[^|\n])*+)\|?")
_HTML_TAG = re.compile(
    r"<(?P<name>table|t[rhd])\b[^<>]*+>(?:\s*+<(?:code|b|strong|p)>)*+(?P<text>[^<]*+)", re.I
)
# A value is what stands in backticks or quotes, or else the first word of the cell.
_QUOTED = re.compile(r"""(?<!\w)(?P<quote>[`"'])(?P<value>[^`"'\s].*?)(?P=quote)""")
_FIRST_WORD = re.compile(r"\s*+(?P<bold>\*\*)?(?P<value>\S+?)(?(bold)\*\*)(?=\s|<br|$)")

# In a column with such a heading, the first cell of each row names the value.
_VALUE_HEADING = re.compile(r"\W*(?:default|value|default value)\W*", re.I)
_USER_FIRST = re.compile(r"\W*(?:user ?(?:name)?|login|e-?mail) ?/", re.I)
# Without one of these words, a heading such as "Spacing token" is not taken for a credential's.
_GRANTS_ACCESS = re.compile(r"key|api|access|auth|bot|refresh|bearer|cred", re.I)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12}")  # A generated key has one, and "--md-sys-2xl-bg" does not.
# In prose these would pass for words: "swordfish", "1234", "blue-horse-staple" and "blue horse red staple".
_SIMPLE_PASSWORD = re.compile(r"[a-z\d]+|[a-z]+(?:[ -][a-z]+){2,}")
# These words say something about a password, as "rotated" and "same-as-above" do.
_REMARK = re.compile(
    r".*(?:ed|ly|able)|(?:same|see|not?|per|ask|set|from|in)(?:[ -].*)?|always|never|maybe|blank|ditto|todo"
    r"|vault|keychain|keyring|manual|plain(?:text)?|strong|weak|varies|custom|temporary|static|dynamic"
)


def find(text: str) -> Iterator[Span]:
    yield from _in_drawn_tables(text)
    yield from _in_html_tables(text)


def _in_html_tables(text: str) -> Iterator[Span]:
    """The first row of each table has its headings."""
    rows: list[list[str]] = []
    for tag in _HTML_TAG.finditer(text) if "<" in text else ():
        if (name := tag["name"].lower()) == "table":
            rows = []
        elif name == "tr":
            rows.append([])
        elif rows:
            headings, row = rows[0], rows[-1]
            row.append(tag["text"].strip())
            if row is not headings:
                for start, end in in_cell(tag["text"], headings[len(row) - 1 : len(row)], row[0]):
                    yield tag.start("text") + start, tag.start("text") + end


def _in_drawn_tables(text: str) -> Iterator[Span]:
    """Search the tables that are drawn with "|", as markdown's are."""
    position = 0
    while "|" in text and (head := _HEAD.search(text, position)):
        headings = [cell["text"].strip() for cell in _cells(text, head.span("headings"))]
        position = head.end()
        while len(headings) > 1 and (row := _NEXT_ROW.match(text, position)):
            position = row.end()
            cells = _cells(text, row.span("row")) if row["row"] else []
            first_cell = cells[0]["text"].strip() if cells else ""
            for heading, cell in zip(headings, cells, strict=False):
                for start, end in in_cell(cell["text"], [heading], first_cell):
                    yield cell.start() + start, cell.start() + end


def in_cell(cell: str, headings: Sequence[str], first_cell: str) -> Iterator[Span]:
    """Search one cell, given the headings that it may stand under and the first cell of its row."""
    for heading in headings:
        name = first_cell if _VALUE_HEADING.fullmatch(heading[:_LONGEST_HEADING]) else heading
        if kind := _kind_named(name):
            # Under "User / Password", the cell may be "bob / hunter2".
            starts = {0, cell.find("/") + 1} if _USER_FIRST.match(name) else {0}
            words = filter(None, (_FIRST_WORD.match(cell, start) for start in sorted(starts)))
            for found in list(_QUOTED.finditer(cell)) or words:
                is_whole = found.re is _QUOTED or not cell[found.end() :].strip()
                if _is_secret(kind, found["value"][:_EXAMINED], is_whole):
                    yield found.span("value")


def _cells(text: str, row: Span) -> list[re.Match[str]]:
    opening = _ROW_START.match(text, *row)
    assert opening  # It can match nothing.
    return [cell for cell in _CELL.finditer(text, opening.end(), row[1]) if cell[0].strip()]


def _kind_named(name: str) -> SecretKind | None:
    if len(name) > _LONGEST_HEADING or not HINT.search(name.lower()):
        return None
    if not (meaning := meaning_of("password" if name.lower() in ("pwd", "pw") else name, "")):
        return None
    is_vague = not meaning.is_exact or (meaning.kind is SecretKind.TOKEN and not _GRANTS_ACCESS.search(name))
    return SecretKind.MAYBE if is_vague else meaning.kind


def _is_secret(kind: SecretKind, value: str, is_whole: bool) -> bool:
    """`is_whole` is false for a word that only begins a sentence."""
    if kind is SecretKind.MAYBE and not _LONG_RUN.search(value):
        return False
    link = Link.STATED if is_whole else Link.BESIDE
    if is_whole and kind is SecretKind.PASSWORD and _SIMPLE_PASSWORD.fullmatch(value):
        link = Link.BESIDE if _REMARK.fullmatch(value) else Link.LITERAL
    return is_secret(kind, link, value, is_string=False)
