"""Finds what a record points to.

A reference names another record, by link, file name, label or title. A mention names a source file or folder.
"""

import posixpath
import re
from urllib.parse import unquote

from hookd.sources.discovery.conventions import is_markup
from hookd.sources.markup.translation import LINK_NAME_SCHEME
from hookd.sources.parse.vocabulary import LETTER
from hookd.text.markdown import LINK

MAX_REFERENCES = 50
MAX_MENTIONS = 200

_LABEL_PREFIXES = "ADR|MADR|DR|RFC|RFD|KEP|DEC|DECISION|AD|D"
_LABEL = re.compile(
    rf"(?<!{LETTER})(?<!\d)({_LABEL_PREFIXES})[ _#:‑-]{{0,2}}(\d{{1,8}})(?!{LETTER}|[.-]?\d)", re.IGNORECASE
)
# "D1" and "D3" are also products, as in "D1-first storage". As a label, punctuation sets one apart.
_PRODUCT_NAME = re.compile(r"(?:D|AD|DR)[1-9](?:-| +)[^\W\d_]", re.IGNORECASE)
# This leaves the marks that belong to a title, as in "--quiet" and ".NET".
_AFTER_LABEL = re.compile(r"[\])】]?(?:[._-](?![.-])|\s*+(?:[:：|·–—、]|[.-]++(?=\s|$)))?\s*+(?:[-–—] )?")
# A project may have labels of its own, such as "ARCH-002" or "PEP 8". Other things look the same.
_OWN_LABEL = r"([A-Z]{2,12}(?:-[A-Z][A-Za-z]{1,20}){0,3})[ _#-]?(\d{1,8})(?![^\W_]|\.\d)"
_OWN_LABELS = re.compile(rf"{_OWN_LABEL}(?:(?:,? (?:and|&) |, ?){_OWN_LABEL})*+(?! [a-z])")
_LEADING_NUMBER = re.compile(r"\d{1,5}(?=$|[-_.:) ])(?!-\d\d-)")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#]{1,200})[^\[\]]{0,200}\]\]")
REFERENCE = re.compile(
    rf"{LINK.pattern}|(?P<memory>memory:[\w-]+)|(?P<address>https?://[^\s<>()]+)"
    r"|(?<![\w%./-])(?P<file>[\w%./-]{1,300}\.(?:md|markdown|mdx|rst|adoc|asciidoc)\b(?:#[\w-]+)?)"
    rf"|(?P<label>{_LABEL.pattern})",
    re.IGNORECASE,
)
# "Replaces 3 scripts" counts things, and "Supersedes 0003 entirely" names a record.
_NUMBERS = re.compile(
    r"(?:#?0\d{1,7}+|#?\d{1,8}+(?! (?!(?:and|und|et|y|en?) )[a-z]))"
    r"(?:(?:\s?,\s?|\s(?:and|&|und|et|y|en?|и)\s)#?\d{1,8})*+(?![\w-])"
)
_NO_REFERENCE = re.compile(
    r"(?:n/?a|none|nil|null|no|not|nothing|tb[dc]|false|adr.?(?:x+|n+))\b|[{<](?!http)|[\W_]*$|\d{4}-\d\d-\d\d\W*$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.;]\s|[。；]|\s(?:see|because|which|but|since)\s|\(see\s", re.IGNORECASE)

_SOURCE_SUFFIX_LIST = """
astro bash bat bazel bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cxx dart env erb erl ex
exs fs go gql gradle graphql groovy h hbs hcl hpp hs html ini ipynb j2 java jl js json jsonc jsx kt kts
less lock lua m mjs mk ml mod mts nix php pl plist prisma properties proto ps1 py pyi r rake rb rego rs
sass scala scss sh sol sql svelte swift tf tfvars tmpl toml tpl ts tsx txt vue xml xsd yaml yml zig zsh
"""
_SOURCE_SUFFIXES = frozenset(_SOURCE_SUFFIX_LIST.split())
_NAMES_WITHOUT_SUFFIX = (
    "Dockerfile",
    "Makefile",
    "Gemfile",
    "Jenkinsfile",
    "Procfile",
    "Justfile",
    "CODEOWNERS",
)
# These look like file names but are not, as in "Node.js" or an abbreviation such as "a.m".
_NOT_A_FILE = re.compile(
    r"(?:node|next|nuxt|vue|react|express|three|d3|chart|nest|ember|angular|alpine)\.js|.\.."
)
_URL = re.compile(r"://[^\s)>\]]*")
_HOSTED_PATH = re.compile(r"/(?:blob|tree)/[^/]+/([^#?]+)")
_PATH = re.compile(r"(?<![\w./@-])[\w@-]*+(?:[./][\w@-]*+)++")
_QUOTED_FOLDER = re.compile(r"`(?:\./)?(\.?[\w@-]{1,60}/(?:[\w@-]{1,60}/?){0,8}+)`", re.ASCII)
_LONGEST_PATH = 200


def leading_label(text: str) -> tuple[str, str]:
    """Split a heading or file name into its leading label and the rest.

    "adr-007: Use cents" gives ("ADR-7", "Use cents"). The label is "" if there is none.
    """
    opened = text.lstrip("[(【")
    match = _LABEL.match(opened)
    if not match or _PRODUCT_NAME.match(opened):
        return "", text
    return f"{match[1].upper()}-{int(match[2])}", _AFTER_LABEL.sub("", opened[match.end() :], count=1)


def possible_label(text: str) -> tuple[str, str]:
    """Like `leading_label`, for any prefix in capitals. "ARCH-002" is a label, but "UTF-8" fits too."""
    opened = text.lstrip("[(【")
    if not (match := re.match(_OWN_LABEL, opened)):
        return "", text
    return f"{match[1].upper()}-{int(match[2])}", _AFTER_LABEL.sub("", opened[match.end() :], count=1)


def number_of(name: str) -> int | None:
    """Return the record number in a reference, a title or a file's name, if it starts with one."""
    name = posixpath.basename(name) if is_markup(name.partition("#")[0]) else name
    number = _LEADING_NUMBER.match(leading_label(name)[0].rpartition("-")[2] or name)
    return int(number[0]) if number else None


def parse_references(text: str, source: str) -> list[str]:
    """Return the references in the text that follows a word such as "supersedes".

    Links become paths from the project's root. Text with no link, label or number is returned whole, as a
    possible title. Text such as "N/A" gives nothing.
    """
    text = _WIKI_LINK.sub(lambda link: f"[](<{link[1].removesuffix('.md')}.md>)", text).strip(" \t*_`:：")
    if _NO_REFERENCE.match(text.lstrip("([")):
        return []
    found: list[str] = []
    position = 0
    for match in REFERENCE.finditer(text):
        if found and _CLAUSE_END.search(text, position, match.start()):
            break
        found.append(_reference(match, source))
        position = match.end()
    if not found and (numbers := _NUMBERS.match(text.lstrip("["))):
        found = re.findall(r"\d+", numbers[0])
    elif not found and (labels := _OWN_LABELS.match(text.lstrip("[{"))):
        found = [label[0] for label in re.finditer(_OWN_LABEL, labels[0])]
    return list(dict.fromkeys(filter(None, found or [text.strip("[]\"'.")[:200]])))[:MAX_REFERENCES]


def names_a_record(reference: str) -> bool:
    """Tell whether a reference is a file, a label or a number, and not prose or an outside address."""
    is_file = is_markup(reference.partition("#")[0]) or reference.startswith(LINK_NAME_SCHEME)
    return "://" not in reference and (is_file or reference.isdecimal() or bool(leading_label(reference)[0]))


def find_mentions(text: str, source: str) -> tuple[str, ...]:
    """Return the source files and folders that a text mentions.

    Each is a path from the project's root or a bare file name. A folder ends in "/".
    """
    linked = [_linked_path(link[2], source) for link in LINK.finditer(text)]
    prose = _URL.sub(" ", LINK.sub(r" \1 ", text))
    likely = " ".join(word for word in dict.fromkeys(prose.split()) if "." in word[:-1] or "/" in word)
    written = [path.rstrip(".").removeprefix("./") for path in _PATH.findall(likely)]
    paths = [_resolve_link(path, source) if path.startswith("../") else path for path in written]
    folders = [
        f"{folder.rstrip('/')}/"
        for folder in _QUOTED_FOLDER.findall(prose)
        if not folder.endswith(_NAMES_WITHOUT_SUFFIX)
    ]
    found = [
        *filter(_is_source, (*linked, *paths)),
        *folders,
        *(name for name in _NAMES_WITHOUT_SUFFIX if name in prose),
    ]
    return tuple(dict.fromkeys(found))[:MAX_MENTIONS]


def _reference(match: re.Match[str], source: str) -> str:
    if match["label"]:
        return leading_label(match["label"])[0]
    if match["memory"]:
        return match["memory"]
    address = match["address"] or match["file"] or match[2]
    if address.startswith(LINK_NAME_SCHEME):
        return unquote(address)
    if "://" not in address:
        return (
            _resolve_link(address, source) if address.strip("#") else leading_label(match[1])[0] or match[1]
        )
    if is_markup(address.partition("#")[0]):
        return address
    return leading_label(match[1] or "")[0] or address


def _resolve_link(address: str, source: str) -> str:
    """Return a link's target as a path from the project's root, with its anchor."""
    path, mark, anchor = unquote(address.strip("<>")).partition("#")
    if path:
        base = "" if path.startswith("/") else posixpath.dirname(source)
        path = posixpath.normpath(posixpath.join(base, path.lstrip("/")))
    return (path or source) + mark + anchor


def _linked_path(address: str, source: str) -> str:
    """Return the path that a link leads to. A URL has one only if it points into a hosted repository."""
    if ":" in address.partition("#")[0]:
        hosted = _HOSTED_PATH.search(address)
        return hosted[1] if hosted else ""
    path = _resolve_link(address, source).partition("#")[0]
    return f"{path}/" if address.endswith("/") else path


def _is_source(path: str) -> bool:
    if len(path) > _LONGEST_PATH or path.startswith(("/", "../")) or "..." in path:
        return False
    if path.endswith("/"):
        return path.count("/") > 1 and path.isascii()
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    if name in _NAMES_WITHOUT_SUFFIX:
        return True
    is_named = bool(stem) or suffix == "env"
    return (
        is_named
        and suffix in _SOURCE_SUFFIXES
        and not _NOT_A_FILE.fullmatch(path.lower())
        and path != "process.env"
    )
