"""How one record names another: by link, file name, label or title.

The source files that a record speaks of.
"""

import posixpath
import re
from urllib.parse import unquote

from hookd.sources.discovery.conventions import is_markdown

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


MOST_MENTIONS = 200

_SUFFIXES = """
astro bash bat bazel bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cxx dart env erb erl ex
exs fs go gql gradle graphql groovy h hbs hcl hpp hs html ini ipynb j2 java jl js json jsonc jsx kt kts
less lock lua m mjs mk ml mod mts nix php pl plist prisma properties proto ps1 py pyi r rake rb rego rs
sass scala scss sh sol sql svelte swift tf tfvars tmpl toml tpl ts tsx txt vue xml xsd yaml yml zig zsh
"""
_SOURCE_SUFFIXES = frozenset(_SUFFIXES.split())
_BARE_NAMES = ("Dockerfile", "Makefile", "Gemfile", "Jenkinsfile", "Procfile", "Justfile", "CODEOWNERS")
_PRODUCT = re.compile(
    r"(?:node|next|nuxt|vue|react|express|three|d3|chart|nest|ember|angular|alpine)\.js|.\.."
)
_URL = re.compile(r"://[^\s)>\]]*")
_IN_A_REPOSITORY = re.compile(r"/(?:blob|tree)/[^/]+/([^#?]+)")
_PATH = re.compile(r"(?<![\w./@-])[\w@-]*+(?:[./][\w@-]*+)++")
_QUOTED_FOLDER = re.compile(r"`(?:\./)?(\.?[\w@-]{1,60}/(?:[\w@-]{1,60}/?){0,8}+)`", re.ASCII)
_LONGEST = 200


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


def find_mentions(text: str, source: str) -> tuple[str, ...]:
    """Paths from the project's root, bare file names, and folders, which end in "/"."""
    linked = [_linked(link[2], source) for link in LINK.finditer(text)]
    prose = _URL.sub(" ", LINK.sub(r" \1 ", text))
    likely = " ".join(word for word in dict.fromkeys(prose.split()) if "." in word[:-1] or "/" in word)
    written = [path.rstrip(".").removeprefix("./") for path in _PATH.findall(likely)]
    paths = [resolve_link(path, source) if path.startswith("../") else path for path in written]
    folders = [
        f"{folder.rstrip('/')}/"
        for folder in _QUOTED_FOLDER.findall(prose)
        if not folder.endswith(_BARE_NAMES)
    ]
    found = [
        *filter(_is_source, (*linked, *paths)),
        *folders,
        *(name for name in _BARE_NAMES if name in prose),
    ]
    return tuple(dict.fromkeys(found))[:MOST_MENTIONS]


def _linked(address: str, source: str) -> str:
    if ":" in address.partition("#")[0]:
        hosted = _IN_A_REPOSITORY.search(address)
        return hosted[1] if hosted else ""
    return resolve_link(address, source).partition("#")[0] + "/" * address.endswith("/")


def _is_source(path: str) -> bool:
    if len(path) > _LONGEST or path.startswith(("/", "../")) or "..." in path:
        return False
    if path.endswith("/"):
        return path.count("/") > 1 and path.isascii()
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    if name in _BARE_NAMES:
        return True
    is_named = bool(stem) or suffix == "env"
    return (
        is_named
        and suffix in _SOURCE_SUFFIXES
        and not _PRODUCT.fullmatch(path.lower())
        and path != "process.env"
    )
