"""Finds the packages that a file uses, and those that a change to it adds."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial

from hookd.checks.change import Line, added_lines, lines_of, removed_lines, text_before
from hookd.checks.comments import as_in_file, bare_code, without_comments
from hookd.checks.packages.commands import installed_by
from hookd.checks.packages.dependency import Dependency, Ecosystem
from hookd.checks.packages.manifests import declared_in, ecosystem_of, is_manifest
from hookd.events import Change

_LONGEST_STATEMENT = 2000

# A pattern for the file's name, and one for a line, whose last group is a name or a list of them.
# A match without a group passes over a comment or a string.
_IMPORTS: tuple[tuple[str, Ecosystem, str], ...] = (
    (
        r".*\.(?:py|pyi|ipynb)",
        "python",
        r"""(?:^|[;:])\s*(?:from\s+(\w[\w.]*)\s+import\b|import\s+(\w[\w., ]*))|["'#].*""",
    ),
    (r".*\.ipynb", "python", r'^\s*"\s*(?:from (\w[\w.]*) import\b|import (\w[\w., ]*))'),  # As it is saved.
    (
        r".*\.(?:[cm]?[jt]sx?|vue|svelte|astro)",
        "npm",
        # `from` counts after `import`, `export` or the `}` that ends their list, and not in a sentence.
        r"""(?:(?:(?:^|;|script>)\s*(?:import|export)\b[^"';]*|^[\w\s,]*\}\s*)\bfrom"""
        r"""|^\s*import|\b(?:require|import)\()\s*["'](?:node:|npm:)?(@?\w[\w./-]*)["']|'[^']*'|"[^"]*\"""",
    ),
    (r".*\.go", "go", r'^\s*(?!return |case )(?:import\s+)?(?:[\w.]+\s+)?"(\w[\w./-]*)"\s*$'),
    (r".*\.(?:java|kt|scala|groovy|swift)", "java", r"^\s*import\s+(?:static\s+)?([A-Za-z]\w*(?:\.\w+)*)"),
    (
        r".*\.rs",
        "cargo",
        r"^\s*(?:#\[\w+\]\s*)?(?:pub\S*\s+)?(?:use|extern crate)\s+(?:::)?"
        r"(?!(?:crate|self|super|std)\b)(\w+)",
    ),
    (r".*\.(?:rb|rake)", "other", r"""^\s*require[ (]+["'](\w[\w/-]*)"""),
    (r".*\.cs", "dotnet", r"^\s*(?:global\s+)?using\s+(?:static\s+|\w+\s*=\s*)?([A-Z][\w.]*);"),
    (r".*\.php", "other", r"^\s*use\s+([A-Z]\w*)[;\\]"),
    (r".*\.dart", "other", r"package:(\w+)/"),
    (r".*\.(?:[ch](?:c|h|pp|xx)?|mm?)", "other", r"^\s*#\s*include\s*<(\w+/[\w./-]+)>"),
)
# The same for the images, actions and providers that a file of settings brings in.
_REFERENCES: tuple[tuple[str, Ecosystem, str], ...] = (
    (r".*\.ya?ml", "other", r"""^[\s-]*(?:image|uses|chart|repo):\s*["']?(?:https://)?([a-z][\w./-]+)"""),
    (r".*dockerfile.*|containerfile", "other", r"^FROM\s+(?:--\S+\s+)?([a-z][\w./-]+)"),
    (r".*\.tf", "other", r'^\s*(?:provider|backend|chart\s*=|source\s*=)\s*"([a-z][\w./-]+)"'),
)
# Go has no imports after its first declaration, and a notebook has none in a cell of text.
_WITHOUT_IMPORTS = {
    ".go": re.compile(r"^(?:func|var|const|type)\b.*", re.DOTALL | re.MULTILINE),
    ".ipynb": re.compile(r'"cell_type": *"(?:markdown|raw)".*?(?="cell_type"|\Z)', re.DOTALL),
}
_SCRIPT = re.compile(r".*(?:\.sh|\.ya?ml|\.ipynb|dockerfile.*|makefile|justfile)")
_SCRIPT_LINE_START = re.compile(r"^[\s@!%-]*(?:run:|RUN)?")
# `"zod": "^3"`, `serde = "1"`, `"celery>=5"` or `<artifactId>guava`, but not `"version": "1.0"`.
_ENTRY = re.compile(
    r"""\s*(?:<artifactId>([\w.-]+)|["']?(?!version\b)(@?\w[\w./-]*)(?:"?\s*[:=]\s*"[\^~*\d]|[<>=~]=\d))"""
)


def added_by(change: Change) -> list[Dependency]:
    """Return the dependencies that a change adds. A new version of one that was there is not an addition."""
    if not (is_manifest(change.path) or _may_name_packages(posixpath.basename(change.path).lower())):
        return []
    added, removed = (without_comments(change.path, side(change)) for side in (added_lines, removed_lines))
    if is_manifest(change.path):
        imported = _added_to_code(change, added, removed) if change.path.endswith(".py") else []
        return _added_to_manifest(change, added, removed) + imported
    return _added_to_code(change, added, removed)


def _added_to_code(change: Change, added: Sequence[Line], removed: Sequence[Line]) -> list[Dependency]:
    statements = partial(_statements_of, change.path)
    # The whole file is read only if an added line, taken alone, names a package.
    content = change.content if any(_named_in(change.path, as_in_file(added, None, statements))) else None
    found: dict[str, Dependency] = {}
    for each in _named_in(change.path, as_in_file(added, content, statements)):
        found.setdefault(each.name, each)
    before = {each.name for each in _named_in(change.path, as_in_file(removed, None, statements))}
    for each in _installed_on_continued_lines(change, added):
        if not any(each.name in line.text for line in removed):
            found.setdefault(each.name, each)
    return [each for name, each in found.items() if name not in before]


def _statements_of(path: str, text: str) -> str:
    """Empty the parts of a file where no import can be, and keep its line breaks."""
    code, pattern = bare_code(path, text), _WITHOUT_IMPORTS.get(posixpath.splitext(path)[1])
    return pattern.sub(lambda part: "\n" * part[0].count("\n"), code) if pattern else code


def _installed_on_continued_lines(change: Change, added: Sequence[Line]) -> Iterator[Dependency]:
    """A Dockerfile or a script often gives each package of one command a line of its own."""
    if not _SCRIPT.fullmatch(posixpath.basename(change.path).lower()):
        return
    numbers, command = {line.number for line in added}, ""
    for number, text in enumerate(lines_of(change.content or ""), 1):
        if command and number in numbers and len(command) < _LONGEST_STATEMENT:
            earlier = _installed_by_line(command)
            yield from (
                p._replace(line=number) for p in _installed_by_line(command + text) if p not in earlier
            )
        command = command + text[:-1] if text.endswith("\\") else ""


def _added_to_manifest(change: Change, added: Sequence[Line], removed: Sequence[Line]) -> list[Dependency]:
    path, old_text = change.path, text_before(change)
    after = None if change.content is None else declared_in(path, change.content)
    before = None if old_text is None else declared_in(path, old_text)
    if after is None:  # It is half written, or only a part of it is known.
        after, before = _entries_in(path, added), _entries_in(path, removed)
    found = []
    for each in sorted(after):
        name = re.compile(rf"(?<![\w-]){re.escape(each.name.rpartition(':')[2])}(?![\w-])")
        # The entry itself starts with the name, where a script or a description only has it.
        starts = {line: place.start() for line in added if (place := name.search(line.text.lstrip()))}
        line = min(starts, key=starts.__getitem__, default=None)
        if before is None:
            is_new = line is not None and not any(name.search(old.text) for old in removed)
        else:
            is_new = each not in before and not any(_is_same(each, old) for old in before)
        if is_new:
            found.append(each._replace(line=line.number if line else 0))
    return sorted(found, key=lambda each: each.line)


def _may_name_packages(file: str) -> bool:
    is_known = _SCRIPT.fullmatch(file) or any(
        re.fullmatch(name, file) for name, _, _ in (*_IMPORTS, *_REFERENCES)
    )
    return bool(is_known) and not file.endswith("lock.yaml")


def _is_same(one: Dependency, other: Dependency) -> bool:
    return one.is_called(other.name) and other.is_called(one.name)


def _entries_in(path: str, lines: Sequence[Line]) -> set[Dependency]:
    entries = filter(None, (_ENTRY.match(line.text) for line in lines))
    return {Dependency(entry[1] or entry[2], ecosystem_of(path)) for entry in entries}


def _named_in(path: str, lines: Sequence[Line]) -> Iterator[Dependency]:
    file = posixpath.basename(path).lower()
    statements = [(line.number, line.text[:_LONGEST_STATEMENT]) for line in lines]
    for table in (_REFERENCES, _IMPORTS):
        for ecosystem, pattern in (
            (kind, re.compile(p)) for name, kind, p in table if re.fullmatch(name, file)
        ):
            for number, text in statements:
                lists = (m[m.lastindex].split(",") for m in pattern.finditer(text) if m.lastindex)
                names = (item.split()[0] for items in lists for item in items if item.strip())  # No `as x`.
                yield from (Dependency(name, ecosystem, number, table is _IMPORTS) for name in names)
    for number, text in statements if _SCRIPT.fullmatch(file) else ():
        yield from (each._replace(line=number) for each in _installed_by_line(text))


def _installed_by_line(text: str) -> list[Dependency]:
    return installed_by(_SCRIPT_LINE_START.sub("", text).rstrip("\\"))
