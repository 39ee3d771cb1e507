"""Finds the decisions that have gone stale, each with its evidence."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from msgspec.structs import replace

from hookd.access.policy import Access
from hookd.decisions.branches import collisions_with_branches
from hookd.decisions.lineage import Lineage
from hookd.decisions.names import is_only_about_a_decision, label_of, number_of_record
from hookd.decisions.numbering import Numbering
from hookd.files import inside, read_small
from hookd.git import GitError, ask_git
from hookd.paths import printable
from hookd.protocol.changes import AuditFinding
from hookd.records import Kind, Record, Role, Status, age_in_days, is_in_force
from hookd.sources.discovery.conventions import is_markup
from hookd.sources.parse.page import parse_page
from hookd.text.format import counted
from hookd.text.markdown import LINK, without_code
from hookd.text.sentences import sentences_of

OPEN_PROPOSAL_DAYS = 90

_MOST_FILES = 200_000
_MOST_PATHS_TRACED = 2000
_TELLING_HISTORY = 50  # With this many commits, a path that none of them has was only ever an example.
_SOURCE_FOLDERS = ("src", "lib", "app", "apps", "pkg", "packages", "cmd", "internal", "services", "scripts")
_NOT_A_FILE = re.compile(r"^(?:[a-z][\w+.-]*:|#|//|www\.|$)|[{}<>$*]", re.IGNORECASE)
_WEB_SITE = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|gov)(?:/|$)")
_PAGE_SUFFIXES = ("", ".md", ".mdx", ".rst", ".adoc")
# A sentence with one of these may name a path that is gone, is an example, or is not meant to exist.
_TAKES_AWAY = re.compile(
    r"\b(?:remov|delet|drop|replac|renam|mov(?:e|ing)|retir|migrat|legacy |old |former|previous|no longer"
    r"|instead of|e\.g\.|example|such as|not?\b|never\b|avoid)|n't\b",
    re.IGNORECASE,
)


def audit_decisions(access: Access, records: Sequence[Record], lineage: Lineage) -> list[AuditFinding]:
    """Check a project's own decisions. Those from a shared folder or a team are left to their owners."""
    own = [record for record in records if not (record.origin or record.is_captured)]
    decisions = [record for record in own if record.kind is Kind.DECISION]
    in_force = [record for record in decisions if is_in_force(lineage.status(record), record.status_note)]
    files = _ProjectFiles(access)
    findings = [
        *_duplicate_numbers(decisions),
        *_numbers_on_branches(decisions, access),
        *_dead_links(decisions, lineage, files),
        *_missing_paths(in_force, files),
        *_open_proposals([r for r in decisions if lineage.status(r) is Status.PROPOSED], files),
        *_retired_privately(lineage),
    ]
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.source)


class _ProjectFiles:
    """What the project holds now, and what git says that it once held."""

    def __init__(self, access: Access) -> None:
        self.root = access.root
        self._access = access

    def is_missing(self, path: str) -> bool:
        """Nothing is said of a path that may not be read, or that git ignores and a build may make."""
        return self._access.allows(path) and not os.path.lexists(self.root / path)

    def ending_in(self, path: str) -> list[str]:
        """Return the files whose paths end with this one. A decision often leaves out the top folders."""
        return [each for each in self._by_name[posixpath.basename(path)] if f"/{each}".endswith(f"/{path}")]

    def has_folder(self, path: str) -> bool:
        return any(f"/{path}" in folder for folder in self._folders)

    def deletions(self, paths: Sequence[str]) -> dict[str, str]:
        """Return the day on which each of these files or folders was deleted, if git knows it."""
        listing = ("log", "--diff-filter=D", "--no-renames", "--name-only", "-z", "--format=%x01%as", "--")
        deleted: dict[str, str] = {}
        for commit in self._git(*listing, *paths[:_MOST_PATHS_TRACED]).split("\1")[1:] if paths else ():
            day, *names = (name.strip("\n") for name in commit.split("\0"))
            for path in paths:
                if any(name == path or (path.endswith("/") and name.startswith(path)) for name in names):
                    deleted.setdefault(path, day)
        return deleted

    def last_changed(self, path: str) -> str:
        return self._git("log", "-1", "--format=%as", "--", path).strip()

    @cached_property
    def has_telling_history(self) -> bool:
        commits = self._git("rev-list", f"--max-count={_TELLING_HISTORY}", "HEAD").split()
        is_whole = self._git("rev-parse", "--is-shallow-repository").strip() == "false"
        return is_whole and len(commits) == _TELLING_HISTORY

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        by_name = defaultdict(list)
        for path in islice(self._access.files(), _MOST_FILES):
            by_name[posixpath.basename(path)].append(path)
        return by_name

    @cached_property
    def _folders(self) -> set[str]:
        return {f"/{posixpath.dirname(path)}/" for paths in self._by_name.values() for path in paths}

    def _git(self, *arguments: str) -> str:
        with suppress(GitError):
            return ask_git(self.root, *arguments)
        return ""


def _finding(kind: str, record: Record, message: str, line: int = 0) -> AuditFinding:
    label = f"{record.label}: " if record.id != record.source and record.label else ""
    return AuditFinding(kind=kind, source=record.source, message=label + message, line=line)


def _duplicate_numbers(decisions: list[Record]) -> Iterator[AuditFinding]:
    files = {r.source: r for r in decisions if r.id == r.source and not is_only_about_a_decision(r)}
    numbering = Numbering({path: n for path, record in files.items() if (n := number_of_record(record))})
    in_logs = defaultdict(list)  # The decisions in a log are numbered for that file alone.
    for record in decisions:
        if record.label and record.id != record.source:
            in_logs[record.source, record.label].append(record.id)
    for record in decisions:
        in_its_log = [other for other in in_logs[record.source, record.label] if other != record.id]
        if others := numbering.rivals_of(record.id) or in_its_log:
            yield _finding(
                "duplicate-number", record, f"{label_of(record)} is also the number of {others[0]}"
            )


def _numbers_on_branches(decisions: list[Record], access: Access) -> Iterator[AuditFinding]:
    """A collision with the default branch is this branch's to mend. Any other may never be merged."""
    files = {r.source: r for r in decisions if r.id == r.source and not is_only_about_a_decision(r)}
    with suppress(GitError):
        for path, rival, branch in collisions_with_branches(access.root, files, files):
            if not access.why_forbidden(rival.source):
                kind = "duplicate-number" if branch.is_default else "duplicate-number-on-branch"
                place = printable(f"{rival.source} on the branch {branch.name}")
                yield _finding(kind, files[path], f"{label_of(files[path])} is also the number of {place}")


def _dead_links(decisions: list[Record], lineage: Lineage, files: _ProjectFiles) -> Iterator[AuditFinding]:
    reported = set()
    for source in dict.fromkeys(record.source for record in decisions):
        for line, address, target in _links_in(source, files):
            stem = target.removesuffix(".html")
            if all(files.is_missing(path) for path in (target, *(stem + end for end in _PAGE_SUFFIXES))):
                moved = files.ending_in(posixpath.basename(target))
                hint = f"; there is {moved[0]}" if len(moved) == 1 else ""
                flaw = "lacks https://" if _WEB_SITE.match(address) else f"does not exist{hint}"
                message = f"links to {address}, which {flaw}"
                yield AuditFinding(kind="dead-link", source=source, message=message, line=line)
                reported.add((source, target))
    by_id = {record.id: record for record in decisions}
    for problem in lineage.problems:
        record = by_id.get(problem.id)
        if record and problem.missing and (record.source, problem.missing.partition("#")[0]) not in reported:
            yield _finding("dead-link", record, problem.message)


def _links_in(source: str, files: _ProjectFiles) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the address and the path of each link to a file in the project."""
    page = parse_page(source, read_small(files.root / source))
    for number in (number for section in page.sections for number in page.prose(section)):
        for link in LINK.finditer(without_code(page.lines[number].strip())):
            address = link[2].strip("<>")
            path = unquote(re.split("[#?]", address)[0])
            # On a web site, an address that starts with "/" is a route, unless it names a document's file.
            if _NOT_A_FILE.search(path) or (path.startswith("/") and not is_markup(path)):
                continue
            folder = "" if path.startswith("/") else posixpath.dirname(source)
            target = posixpath.normpath(posixpath.join(folder, path.lstrip("/")))
            if inside(files.root, files.root / target):
                yield number + 1, address, target


def _missing_paths(decisions: list[Record], files: _ProjectFiles) -> Iterator[AuditFinding]:
    missing = [
        (record, path, line)
        for record in decisions
        for path, line in _paths_relied_on(record)
        if files.is_missing(path)
        and not (files.has_folder(path) if path.endswith("/") else files.ending_in(path))
    ]
    deleted = files.deletions(list(dict.fromkeys(path for _, path, _ in missing)))
    for record, path, line in missing:
        top = path.partition("/")[0]
        is_this_projects = top in _SOURCE_FOLDERS or (files.root / top).is_dir()
        if path in deleted:
            yield _finding(
                "missing-path", record, f"names {path}, which was removed on {deleted[path]}", line
            )
        elif not line or (is_this_projects and not files.has_telling_history):
            yield _finding("missing-path", record, f"names {path}, which does not exist", line)


def _paths_relied_on(record: Record) -> Iterator[tuple[str, int]]:
    """Yield the source paths that a decision takes for granted, each with a line, or 0 for front matter.

    Its context and its alternatives tell of the past and of what never was, so their paths do not count.
    """
    for glob in record.governs:
        literal = re.split(r"[*?\[{!]", glob.lstrip("./"))[0]
        if path := literal if literal == glob.lstrip("./") else literal[: literal.rfind("/") + 1]:
            yield path, 0
    passages = [p for p in record.passages if p.role not in (Role.CONTEXT, Role.ALTERNATIVES)]
    sentences = [(sentence, p.start_line) for p in passages for sentence in sentences_of(p.text)]
    for path in (path for path in record.mentions if "/" in path):
        naming = [(sentence, line) for sentence, line in sentences if path.rstrip("/") in sentence]
        if naming and not any(_TAKES_AWAY.search(sentence.replace(path, "")) for sentence, _ in naming):
            yield path, naming[0][1]


def _open_proposals(proposals: list[Record], files: _ProjectFiles) -> Iterator[AuditFinding]:
    for record in proposals:
        dated = record if record.date else replace(record, date=files.last_changed(record.source))
        if (days := age_in_days(dated) or 0) > OPEN_PROPOSAL_DAYS:
            months = counted(int(days / 30.4 + 0.1), "month")
            since = "is dated" if record.date else "was last changed on"
            yield _finding(
                "open-proposal", record, f"is still proposed after {months}; it {since} {dated.date}"
            )


def _retired_privately(lineage: Lineage) -> Iterator[AuditFinding]:
    for old, new in lineage.links:
        if new.is_captured and not (new.origin or old.is_captured) and old.status is not Status.SUPERSEDED:
            message = f"is superseded by your own {new.source}, but others still see it as current"
            yield _finding("retired-privately", old, message)
