"""Turns a record's `forbids` into guards, and finds a forbidden name where code uses it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial

from hookd.checks.change import Line
from hookd.checks.comments import as_in_file, bare_code, comment_marks
from hookd.checks.guards.guard import Guard
from hookd.checks.packages.commands import programs_run_by
from hookd.checks.packages.manifests import is_manifest
from hookd.events import Change
from hookd.records import Record

_LONGEST_LINE = 4000  # In a longer line, strings are not told from code.
# Documents, translations, data and lock files, and the settings in which a linter bans a name.
_NOT_CODE = re.compile(
    r"\.(?:mdx?|mdc|markdown|rst|adoc|asciidoc|txt|csv|tsv|pot?|xlf|svg|snap|log|lock|lockb|lockfile|sum)$"
    r"|[.-]lock\.\w+$|npm-shrinkwrap\.json$"
    r"|(?:^|/)(?:changelog|license|\.\w+ignore|\.?ruff\.toml|biome\.jsonc?|\.eslintrc[.\w]*|eslint\.config\.\w+)$",
    re.IGNORECASE,
)
# A name such as `requests` is also an ordinary word. It counts only where source code uses it or a script
# runs it. As a package, it is found in the same way as for a guard's `packages`.
_PLAIN_WORD = re.compile(r"[a-z]+")
_SOURCE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|astro|[ch](?:c|h|pp|xx)?|mm?|cs|fs|java|kts?|scala|groovy|go|rs|swift"
    r"|dart|zig|sol|rb|php|p[lm]|lua|exs?|jl|[rR]|html?)$"
)
_WITH_MARKUP = re.compile(r"\.(?:[jt]sx|vue|svelte|astro|php|html?)$")
# A shell script, a Dockerfile, a Makefile, a program in bin/, or the settings of a CI service.
_WITH_COMMANDS = re.compile(
    r"\.(?:ba|z)?sh$|dockerfile|(?:make|just)file$|(?:^|/)(?:bin|scripts?)/[^.]+$"
    r"|(?:workflows/[^/]*|\bci|circleci/config|pipelines?|travis|action)\.ya?ml$",
    re.IGNORECASE,
)
_STEP = re.compile(r"[\s-]*(?:RUN|run:|&&) ")  # A command in a Dockerfile or a workflow.
_IMPORTS = re.compile(r"^\s*(?:import|from|use|using|#include)\b|\brequire\(")
_NOT_DEFINED_HERE = r"(?<![\w$-])(?<!def )(?<!function )(?<!func )(?<!fn )(?<!self\.)(?<!this\.)"
_AFTER_A_VARIABLE = r"(?: ?:?=(?!=)|:(?!:)|[,)]| in | of | \[\])"  # An assignment, a parameter or a loop.
_INTERPOLATED = re.compile(r"""\{[^{}"']*\}""")
# A string in quotes, or the text between two tags.
_TEXT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|(?<=[\w"'])>[^<>{}()=;]*<(?=/?\w)""")
# "One moment, please" or "label: One moment", as a template or a file of settings has them.
_SENTENCE = re.compile(r"\s*(?:[\w.-]+ ?[:=] *)?[A-Z][a-z]*,? [^(){}\[\]=;<>]*")


def guards_of(record: Record) -> list[Guard]:
    """Return a guard for each name that a record forbids, within the files that it applies to."""
    owner = record.label or posixpath.splitext(posixpath.basename(record.source))[0]
    return [
        Guard(
            id="-".join(re.findall(r"[a-z0-9]+", f"{owner} forbids {name}".lower())),
            say=f"This record forbids `{name}`.",
            files=record.governs,
            source=record.id,
            file=record.source,
            forbidden_name=name,
        )
        for name in dict.fromkeys(filter(None, map(str.strip, record.forbids)))
    ]


def holds_code(path: str) -> bool:
    return not _NOT_CODE.search(path) or is_manifest(path)


def counts_in_strings(name: str, text: str) -> bool:
    """A phrase, such as "SELECT *", counts in a string too. So does a call, if it cannot be prose."""
    if _PLAIN_WORD.fullmatch(name):
        text = " ".join(_INTERPOLATED.findall(text))
    return " " in name or f"{name}(" in text


def lines_naming(name: str, lines: Sequence[Line], change: Change) -> Iterator[Line]:
    """Yield the lines that use a whole name, spelled exactly, outside comments and words for people."""
    start, end = (
        (r"(?<![\w$-])" if name[0].isalnum() else ""),
        (r"(?![\w$]|-\w)" if name[-1].isalnum() else ""),
    )
    whole = re.compile(start + re.escape(name) + end)
    lines = [line for line in lines if name in line.text and whole.search(line.text)]
    if not _PLAIN_WORD.fullmatch(name):
        for line in lines:
            is_anywhere = " " in name or len(line.text) > _LONGEST_LINE
            if is_anywhere or whole.search(_code_of(line.text, name, change.path)):
                yield line
    elif _SOURCE.search(change.path):
        yield from _lines_using(name, lines, change)
    else:
        yield from (line for line in lines if _runs(name, line.text, change.path))


def _lines_using(word: str, lines: Sequence[Line], change: Change) -> Iterator[Line]:
    """Yield the lines whose code has a word, other than as a name that the file itself defines."""
    if not lines:
        return
    if _is_own_variable(word, change.content or "\n".join(line.text for line in lines), change.path):
        ending = r"\("
    elif _WITH_MARKUP.search(change.path):  # There, only a call or a member shows that it is no prose.
        ending = r"(?:\(|\.[A-Za-z_])"
    else:
        ending = r"(?![\w$]|-\w)"
    use = re.compile(_NOT_DEFINED_HERE + word + ending)
    bare = as_in_file(lines, change.content, partial(bare_code, change.path))
    for line, code in zip(lines, bare, strict=True):
        if len(code.text) <= _LONGEST_LINE and use.search(_code_of(code.text, word, change.path)):
            yield line


def _is_own_variable(word: str, text: str, path: str) -> bool:
    """After `requests = []` or `def f(requests)`, the word in `requests.pop()` is the file's own variable."""
    lines = [line for line in text.split("\n") if word in line and len(line) <= _LONGEST_LINE]
    if any(map(_IMPORTS.search, lines)):
        return False
    defines = re.compile(rf"(?<![\w.])(?<!: ){word}{_AFTER_A_VARIABLE}")
    # A comment is recognised by the space before it, so each line is given one.
    return any(defines.search(_code_of(f" {line}", word, path)) for line in lines)


def _runs(word: str, line: str, path: str) -> bool:
    """A word alone on its line may be an argument of the command above, so it does not count."""
    step = _STEP.match(line)
    if not (step or _WITH_COMMANDS.search(path)):
        return False
    command = line[step.end() if step else 0 :].strip(" \t\\@-")
    is_first = re.search(
        rf"(?:^|[;&|] *|\b(?:if|then|do|sudo) ){word} +[^\s:=]", _code_of(command, word, path)
    )
    return bool(is_first) or (command != word and word in programs_run_by(command))


def _code_of(line: str, name: str, path: str) -> str:
    def kept(text: re.Match[str]) -> str:
        if not _PLAIN_WORD.fullmatch(name) and (counts_in_strings(name, text[0]) or _is_name(text[0])):
            return text[0]
        return '"' + "".join(_INTERPOLATED.findall(text[0])) + '"'

    code = _TEXT.sub(kept, line)
    for mark in comment_marks(path):
        code = re.split(rf"[\s;,){{}}]{re.escape(mark)}", code)[0]
    return "" if _SENTENCE.fullmatch(code) else code


def _is_name(text: str) -> bool:
    """A string such as "moment/locale" names something. "One moment" and <b>moment</b> are for people."""
    return " " not in text and not text.startswith(">")
