"""The source files that a record speaks of."""

import re

from hookd.sources.references import LINK, resolve_link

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
