"""Finds the packages and tools that a change brings in: by an install command, a manifest or an import."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from hookd.checks.change import LONGEST_LINE, Line
from hookd.checks.names import words_of

MAX_DEPENDENCIES = 200
_LONGEST_COMMAND = 20_000


class Dependency(NamedTuple):
    name: str  # As it is written, without a version: `@prisma/client`, `github.com/stretchr/testify`.
    line: int = 0
    is_import: bool = False  # An import may name the project's own module, so it is weaker evidence.


# Commands

# For each package manager, the words that come between its name and the packages.
_INSTALLERS = {
    "npm": "install|i|add|create|init|exec",
    "pnpm": "install|i|add|create|dlx",
    "yarn": "add|global add|workspace \\S+ add|create|dlx",
    "bun": "install|i|add|create|x",
    "deno": "add|install",
    "npx": "",
    "bunx": "",
    "uvx": "",
    "pip": "install",
    "pipx": "install|run",
    "pipenv": "install",
    "uv": "add|pip install|tool install",
    "poetry": "add",
    "pdm": "add",
    "rye": "add",
    "pixi": "add",
    "conda": "install",
    "mamba": "install",
    "micromamba": "install",
    "cargo": "add|install",
    "go": "get|install",
    "gem": "install",
    "bundle": "add",
    "composer": "require|global require",
    "dotnet": "add (?:\\S+ )?package|package add|tool install",
    "nuget": "install",
    "dart": "pub add",
    "flutter": "pub add",
    "ng": "add",
    "expo": "install",
    "brew": "install",
    "apt": "install",
    "apt-get": "install",
    "apk": "add",
    "dnf": "install",
    "yum": "install",
    "helm": "install \\S+|upgrade \\S+",
    "vcpkg": "install",
}
_INSTALL = {name: re.compile(f"(?:{verbs}) " if verbs else "") for name, verbs in _INSTALLERS.items()}
_MAY_INSTALL = re.compile(
    r"\b(?:install|i|add|get|require|create|init|exec|dlx|upgrade|run|x|npx|bunx|uvx)\b"
)
_RUNS_ONE_PACKAGE = re.compile(r"(?:npx|bunx|uvx|\S+ (?:create|init|exec|dlx|run|x))\b")
# These run the command that follows them, after options and arguments of their own.
_WRAPPERS = frozenset(
    """
    sudo env time nice nohup timeout command exec docker docker-compose podman kubectl ssh python python3 py
    sh bash zsh corepack then do run bundle poetry uv pipenv mise nvm npx
    """.split()  # noqa: SIM905
)
_OPTIONS_WITH_A_VALUE = frozenset(
    """
    -r --requirement -c --constraint -e --editable -i --index-url --extra-index-url --index -t --target
    --prefix -C --cwd --dir --directory --project --filter -F --features --workspace -w --group -G --extra
    --optional --registry --version -v --python --package -p -n --name --namespace --channel --source --path
    --git --branch --tag --rev --set -f --values --framework --manifest-path
    """.split()  # noqa: SIM905
)
_FLAGS_OF = {
    "pnpm": {"-w", "-r"},
    "npm": {"-f"},
    "pip": {"-v"},
    "go": {"-v", "-t"},
    "npx": {"-p", "--package"},
}
_ONLY_ASKING = frozenset(("--version", "--help", "view", "info", "show", "search"))
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1(.*?\n)(?:.*?\n)??\s*\2$", re.DOTALL | re.MULTILINE)
_PACKAGE = re.compile(r"(?:(?:npm|jsr):)?(@?[A-Za-z][\w.-]*(?:/[\w.-]+)*)(?:$|[@=<>~!^\[:; ])")
_FILE = re.compile(r"\.(?:txt|whl|gz|tgz|deb|rpm|toml|json|ya?ml)$|://")


def installed_by(command: str) -> list[Dependency]:
    """Return the packages that a shell command installs. Searching for a name installs nothing."""
    if not _MAY_INSTALL.search(command, 0, _LONGEST_COMMAND):
        return []
    names = (name for words in _simple_commands(command) for name in _packages_in(words))
    return [Dependency(name) for name in dict.fromkeys(names)][:MAX_DEPENDENCIES]


def programs_run_by(command: str) -> list[str]:
    """Return the programs that a shell command runs, except those that are only asked something."""
    programs = (
        next((posixpath.basename(word) for word in words if "=" not in word and word != "sudo"), "")
        for words in _simple_commands(command)
        if not _ONLY_ASKING.intersection(words)
    )
    return list(dict.fromkeys(filter(None, programs)))[:MAX_DEPENDENCIES]


def _simple_commands(command: str) -> Iterator[list[str]]:
    """Yield the words of each command between operators such as `&&`, without its redirections."""
    if "<<" in (command := command[:_LONGEST_COMMAND]):
        command = _HERE_DOCUMENT.sub(r"\3", command)
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    is_ignored = False
    try:
        for word in lexer:
            if not word.strip("();|&\n"):
                yield words
                words, is_ignored = [], False
            elif word.startswith(("#", "<", ">", "&>")):
                is_ignored = True
            elif not is_ignored:
                words.append(word)
    except ValueError:  # A quotation is not closed, so the shell would not run the rest either.
        return
    yield words


def _packages_in(words: list[str]) -> Iterator[str]:
    is_wrapped = False
    for position, word in enumerate(words):
        program = re.sub(r"(?<=pip|hon)[\d.]+$", "", posixpath.basename(word))
        if program in _INSTALL and (packages := _packages_for(program, words[position + 1 :])):
            yield from packages
            if program != "npx":
                return
        if is_wrapped and " " in word and words[position - 1].endswith("c"):  # As in sh -c "npm install x".
            yield from (dependency.name for dependency in installed_by(word))
        is_wrapped = is_wrapped or program.lower() in _WRAPPERS
        if not is_wrapped and "=" not in word:
            return


def _packages_for(program: str, words: list[str]) -> list[str]:
    takes_a_value = _OPTIONS_WITH_A_VALUE - _FLAGS_OF.get(program, set())
    arguments = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and before not in takes_a_value
    ]
    if not (verb := _INSTALL[program].match(" ".join(arguments))):
        return []
    packages = arguments[len(verb[0].split()) :]
    if _RUNS_ONE_PACKAGE.match(f"{program} {verb[0]}"):
        packages = packages[:1]  # The rest are that program's own arguments.
    return [found[1] for word in packages if (found := _PACKAGE.match(word)) and not _FILE.search(word)]


# Manifests and imports

_REQUIREMENT = r"([A-Za-z][\w.-]*)\s*(?:\[[\w, -]*\])?\s*(?:[=<>~!]=?\s*\d|@ |;|"
_TOML_VERSION = r"""^\s*"?([A-Za-z][\w-]*)"?(?:\.workspace\s*=|\s*=\s*(?:["'][\^~<>=*\d]|\{))"""
_COORDINATES = r"""["']([\w.-]+\.[\w-]+:[\w.-]+)[:"']"""
# A pattern for the file's name, and one whose group is a dependency on one of its lines.
_DECLARATIONS = (
    (
        r"package\.json|composer\.json|deno\.json",
        r'"(@?[\w./-]+)"\s*:\s*"(?:[\^~<>=*\d]|latest|npm:|catalog:)',
    ),
    (r".*(?:requirements|constraints).*\.(?:txt|in)", rf"^\s*{_REQUIREMENT}#|$)"),
    (r"pyproject\.toml|setup\.py", rf"""(?:^\s*|[\[,]\s*)["']{_REQUIREMENT}["']\s*(?:[,\]]|$))"""),
    (r"pyproject\.toml|pipfile|cargo\.toml", _TOML_VERSION),
    (r"cargo\.toml", r"dependencies\.([\w-]+)\]"),
    (r"environment\.ya?ml|setup\.cfg", rf"^\s+(?:- )?{_REQUIREMENT}$)"),
    (r"go\.mod", r"^\s*(?:require\s+)?([\w.-]+\.\w+/\S+) v\d(?!.*// indirect)"),
    (r"gemfile|podfile|.*\.gemspec", r"""(?:^\s*(?:gem|pod)|_dependency)[ (]+["']([\w-]+)"""),
    (r"pom\.xml", r"<(?:groupId|artifactId)>([\w.-]+)<"),
    (r".*\.gradle(?:\.kts)?|.*\.versions\.toml", _COORDINATES),
    (r".*\.gradle(?:\.kts)?", r"""^\s*id[ (]+["']([\w.-]+)"""),
    (r".*\.sbt", r'%%?\s*"([A-Za-z][\w.-]+)"'),
    (r".*\.(?:csproj|fsproj|props)", r'<Package(?:Reference|Version)\s+Include="([\w.-]+)"'),
    (r"mix\.exs", r'\{:(\w+),\s*"'),
    (r"pubspec\.yaml", r"^  (\w+):\s*[\^\d]"),
    (r"package\.swift", r'\.package\(.*url:\s*"https://([\w./-]+?)(?:\.git)?"'),
    (r".*\.ya?ml", r"""^[\s-]*(?:image|uses|chart|repo):\s*["']?(?:https://)?([a-z][\w./-]+)"""),
    (r".*dockerfile.*|containerfile", r"^FROM\s+(?:--\S+\s+)?([a-z][\w./-]+)"),
    (r".*\.tf", r'^\s*(?:provider|backend|chart\s*=|source\s*=)\s*"([a-z][\w./-]+)"'),
    (r".*\.tf", r'^\s*(cloud \{|backend "remote")'),
)
_UNNAMED = dict.fromkeys(("cloud {", 'backend "remote"'), "terraform-cloud")  # These do not name the product.
_IMPORTS = (
    (r".*\.(?:py|pyi|ipynb)", r"^\s*(?:from\s+(\w[\w.]*)\s+import\b|import\s+(\w[\w.]*))"),
    (
        r".*\.(?:[cm]?[jt]sx?|vue|svelte|astro)",
        r"""(?:\bfrom|^\s*import|\b(?:require|import)\()\s*["'](@?\w[\w.-]*(?:/[\w.-]+)?)["'/]""",
    ),
    (r".*\.go", r'^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w-]+\.[\w./-]+/[\w./-]+)"$'),
    (r".*\.(?:java|kt|scala|groovy|swift)", r"^\s*import\s+(?:static\s+)?([A-Za-z]\w*(?:\.[a-z]\w*)*)"),
    (r".*\.rs", r"^\s*(?:pub\s+)?(?:use|extern crate)\s+(?!crate|self|super|std)(\w+)"),
    (r".*\.(?:rb|rake)", r"""^\s*require\s+["']([\w-]+)"""),
    (r".*\.(?:cs|php)", r"^\s*(?:using|use)\s+([A-Z][\w.]*)[;\\]"),
    (r".*\.dart", r"package:(\w+)/"),
)
_SCRIPT = re.compile(r".*(?:\.sh|\.ya?ml|dockerfile.*|makefile|justfile)")
_SCRIPT_LINE_START = re.compile(r"^[\s@-]*(?:run:|RUN)?")
# These are keys of a manifest that look like a package with a version.
_NOT_PACKAGES = frozenset(
    """
    version name node npm php python requires-python edition rust-version resolver line-length
    python_version python_full_version minversion port readme license
    """.split()  # noqa: SIM905
)


def added_by(path: str, added: list[Line], removed: list[str]) -> list[Dependency]:
    """Return the dependencies that a change adds. A new version of one that was there is not an addition."""
    found: dict[str, Dependency] = {}
    for name, position, is_import in _dependencies_in(path, [line.text for line in added]):
        found.setdefault(name, Dependency(name, added[position].number, is_import))
    before = {name for name, _, _ in _dependencies_in(path, removed)}
    return [each for name, each in found.items() if name not in before][:MAX_DEPENDENCIES]


def used_in(path: str, text: str) -> set[Dependency]:
    """Return all that a file imports or declares."""
    lines = [line[:LONGEST_LINE] for line in text.split("\n")]
    return {Dependency(name, 0, is_import) for name, _, is_import in _dependencies_in(path, lines)}


def _dependencies_in(path: str, lines: list[str]) -> Iterator[tuple[str, int, bool]]:
    """Yield each dependency's name, the position of its line, and whether it is an import."""
    *_, folder, file = ["", *path.lower().split("/")]
    file = f"requirements-{file}" if folder == "requirements" else file
    for table in (_DECLARATIONS, _IMPORTS):
        for pattern in (re.compile(line) for files, line in table if re.fullmatch(files, file)):
            for position, line in enumerate(lines):
                for found in () if is_comment(line) else pattern.finditer(line):
                    if (name := found[found.lastindex or 0]) not in _NOT_PACKAGES:
                        yield _UNNAMED.get(name, name), position, table is _IMPORTS
    if _SCRIPT.fullmatch(file):
        for position, line in enumerate(lines):
            command = _SCRIPT_LINE_START.sub("", line).rstrip("\\")
            yield from ((each.name, position, False) for each in installed_by(command))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//", "/*", "*", "<!--", "-- ", '"""'))


# Names

_HOSTS = frozenset("github gitlab com org io net dev in gopkg golang docker ghcr quay www".split())  # noqa: SIM905
# These say what sort of package it is, or for which language, and never which one.
_GENERIC_WORDS = _HOSTS | frozenset(
    """
    js ts node py python go rs rb ruby java jvm php net lib core cli api client clients sdk server common base
    dev test testing types plugin plugins runtime utils tools binary bin starter spring boot apache setup
    action actions library x pkg cmd internal driver adapter rails django flask react vue nestjs angular
    eslint pytest
    """.split()  # noqa: SIM905
)


def is_generic(word: str) -> bool:
    """Tell whether a word is in the names of many packages, as "react" is."""
    return word.lower() in _GENERIC_WORDS


def spellings(name: str) -> list[str]:
    """Return what a person might call a package, from the fullest name to the shortest.

    `github.com/stretchr/testify` may be called "testify", and `@playwright/test` may be called "playwright".
    """
    name = re.sub(r"[/.]v\d+$", "", name.removeprefix("@types/"))
    parts = [words_of(part) for part in re.split(r"[/:.]", name) if part not in _HOSTS]
    specific = [[word for word in part if word not in _GENERIC_WORDS] for part in reversed(parts)]
    whole = [word for part in parts for word in part]
    unsuffixed = [[re.sub(r"(?<=...)(?:js|rs|\d+)$", "", "".join(part))] for part in specific]
    found = [whole, *(part for part, kept in zip(reversed(parts), specific, strict=True) if kept), *specific]
    return [each for each in dict.fromkeys(" ".join(words) for words in found + unsuffixed) if len(each) > 1]
