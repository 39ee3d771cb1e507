"""Named values, from front matter or from the lines under a title.

Front matter as people save it: after a comment, doubled, unclosed or not YAML at all.
"""

import re
from collections.abc import Iterator, Sequence

import yaml

# libyaml recurses in C, so only text of a modest size and depth is given to it.
_MOST_YAML_CHARACTERS = 20_000
_MOST_YAML_BRACKETS = 200
_MOST_VALUES = 200
_NESTED = ("metadata", "causallinks", "memory", "continuity", "extra")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value stays text: no dates, no "no" as False
_NOT_IN_KEY = re.compile(r"[\W_]+")
_PAIR = re.compile(r"\s*+([A-Za-z_][\w -]{0,40})[:=](.*)")
_ITEM = re.compile(r"(?:[^,{]|\{[^{}]{0,200}\}|\{)+")
_NULLS = ("", "null", "~")


_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}
_MOST_BLOCKS = 3
_MOST_LINES = 500
_KEY = re.compile(r"[\"']?[A-Za-z_][\w.-]{0,40}(?: \w{1,20}){0,2}[\"']? ?[:=](?!//)")


class Fields:
    """Names match in any letter case and with any separator. One name can hold several values."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}
        self.is_sound = True  # false if it took guesswork to read them

    def __contains__(self, name: str) -> bool:
        return field_key(name) in self._values

    def add(self, name: str, *values: str) -> None:
        held = self._values.setdefault(field_key(name), [])
        held += [value.strip() for value in values if value.strip() not in _NULLS][: _MOST_VALUES - len(held)]

    def update(self, other: "Fields") -> None:
        self.is_sound &= other.is_sound
        for name, values in other._values.items():
            self.add(name, *values)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self._values.get(field_key(name), ())]

    def first(self, *names: str) -> str:
        return next(iter(self.values(*names)), "")

    def items(self, *names: str) -> tuple[str, ...]:
        """A list, whether written as one or with commas. A comma inside a glob's braces does not part it."""
        parts = (part.strip(" \"'`") for value in self.values(*names) for part in _ITEM.findall(value))
        return tuple(dict.fromkeys(filter(None, parts)))[:_MOST_VALUES]


def field_key(name: str) -> str:
    return _NOT_IN_KEY.sub("", name.lower())


def parse_yaml(text: str) -> Fields | None:
    """None if it is not a YAML mapping."""
    if (
        len(text) > _MOST_YAML_CHARACTERS
        or sum(map(text.count, ("[", "{", "- -", "? "))) > _MOST_YAML_BRACKETS
    ):
        return None
    try:
        data = yaml.load(text, _LOADER)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    if not isinstance(data, dict):
        return None
    fields = Fields()
    for name, value in _flattened(data):
        fields.add(
            name, *(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
        )
    return fields


def parse_leniently(text: str) -> Fields:
    """YAML if it is valid, else `key: value` lines, which also covers simple TOML."""
    if (parsed := parse_yaml(text)) is not None:
        return parsed
    fields = Fields()
    fields.is_sound = not any(line.strip() and line.lstrip()[0] != "#" for line in text.split("\n"))
    name = ""
    for line in text.split("\n"):
        if name and line.lstrip().startswith("- "):
            fields.add(name, _unquoted(line.lstrip()[2:]))
        elif pair := _PAIR.match(line):
            name = pair[1]
            fields.add(name, _unquoted(pair[2]))
    return fields


def _flattened(data: dict[str, object]) -> Iterator[tuple[str, object]]:
    yield from data.items()
    for name, value in data.items():
        if isinstance(value, dict) and field_key(name) in _NESTED:
            yield from ((inner, held) for inner, held in value.items() if inner not in data)


def _unquoted(value: str) -> str:
    value = value.strip()
    if value[:1] in ("'", '"') and "," not in value:
        return value[1:].partition(value[0])[0]
    value = value.partition(" #")[0].strip() if "  #" in value else value
    if value.startswith("[") and value.endswith("]") and "|" not in value:
        value = value[1:-1]
    return "" if value in ("|", ">", "|-", ">-") else value.strip("\"'")


def front_matter(lines: Sequence[str]) -> tuple[Fields, int]:
    """The fields, and how many lines they take."""
    fields = Fields()
    position = 0
    for _ in range(_MOST_BLOCKS):
        start = next((n for n in range(position, len(lines)) if lines[n].strip()), len(lines))
        if start == len(lines) or lines[start].strip() not in _CLOSERS:
            break
        body, length = _block(lines[start + 1 : start + _MOST_LINES], _CLOSERS[lines[start].strip()])
        if not length:
            break
        fields.update(parse_leniently("\n".join(body)))
        fields.is_sound &= position == 0 and length > len(body)  # neither doubled nor left open
        position = start + 1 + length
    return fields, position


def _block(lines: Sequence[str], closers: tuple[str, ...]) -> tuple[Sequence[str], int]:
    """What follows an opening line, and its length with the closing one. Nothing after a mere rule."""
    close = next((n for n, line in enumerate(lines) if line.rstrip() in closers), None)
    if close is not None and _holds_fields(lines[:close]):
        return lines[:close], close + 1
    run = next((n for n, line in enumerate(lines) if not _is_field(line)), len(lines))
    return (lines[:run], run) if run and _KEY.match(lines[0]) else ((), 0)


def _holds_fields(lines: Sequence[str]) -> bool:
    """As opposed to a document's first section, lying between two rules."""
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
