"""Turns a record's `forbids` into guards, and finds a forbidden name where code uses it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hookd.checks.change import Line
from hookd.checks.guards.guard import Guard
from hookd.checks.packages.manifests import is_manifest
from hookd.records import Record

_LONGEST_LINE = 4000  # In a longer line, strings are not told from code.
# Documents, translations, data and lock files.
_NOT_CODE = re.compile(
    r"\.(?:mdx?|mdc|markdown|rst|adoc|asciidoc|txt|csv|tsv|pot?|xlf|svg|snap|log|lock|lockb|lockfile|sum)$"
    r"|[.-]lock\.\w+$|npm-shrinkwrap\.json$",
    re.IGNORECASE,
)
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
    """A name that is itself a phrase, such as "SELECT *", counts in a string too. So does a call."""
    return " " in name or f"{name}(" in text


def lines_naming(name: str, lines: Sequence[Line], comment_marks: Sequence[str]) -> Iterator[Line]:
    """Yield the lines that have a whole name, spelled exactly, outside comments and words for people."""
    start, end = (
        (r"(?<![\w$-])" if name[0].isalnum() else ""),
        (r"(?![\w$]|-\w)" if name[-1].isalnum() else ""),
    )
    whole = re.compile(start + re.escape(name) + end)
    for line in lines:
        if name in line.text and whole.search(line.text):
            is_anywhere = " " in name or len(line.text) > _LONGEST_LINE
            if is_anywhere or whole.search(_code_of(line.text, name, comment_marks)):
                yield line


def _code_of(line: str, name: str, comment_marks: Sequence[str]) -> str:
    code = _TEXT.sub(
        lambda text: text[0] if counts_in_strings(name, text[0]) or _is_name(text[0]) else '""', line
    )
    for mark in comment_marks:
        code = code.partition(f" {mark}")[0]
    return "" if _SENTENCE.fullmatch(code) else code


def _is_name(text: str) -> bool:
    """A string such as "moment/locale" names something. "One moment" and <b>moment</b> are for people."""
    return " " not in text and not text.startswith(">")
