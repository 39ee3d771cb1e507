"""How one record names another: by link, file name, label or title."""

import posixpath
import re
from urllib.parse import unquote

from hookd.sources.places import is_markdown

MOST_REFERENCES = 50

LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\(\s?(<[^<>\n]{1,500}>|[^\s()]{0,500})[^()\n]{0,200}\)")
_PREFIXES = "ADR|MADR|DR|RFC|RFD|KEP|DEC|DECISION|AD|D"
_LABEL = re.compile(rf"(?<![^\W_])({_PREFIXES})[ _#:-]{{0,2}}(\d{{1,8}})(?![^\W_]|[.-]\d)", re.IGNORECASE)
_TARGET = re.compile(
    rf"{LINK.pattern}|(?P<memory>memory:[\w-]+)|(?P<address>https?://[^\s<>()]+)"
    r"|(?<![\w./-])(?P<file>[\w./-]{1,300}\.(?:md|markdown|mdx)\b(?:#[\w-]+)?)"
    rf"|(?P<label>{_LABEL.pattern})",
    re.IGNORECASE,
)
# "Replaces 3 scripts" counts things, and "Supersedes 0003 entirely" names a record.
_NUMBERS = re.compile(
    r"(?:#?0\d{1,7}+|#?\d{1,8}+(?! (?!and)[a-z]))(?:(?:\s?,\s?|\s(?:and|&)\s)#?\d{1,8})*+(?![\w-])"
)
_NOTHING = re.compile(
    r"(?:n/?a|none|nil|null|no|not|nothing|tb[dc]|false|adr.?(?:x+|n+))\b|[{<](?!http)|[\W_]*$|\d{4}-\d\d-\d\d\W*$",
    re.IGNORECASE,
)
_NEXT_THOUGHT = re.compile(r"[.;]\s|\s(?:see|because|which|but|since)\s|\(see\s", re.IGNORECASE)


def leading_label(text: str) -> tuple[str, str]:
    """The label that a heading or file name starts with, such as "ADR-7", and what follows it."""
    match = _LABEL.match(text.lstrip("[("))
    if not match:
        return "", text
    return _spell(match), text.lstrip("[(")[match.end() :].lstrip(" ])._:-–—|")


def targets(text: str, source: str) -> list[str]:
    """What the text after "supersedes" names. Links become paths from the project's root."""
    text = text.strip(" \t*_`:")
    if _NOTHING.match(text.lstrip("([")):
        return []
    found: list[str] = []
    position = 0
    for match in _TARGET.finditer(text):
        if found and _NEXT_THOUGHT.search(text, position, match.start()):
            break
        found.append(_target(match, source))
        position = match.end()
    if not found and (numbers := _NUMBERS.match(text.lstrip("["))):
        found = re.findall(r"\d+", numbers[0])
    return list(dict.fromkeys(filter(None, found or [text.strip("[]\"'.")[:200]])))[:MOST_REFERENCES]


def names_a_record(reference: str) -> bool:
    """By file, label or number, as opposed to prose or an outside address."""
    is_file = is_markdown(reference.partition("#")[0])
    return "://" not in reference and (is_file or reference.isdecimal() or bool(leading_label(reference)[0]))


def resolve_link(address: str, source: str) -> str:
    """A link's target from the project's root, with its anchor."""
    path, mark, anchor = unquote(address.strip("<>")).partition("#")
    if path:
        base = "" if path.startswith("/") else posixpath.dirname(source)
        path = posixpath.normpath(posixpath.join(base, path.lstrip("/")))
    return (path or source) + mark + anchor


def _target(match: re.Match[str], source: str) -> str:
    if match["label"]:
        return leading_label(match["label"])[0]
    if match["memory"]:
        return match["memory"]
    address = match["address"] or match["file"] or match[2]
    if "://" not in address:
        return resolve_link(address, source) if address.strip("#") else leading_label(match[1])[0] or match[1]
    if is_markdown(address.partition("#")[0]):
        return address
    return leading_label(match[1] or "")[0] or address


def _spell(match: re.Match[str]) -> str:
    return f"{match[1].upper()}-{int(match[2])}"
