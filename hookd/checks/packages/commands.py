"""Finds the packages that a shell command installs, and the programs that it runs."""

import posixpath
import re
from collections.abc import Iterator

from hookd.checks.packages.dependency import Dependency, Ecosystem
from hookd.checks.shell import simple_commands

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
    "uv": "add|pip install|tool install|tool run",
    "poetry": "add",
    "pdm": "add",
    "rye": "add",
    "pixi": "add",
    "conda": "install|create",
    "mamba": "install|create",
    "micromamba": "install|create",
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
_RUNS_ONE_PACKAGE = re.compile(
    r"(?:npx|bunx|uvx|(?!conda|mamba|micromamba)\S+ (?:tool run|create|init|exec|dlx|run|x))\b"
)
# These run the command that follows them, after options and arguments of their own.
_WRAPPERS = frozenset(
    """
    sudo env time nice nohup timeout command exec docker docker-compose podman kubectl ssh python python3 py
    sh bash zsh corepack if then else do { run bundle poetry uv pipenv mise nvm npx
    conda mamba micromamba hatch
    """.split()  # noqa: SIM905
)
_ECOSYSTEMS: dict[Ecosystem, str] = {
    "python": "pip pipx pipenv uv uvx poetry pdm rye pixi conda mamba micromamba",
    "npm": "npm pnpm yarn bun deno npx bunx ng expo",
    "cargo": "cargo",
    "go": "go",
    "dotnet": "dotnet nuget",
}
# These options are followed by a value, which is no package. The first mean the same to every program.
_VALUE_OPTIONS = """
    --requirement --requirements --constraint --index-url --extra-index-url --index --target --prefix --cwd
    --dir --directory --project --filter --features --group --extra --extras --registry --version --python
    --name --namespace --channel --source --path --git --branch --tag --rev --set --values --framework
    --manifest-path --rename --working-dir
"""
_OWN_VALUE_OPTIONS = {
    "pip pipx pipenv": "-r -c -e -i -t -f -C --editable",
    "uv uvx": "-r -c -e -i -p -f --optional --package",
    "poetry pdm": "-G -E -C -P",
    "conda mamba micromamba pixi": "-n -c -p -f --file --clone",
    "npm": "-w --workspace",
    "pnpm": "-F -C",
    "cargo": "-F -p --package",
    "gem bundle dotnet nuget": "-v -g -f -s",
    "composer": "-d",
    "helm": "-n -f",
    "apt apt-get apk": "-t -o",
}
_ONLY_ASKING = frozenset(("--version", "--help", "view", "info", "show", "search"))
_PACKAGE = re.compile(r"(?:(?:npm|jsr):)?(@?[A-Za-z][\w.-]*(?:/[\w.-]+)*)(?:$|[@=<>~!^\[:; ])")
_FILE = re.compile(r"\.(?:txt|whl|gz|tgz|deb|rpm|toml|json|ya?ml)$|://")


def installed_by(command: str) -> list[Dependency]:
    """Return the packages that a shell command installs. Searching for a name installs nothing."""
    if not _MAY_INSTALL.search(command):
        return []
    wanted = (words for words in simple_commands(command) if {"--dry-run", "--help"}.isdisjoint(words))
    return list(dict.fromkeys(package for words in wanted for package in _packages_in(words)))


def programs_run_by(command: str) -> list[str]:
    """Return the programs that a shell command runs, except those that are only asked something."""
    programs = (
        next((posixpath.basename(word) for word in words if "=" not in word and word != "sudo"), "")
        for words in simple_commands(command)
        if not _ONLY_ASKING.intersection(words)
    )
    return list(dict.fromkeys(filter(None, programs)))


def _packages_in(words: list[str]) -> Iterator[Dependency]:
    is_wrapped = False
    for position, word in enumerate(words):
        program = re.sub(r"(?<=pip|hon)[\d.]+$", "", posixpath.basename(word))
        if program in _INSTALL and (packages := _packages_for(program, words[position + 1 :])):
            ecosystem = next((name for name, own in _ECOSYSTEMS.items() if program in own.split()), None)
            yield from (Dependency(name, ecosystem or "other") for name in packages)
            if program != "npx":
                return
        if is_wrapped and " " in word and words[position - 1].endswith("c"):  # As in sh -c "npm install x".
            yield from installed_by(word)
        is_wrapped = is_wrapped or program.lower() in _WRAPPERS
        if not is_wrapped and "=" not in word:
            return


def _packages_for(program: str, words: list[str]) -> list[str]:
    own = (options for programs, options in _OWN_VALUE_OPTIONS.items() if program in programs.split())
    takes_a_value = {*_VALUE_OPTIONS.split(), *next(own, "").split(), "--with"}
    pairs = list(zip(["", *words], words, strict=False))
    arguments = [word for before, word in pairs if word[:1] not in "-+" and before not in takes_a_value]
    packages = []
    if verb := _INSTALL[program].match(" ".join(arguments)):
        packages = arguments[len(verb[0].split()) :]
        if _RUNS_ONE_PACKAGE.match(f"{program} {verb[0]}"):
            packages = packages[:1]  # The rest are that program's own arguments.
    if program in ("uv", "uvx"):
        packages += [name for before, word in pairs if before == "--with" for name in word.split(",")]
        packages += [word.removeprefix("--with=") for word in words if word.startswith("--with=")]
    return [found[1] for word in packages if (found := _PACKAGE.match(word)) and not _FILE.search(word)]
