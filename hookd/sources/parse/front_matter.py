"""Reads front matter into named values.

Front matter is accepted as people really save it: after a comment, twice in a row, unclosed, or not valid
YAML.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, takewhile

import yaml

# libyaml recurses in C, so only text of a modest size and depth is given to it.
_MAX_YAML_CHARACTERS = 20_000
_MAX_YAML_BRACKETS = 200
_MAX_VALUES = 200
_FLATTENED_KEYS = ("metadata", "causallinks", "memory", "continuity", "extra")
# The base loader keeps every value as text. It parses no dates, and does not read "no" as False.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOT_IN_KEY = re.compile(r"[\W_]+")
_KEY_VALUE_LINE = re.compile(r"\s*+([^\W\d][\w -]{0,40})[:=](.*)")
_LIST_ITEM = re.compile(r"(?:[^,{]|\{[^{}]{0,200}\}|\{)+")
_QUOTED = re.compile(r"\"[^\"]*+\"|'[^']*+'")
_QUOTED_SERIES = re.compile(rf"(?:(?:{_QUOTED.pattern})(?:[\s;|]++|$)){{2,}}+")
_NULLS = ("", "null", "~")

_CLOSING_LINES = {"---": ("---", "..."), "+++": ("+++",)}
_MAIL_FIELD = re.compile(r"([A-Za-z][\w -]{0,40}):(.*)")
_MAX_BLOCKS = 3
_MAX_LINES = 500
_KEY = re.compile(r"[\"']?[^\W\d][\w.-]{0,40}(?: \w{1,20}){0,2}[\"']? ?[:=](?!//)")


class Fields:
    """Named values, from front matter or from the lines under a title.

    Names match in any letter case and with any separator, so "Applies to" finds `applies_to`. One name can
    hold several values.
    """

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}
        self.is_well_formed = True  # False if the fields were not one closed YAML mapping.
        self.is_mail_header = False

    def __contains__(self, name: str) -> bool:
        return field_key(name) in self._values

    def names(self) -> list[str]:
        return list(self._values)

    def add(self, name: str, *values: str) -> None:
        stored = self._values.setdefault(field_key(name), [])
        stored += [value.strip() for value in values if value.strip() not in _NULLS][
            : _MAX_VALUES - len(stored)
        ]

    def update(self, other: "Fields") -> None:
        self.is_well_formed &= other.is_well_formed
        for name, values in other._values.items():
            self.add(name, *values)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self._values.get(field_key(name), ())]

    def first(self, *names: str) -> str:
        return next(iter(self.values(*names)), "")

    def items(self, *names: str) -> tuple[str, ...]:
        """Return the distinct items of a field, whether it is written as a list or with commas.

        A comma inside a glob's braces, as in `*.{ts,tsx}`, does not separate items.
        """
        parts = (part.strip(" \"'`") for value in self.values(*names) for part in _LIST_ITEM.findall(value))
        return tuple(dict.fromkeys(filter(None, parts)))[:_MAX_VALUES]


def read_front_matter(lines: Sequence[str]) -> tuple[Fields, int]:
    """Return the fields at the top of a file, and the number of lines that they take."""
    fields = Fields()
    position = 0
    for _ in range(_MAX_BLOCKS):
        start = next((n for n in range(position, len(lines)) if lines[n].strip()), len(lines))
        if start == len(lines) or lines[start].strip() not in _CLOSING_LINES:
            break
        body, length = _read_block(
            lines[start + 1 : start + _MAX_LINES], _CLOSING_LINES[lines[start].strip()]
        )
        if not length:
            break
        fields.update(parse_leniently("\n".join(body)))
        fields.is_well_formed &= position == 0 and length > len(body)  # It is the first block, and closed.
        position = start + 1 + length
    return fields, position


def read_mail_header(lines: Sequence[str]) -> tuple[Fields, int]:
    """Like `read_front_matter`, for fields that open a file as they open an email, which PEPs do.

    They count only if they give the title and a status or a number. Prose seldom starts like that.
    """
    written = list(enumerate(lines[:_MAX_LINES]))
    header = list(
        takewhile(lambda line: line[1].strip(), dropwhile(lambda line: not line[1].strip(), written))
    )
    pairs: list[list[str]] = []
    for _, line in header:
        if pairs and line.startswith((" ", "\t")):
            pairs[-1][1] += f" {line.strip()}"
        elif pair := _MAIL_FIELD.match(line):
            pairs.append([pair[1], pair[2]])
        else:
            return Fields(), 0
    fields = Fields()
    for name, value in pairs:
        fields.add(name, value)
    fields.is_mail_header = "title" in fields and ("status" in fields or pairs[0][1].strip().isdecimal())
    return (fields, header[-1][0] + 1) if fields.is_mail_header else (Fields(), 0)


def parse_leniently(text: str) -> Fields:
    """Parse text as YAML if it is valid, and otherwise as `key: value` lines, which covers simple TOML."""
    if (parsed := _parse_yaml(text)) is not None:
        return parsed
    fields = Fields()
    fields.is_well_formed = not any(line.strip() and line.lstrip()[0] != "#" for line in text.split("\n"))
    name = ""
    for line in text.split("\n"):
        if name and line.lstrip().startswith("- "):
            fields.add(name, _unquoted(line.lstrip()[2:]))
        elif pair := _KEY_VALUE_LINE.match(line):
            name = pair[1]
            is_series = _QUOTED_SERIES.fullmatch(pair[2].strip())  # Kiro writes "*.go" "*.rs".
            fields.add(name, *map(_unquoted, _QUOTED.findall(pair[2]) if is_series else [pair[2]]))
    return fields


@lru_cache(maxsize=1024)
def field_key(name: str) -> str:
    """Return the form in which field names are compared: lower case, with only letters and digits."""
    return _NOT_IN_KEY.sub("", name.lower())


def _read_block(lines: Sequence[str], closers: tuple[str, ...]) -> tuple[Sequence[str], int]:
    """Return the lines of a block and its length, given what follows its opening "---".

    The length includes the closing line, if there is one. It is 0 if the "---" was only a horizontal rule.
    """
    close = next((n for n, line in enumerate(lines) if line.rstrip() in closers), None)
    if close is not None and _holds_fields(lines[:close]):
        return lines[:close], close + 1
    run = next((n for n, line in enumerate(lines) if not _is_field(line)), len(lines))
    return (lines[:run], run) if run and _KEY.match(lines[0]) else ((), 0)


def _holds_fields(lines: Sequence[str]) -> bool:
    """Tell front matter from a document's first section that happens to lie between two horizontal rules."""
    written = [line for line in lines if line.strip()]
    if not any(_KEY.match(line.removeprefix("# ").lstrip()) for line in written):
        return not written
    paragraphs = [
        line for before, line in zip(["", *lines], lines, strict=False) if line.strip() and not before.strip()
    ]
    if any(not _is_field(line) and not line.startswith("#") for line in paragraphs):
        return False
    return not any(line.startswith("## ") for line in paragraphs[1:])


def _is_field(line: str) -> bool:
    return bool(line.strip()) and (line.startswith((" ", "\t", "- ")) or _KEY.match(line) is not None)


def _parse_yaml(text: str) -> Fields | None:
    """Parse a YAML mapping. Return None for anything else, and for text that is too large to parse safely."""
    if len(text) > _MAX_YAML_CHARACTERS or sum(map(text.count, ("[", "{", "- -", "? "))) > _MAX_YAML_BRACKETS:
        return None
    try:
        if "!" in text and any(map(_is_negated_glob, yaml.scan(text, _LOADER))):
            return None
        data = yaml.load(text, _LOADER)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    if not isinstance(data, dict):
        return None
    fields = Fields()
    for name, value in _flattened(data):
        fields.add(name, *map(_as_text, value if isinstance(value, list) else [value]))
    return fields


def _is_negated_glob(token: object) -> bool:
    """YAML takes an unquoted `!dist/**` for the name of a type, and drops it."""
    return isinstance(token, yaml.TagToken) and token.value[0] != "!!" and not token.value[1].isalnum()


def _as_text(value: object) -> str:
    """YAML takes `{ accepted }`, with a template's braces left on, for a mapping. Other mappings give ""."""
    if isinstance(value, dict) and list(value.values()) == [""]:
        return f"{{{next(iter(value))}}}"
    return value if isinstance(value, str) else ""


def _flattened(data: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Yield the top-level entries, and then those nested under a key such as `metadata`."""
    yield from data.items()
    for name, value in data.items():
        if isinstance(value, dict) and field_key(name) in _FLATTENED_KEYS:
            yield from ((inner, stored) for inner, stored in value.items() if inner not in data)


def _unquoted(value: str) -> str:
    value = value.strip()
    if value[:1] in ("'", '"') and "," not in value:
        return value[1:].partition(value[0])[0]
    value = value.partition(" #")[0].strip() if "  #" in value or " # " in value else value
    if value.startswith("[") and value.endswith("]") and "|" not in value:
        value = value[1:-1]
    return "" if value in ("|", ">", "|-", ">-") else value.strip("\"'")
