"""Checks spec folders against their tool's rules, and records against one another. It needs no daemon."""

import os
import posixpath
import re
from collections import Counter
from pathlib import Path

from msgspec import Struct

from hookd.access.policy import Access
from hookd.agents import agent_named, reader_in
from hookd.decisions.lineage import Lineage
from hookd.decisions.spec_checks import CheckedFolder, Severity, SpecFinding, check_folder
from hookd.errors import HookdError
from hookd.files import inside
from hookd.paths import contains_home, printable
from hookd.sources.discovery.conventions import is_archive
from hookd.sources.discovery.walk import Discovery, discover
from hookd.sources.families.specs import spec_folder_of
from hookd.sources.reader import read_files

_SPEC_FILES = frozenset({"spec.md", "plan.md", "tasks.md", "requirements.md", "design.md", "proposal.md"})
_OPENSPEC_CHANGE = re.compile(r"(?:^|/)openspec/changes/(?:archive/[^/]+|(?!archive$)[^/]+)$")
_NUMBERED_FOLDER = re.compile(r"\d{3}-")


class Report(Struct, frozen=True):
    folders: list[CheckedFolder]
    records: int  # how many were checked for supersession links and statuses
    errors: int
    warnings: int
    findings: list[SpecFinding]

    def exit_code(self, strict: bool = False) -> int:
        if self.errors or (strict and self.warnings):
            return 2
        return 1 if self.warnings else 0


def validate(root: Path, folder: Path | None = None, started_in: bytes = b"") -> Report:
    """Check everything at or under a folder, or by default the whole project.

    `folder` is absolute, or relative to the root. Claude Code's Read rules are those for `started_in`.
    """
    root = Path(os.path.realpath(root))
    scope = _scope(root, folder)
    access = Access.of(root, reader_in(started_in) if started_in else None)
    if reason := access.why_forbidden(f"{scope}/" if scope else ""):
        raise HookdError(f"{printable(scope or root)} may not be read: {reason}")
    found = discover(access)
    checked, findings = [], []
    for path in _spec_folders(root, scope, found):
        spec, its_findings = check_folder(access, path)
        checked.append(spec)
        findings += its_findings
    records = read_files(
        root, found.files_shown_to(agent_named().name), access.settings.status_words, found.metadata
    )
    ids = {record.id for record in records if _is_in(record.source, scope)}
    for problem in Lineage(records).problems:
        if problem.id in ids:
            findings.append(SpecFinding(Severity.WARNING, "status", problem.id, problem.message))
    findings.sort(key=lambda finding: (finding.path, finding.line))
    counts = Counter(finding.severity for finding in findings)
    return Report(checked, len(ids), counts[Severity.ERROR], counts[Severity.WARNING], findings)


def _scope(root: Path, folder: Path | None) -> str:
    """Return the folder to check as a path from the root, which is "" for the root itself."""
    if contains_home(root):
        raise HookdError("a home directory is no project; run hookd validate inside one")
    scope = inside(root, root / (folder or ""))
    if scope is None:
        raise HookdError(f"{printable(folder)} is outside the project; name a folder in {printable(root)}")
    if not os.path.isdir(root / scope):
        raise HookdError(f"{printable(folder)} is not a folder; name a spec folder, or one that holds some")
    return scope


def _spec_folders(root: Path, scope: str, found: Discovery) -> list[str]:
    """Return the spec folders at or under `scope`.

    Archived work is finished, so it is checked only if `scope` itself lies in the archive.
    """
    with_specs = {
        posixpath.dirname(path) for path in found.files if posixpath.basename(path).lower() in _SPEC_FILES
    }
    parents = set(map(posixpath.dirname, found.folders))
    below = [
        path
        for path in found.folders
        if _is_in(path, scope)
        and _is_spec_folder(path, path in with_specs, path in parents)
        and not any(map(is_archive, path[len(scope) :].split("/")))
    ]
    if scope and scope not in below:  # A folder that the user names need not be in a usual place.
        names = {name.lower() for name in os.listdir(root / scope)}
        is_numbered = _NUMBERED_FOLDER.match(posixpath.basename(scope)) and not below
        if is_numbered or (names & _SPEC_FILES - {"design.md", "plan.md"}):
            below.append(scope)
    return sorted(below)


def _is_spec_folder(path: str, has_spec_files: bool, has_folders: bool) -> bool:
    if "/openspec/changes/" in f"/{path}":
        return _OPENSPEC_CHANGE.search(path) is not None
    if spec_folder_of(f"{path}/spec.md") != path or not path:
        return False
    # A numbered folder that holds only other folders is a group of specs.
    return has_spec_files or (not has_folders and bool(_NUMBERED_FOLDER.match(posixpath.basename(path))))


def _is_in(path: str, scope: str) -> bool:
    return not scope or f"{path}/".startswith(f"{scope}/")
