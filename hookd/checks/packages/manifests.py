"""Reads the names of the dependencies in a whole manifest, with the parser for its format.

A manifest that is itself a program, such as a Gemfile, has no parser short of running it. It is searched for
the statements that declare a dependency. Parsers are imported late, since most changes touch no manifest.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from hookd.checks.comments import bare_code
from hookd.checks.packages.dependency import Dependency, Ecosystem

_MOST_CHARACTERS = 2_000_000

Parser = Callable[[str], Iterable[str]]


def is_manifest(path: str) -> bool:
    return _format_of(path) is not None


def declared_in(path: str, text: str) -> set[Dependency] | None:
    """Return all that a manifest declares, or None if it is no manifest or does not parse."""
    if (found := _format_of(path)) is None or len(text) > _MOST_CHARACTERS:
        return None
    ecosystem, parse = found
    try:
        names = parse(text.removeprefix("\ufeff")) if text.strip() else ()
        return {Dependency(name, ecosystem) for name in names if isinstance(name, str) and name}
    except Exception:  # Each parser has errors of its own, and a value may have any shape.
        return None


def ecosystem_of(path: str) -> Ecosystem:
    return found[0] if (found := _format_of(path)) else "other"


def _format_of(path: str) -> tuple[Ecosystem, Parser] | None:
    *folders, file = path.lower().split("/")
    if "requirements" in folders[-2:] and file.endswith((".txt", ".in")):
        file = f"requirements-{file}"
    return next(((kind, parse) for name, kind, parse in _FORMATS if re.fullmatch(name, file)), None)


def _at(data: Any, *paths: str) -> Iterator[Any]:
    """Yield the values at dotted paths in nested tables. `*` stands for every key."""
    for path in paths:
        found = [data]
        for key in path.split("."):
            tables = [each for each in found if isinstance(each, dict)]
            found = [value for table in tables for name, value in table.items() if key in ("*", name)]
        yield from filter(None, found)


def _yaml(text: str) -> Any:
    import yaml

    return yaml.safe_load(text)


# Python


def _requirements(lines: Iterable[Any]) -> Iterator[str]:
    from packaging.requirements import InvalidRequirement, Requirement

    for line in filter(lambda each: isinstance(each, str), lines):
        with suppress(InvalidRequirement):
            egg = re.search(r"#egg=([\w.-]+)", line)
            yield egg[1] if egg else Requirement(re.split(r"(?:^|\s)(?:#|--)", line)[0].strip(" \\")).name


def _requirements_file(text: str) -> Iterator[str]:
    """In a compiled file, leave out a pin that is there only `# via` other pins."""
    pinned = set(_requirements(text.splitlines()))
    for entry in re.split(r"\n(?=[^\s#])", text):
        via = re.sub(r"-c \S+", "", entry.partition("# via")[2])  # A constraint asks for nothing.
        parents = set(re.findall(r"[^\s#,]+", via.partition("\n\n")[0]))
        if not (parents and parents <= pinned):
            yield from _requirements(entry.splitlines())


def _pyproject(text: str) -> Iterator[str]:
    data = tomllib.loads(text)
    lists = (
        *("project.dependencies", "project.optional-dependencies.*", "dependency-groups.*"),
        *("build-system.requires", "tool.uv.dev-dependencies", "tool.pdm.dev-dependencies.*"),
        *("tool.hatch.envs.*.dependencies", "tool.hatch.envs.*.extra-dependencies"),
    )
    tables = (
        *("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies"),
        *("tool.pixi.dependencies", "tool.pixi.pypi-dependencies"),
    )
    yield from _requirements(line for lines in _at(data, *lists) for line in lines)
    yield from (name for table in _at(data, *tables) for name in table if name != "python")


def _pixi(text: str) -> Iterator[str]:
    tables = _at(tomllib.loads(text), "dependencies", "pypi-dependencies", "feature.*.dependencies")
    return (name for table in tables for name in table if name != "python")


def _pipfile(text: str) -> Iterator[str]:
    return (name for table in _at(tomllib.loads(text), "packages", "dev-packages") for name in table)


def _setup_py(text: str) -> Iterator[str]:
    import ast

    nodes = list(ast.walk(ast.parse(text)))
    assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for keyword in (node for node in nodes if isinstance(node, ast.keyword)):
        if keyword.arg in ("install_requires", "extras_require", "tests_require", "setup_requires"):
            value = assigned.get(ast.unparse(keyword.value), keyword.value)
            items = (each for node in ast.walk(value) for each in getattr(node, "elts", ()))
            yield from _requirements(item.value for item in items if isinstance(item, ast.Constant))


def _setup_cfg(text: str) -> Iterator[str]:
    from configparser import RawConfigParser

    parser = RawConfigParser(strict=False)
    parser.read_string(text)
    extras = parser["options.extras_require"].values() if "options.extras_require" in parser else ()
    lists = [parser.get("options", "install_requires", fallback=""), *extras]
    return _requirements("\n".join(lists).splitlines())


def _conda(text: str) -> Iterator[str]:
    for entry in _yaml(text).get("dependencies") or ():
        if isinstance(entry, dict):
            yield from _requirements(entry.get("pip") or ())
        else:
            yield re.split(r"[ =<>!~]", entry.rpartition("::")[2])[0]


# JavaScript and PHP

_CATALOGUES = ("catalog", "catalogs.*")
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def _npm_names(tables: Iterable[Any]) -> Iterator[str]:
    """An alias such as `"old": "npm:lodash@3"` brings the package that it stands for."""
    for name, version in (pair for table in tables for pair in table.items()):
        alias = re.match(r"(?:npm|jsr):(@?[^@]+)", str(version))
        yield alias[1] if alias else name


def _package_json(text: str) -> Iterator[str]:
    in_workspaces = (f"workspaces.{path}" for path in _CATALOGUES)
    return _npm_names(_at(json.loads(text), *_NPM_TABLES, *_CATALOGUES, *in_workspaces))


def _composer(text: str) -> Iterator[str]:
    tables = _at(json.loads(text), "require", "require-dev")
    return (name for table in tables for name in table if "/" in name)  # The others are PHP's own parts.


# Rust, Go, the JVM, .NET and Dart


def _cargo(text: str) -> Iterator[str]:
    kinds = ("dependencies", "dev-dependencies", "build-dependencies")
    paths = (f"{place}{kind}" for place in ("", "workspace.", "target.*.") for kind in kinds)
    for name, details in (pair for table in _at(tomllib.loads(text), *paths) for pair in table.items()):
        yield next(_at(details, "package"), name)


def _go_mod(text: str) -> Iterator[str]:
    block = ""
    for line in text.splitlines():
        statement, _, comment = line.partition("//")
        words = [*block.split(), *statement.split()]
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
        elif len(words) == 3 and words[0] == "require" and "indirect" not in comment:
            yield words[1]


def _version_catalogue(text: str) -> Iterator[str]:
    data = tomllib.loads(text)
    for entry in _at(data, "libraries.*"):
        if not isinstance(entry, str):
            entry = entry.get("module") or f"{entry['group']}:{entry['name']}"
        yield ":".join(entry.split(":")[:2])
    for entry in _at(data, "plugins.*"):
        yield entry.partition(":")[0] if isinstance(entry, str) else entry["id"]


def _pom(text: str) -> Iterator[str]:
    from xml.etree.ElementTree import fromstring

    root = fromstring(text.lstrip())
    for versions in root.findall(".//{*}dependencyManagement") + root.findall(".//{*}pluginManagement"):
        versions.clear()  # These set the version of a package, in case it is used.
    for element in (*root.iterfind(".//{*}dependency"), *root.iterfind(".//{*}plugin")):
        parts = (element.findtext(f"{{*}}{name}", "").strip() for name in ("groupId", "artifactId"))
        yield ":".join(filter(None, parts))


def _msbuild(text: str) -> Iterator[str]:
    from xml.etree.ElementTree import fromstring

    root = fromstring(text.lstrip())
    for tag, attribute in (("PackageReference", "Include"), ("PackageVersion", "Include"), ("package", "id")):
        yield from (element.get(attribute, "") for element in root.iterfind(f".//{{*}}{tag}"))


def _pubspec(text: str) -> Iterator[str]:
    return (name for table in _at(_yaml(text), "dependencies", "dev_dependencies") for name in table)


# Programs


def _statements(*patterns: str) -> Parser:
    """Return a parser that matches the start of each line. A name is its groups, joined by colons."""
    pattern = "|".join(rf"^[ \t]*(?:{each})" for each in patterns)
    return lambda text: (":".join(filter(None, m.groups())) for m in re.finditer(pattern, text, re.MULTILINE))


_GRADLE = _statements(
    # implementation("junit:junit:4.13"), perhaps after "dependencies {" or over several lines
    r"""(?:\w+ ?\{ *)?(?!exclude|force)\w+[ (][\s(]*(?:\w+\()?["']([\w.-]+):([\w.-]+)[:"']""",
    # implementation group: 'junit', name: 'junit'
    r"""(?!exclude)\w+[ (]+group ?[:=] ?["']([\w.-]+)["'], *name ?[:=] ?["']([\w.-]+)""",
    # id 'org.jetbrains.kotlin.jvm'
    r"""id[ (]+["']([\w.-]+)""",
)
# `constraints { ... }`, with up to two levels of braces inside, only sets versions.
_GRADLE_CONSTRAINTS = re.compile(r"\bconstraints\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}")
_FORMATS: tuple[tuple[str, Ecosystem, Parser], ...] = (
    (r".*requirements.*\.(?:txt|in)", "python", _requirements_file),
    (r"pyproject\.toml", "python", _pyproject),
    (r"pixi\.toml", "python", _pixi),
    (r"pipfile", "python", _pipfile),
    (r"setup\.py", "python", _setup_py),
    (r"setup\.cfg", "python", _setup_cfg),
    (r"environment(?:[-_.](?:dev|test|docs|ci))?\.ya?ml", "python", _conda),
    (r"package\.json", "npm", _package_json),
    (r"deno\.jsonc?", "npm", lambda text: _npm_names(_at(json.loads(bare_code(".jsonc", text)), "imports"))),
    (r"pnpm-workspace\.yaml", "npm", lambda text: _npm_names(_at(_yaml(text), *_CATALOGUES))),
    (r"composer\.json", "other", _composer),
    (r"cargo\.toml", "cargo", _cargo),
    (r"go\.mod", "go", _go_mod),
    (r"pom\.xml", "java", _pom),
    (r".*\.versions\.toml", "java", _version_catalogue),
    (
        r".*\.gradle(?:\.kts)?",
        "java",
        lambda text: _GRADLE(_GRADLE_CONSTRAINTS.sub("", bare_code(".gradle", text))),
    ),
    (r".*\.sbt", "java", _statements(r'[^"/\n]*"([\w.-]+)" *%{1,3} *"([A-Za-z][\w.-]*)"')),
    (r".*\.(?:csproj|fsproj|vbproj|props|targets)|packages\.config", "dotnet", _msbuild),
    (r"pubspec\.yaml", "other", _pubspec),
    (
        r"gemfile|podfile|.*\.gemspec",
        "other",
        _statements(r"""(?:gem|pod|\w+\.\w+_dependency)[ (]+["']([\w-]+)"""),
    ),
    (r"mix\.exs", "other", lambda text: re.findall(r'\{:(\w+),\s*"[~<>=\d]', re.sub("#.*", "", text))),
    (r"package\.swift", "other", _statements(r'\.package\(.*url:\s*"https://([\w./-]+?)(?:\.git)?"')),
)
