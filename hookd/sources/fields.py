"""Named values, from front matter or from the lines under a title."""

import re
from collections.abc import Iterator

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
