"""Describes what a change adds, in the terms that it is compared with decisions by."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from hookd.checks.change import Line, added_lines, removed_lines
from hookd.checks.comments import without_comments
from hookd.checks.guesses.code_files import clipped
from hookd.checks.guesses.names import NAME, Terms, code_terms, prose_terms, term_of
from hookd.checks.guesses.rivals import is_unmistakable_tool, jobs_of
from hookd.checks.guesses.scan import NameCounts
from hookd.checks.guesses.spellings import spellings
from hookd.checks.packages.added import added_by
from hookd.checks.packages.commands import installed_by, programs_run_by
from hookd.checks.packages.dependency import Dependency
from hookd.events import Change

MAX_NAMES = 2500  # A change with more is judged by its first names, and by all its dependencies.
_COMMENT_CHARACTERS = 2000
_MOST_SUMMARISED_LINES = 200
_MOST_SUMMARISED_PACKAGES = 12
_SUMMARY_CHARACTERS = 260
_LICENCE = re.compile(r"licen[cs]e|copyright|warranties", re.IGNORECASE)
_NO_TERMS = code_terms(())
_TEST_PATH = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|e2e|fixtures?|mocks?)[/_.-]|[a-z]Tests?\.", re.IGNORECASE
)


@dataclass(frozen=True)
class Additions:
    subject: str  # How a reason starts, such as "This change adds".
    names: list[str]  # The names in the added code that are not in the removed code. Comments have none.
    terms: Terms  # Those of the added code and its comments.
    dependencies: Sequence[Dependency] = ()
    mentioned: Sequence[str] = ()  # Words of a plan that may be the names of tools.
    programs: Sequence[str] = ()  # The known tools that a command runs.
    summary: str = ""  # The text for the model to embed.
    path: str = ""
    lines: Sequence[Line] = ()
    is_new_file: bool = False
    file_terms: Terms = _NO_TERMS  # Those of the file's name.

    @property
    def is_test(self) -> bool:
        return _TEST_PATH.search(self.path) is not None

    def line_with(self, name: str) -> int:
        """Return the number of the first added line that has a name, or else that of the first line."""
        return next((line.number for line in self.lines if name in line.text), self.first_line)

    @property
    def first_line(self) -> int:
        return self.lines[0].number if self.lines else 0


def additions_of(change: Change, counts: NameCounts) -> Additions:
    added, removed = clipped(added_lines(change)), clipped(removed_lines(change))
    code_lines = set(without_comments(change.path, added))
    code = "\n".join(line.text for line in added if line in code_lines)
    comments = "\n".join(line.text for line in added if line not in code_lines)
    old_names = set(NAME.findall("\n".join(line.text for line in removed)))
    names = [name for name in islice(dict.fromkeys(NAME.findall(code)), MAX_NAMES) if name not in old_names]
    comments = _without_licence(comments)[:_COMMENT_CHARACTERS]
    in_code, in_comments = code_terms(names), prose_terms(comments)
    stem = posixpath.splitext(posixpath.basename(change.path))[0]
    return Additions(
        "This change adds",
        names,
        Terms(in_code.words | in_comments.words, in_code.compounds | in_comments.compounds),
        dependencies=added_by(change),
        summary=_summary(change.path, added, code_lines, counts),
        path=change.path,
        lines=added,
        is_new_file=change.is_new_file,
        file_terms=prose_terms(stem),
    )


def additions_of_command(command: str) -> list[Additions]:
    """Return what a command installs and, apart from that, the known tools that it runs."""
    found = [_additions_of_install(packages)] if (packages := installed_by(command)) else []
    if tools := [name for name in programs_run_by(command) if is_unmistakable_tool(term_of(name))]:
        found.append(Additions("This command runs", tools, _NO_TERMS, programs=tools))
    return found


def _additions_of_install(packages: list[Dependency]) -> Additions:
    names = [package.name for package in packages]
    spelled = [spellings(name) for name in names[:_MOST_SUMMARISED_PACKAGES]]
    # The model does not know most packages, so it is also told what they are for.
    jobs = {job.name: None for own in spelled for spelling in own for job in jobs_of(term_of(spelling))}
    summary = f"Use {', '.join(own[0] for own in spelled if own)}" + "".join(f" for {job}" for job in jobs)
    return Additions("This command installs", names, code_terms(names), packages, summary=summary)


def _summary(path: str, added: list[Line], code_lines: set[Line], counts: NameCounts) -> str:
    """Return the end of the path, and as many added lines as fit. Those with the rarest names are kept."""
    lines = [" ".join(line.text.split()) for line in added[:_MOST_SUMMARISED_LINES]]
    header = [line.text for line in takewhile(lambda line: line not in code_lines, added)]
    lines = lines[len(header) :] if _LICENCE.search(" ".join(header)) else lines
    terms = [code_terms(NAME.findall(line)).all for line in lines]
    distinct = list(frozenset().union(*terms))
    rarity = dict(zip(distinct, counts.rarity(distinct).tolist(), strict=True))
    density = [
        sum(rarity[t] ** 2 for t in own) / (len(line) + 30) for line, own in zip(lines, terms, strict=True)
    ]
    kept, room = [], _SUMMARY_CHARACTERS
    for number in sorted(range(len(lines)), key=lambda number: -round(density[number], 6)):
        if room > 0:
            kept.append(number)
            room -= len(lines[number])
    code = " ".join(lines[number] for number in sorted(kept))
    return f"{'/'.join(path.split('/')[-2:])} {code[: _SUMMARY_CHARACTERS + 40]}"


def _without_licence(comments: str) -> str:
    """A licence header is in every file, and says nothing about this one."""
    return "" if _LICENCE.search(comments[:300]) else comments
