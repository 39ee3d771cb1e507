"""`hookd check`. The guards run here, on all of the change. Only the guesses need the daemon."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from hookd import paths
from hookd.checks.change import MAX_FILE_BYTES, added_lines, without_context
from hookd.checks.diff import Diff, default_branch, explaining_git, is_sparse
from hookd.checks.guards.engine import Breach, GuardRun, applies_to
from hookd.checks.guards.files import guard_files_in, is_guard_file
from hookd.checks.guards.guard import file_of
from hookd.checks.guards.repository import Repository
from hookd.checks.guards.rulebook import Rulebook
from hookd.checks.guesses.code_files import is_checked
from hookd.checks.packages.manifests import is_manifest
from hookd.checks.rule_changes import may_hold_rules, number_collisions, rule_changes
from hookd.errors import HookdError
from hookd.events import Change
from hookd.git import GitError
from hookd.protocol.changes import Check, CheckFinding
from hookd.protocol.wire import Progress
from hookd.text.clean import one_line
from hookd.text.format import counted

# The guesses are made for only this much of a change.
MOST_GUESSED_FILES = 2000
MOST_GUESSED_CHARACTERS = 6 * 2**20

_HUNK_CHARACTERS = 16  # What a hunk takes in a request, besides its text.
_WITHHELD = "What this guard says is not shown, because its source is private."
_NOTHING_CAN_FAIL = (
    "This project has no guard that could fail --strict. To get some, tell your agent: "
    '"Write hookd guards for this project".'
)
_ONLY_MERGED = "Nothing was checked, because this merge adds no change of its own."
_INVALID_WAIVER = " (A waiver counts only in a comment, with a reason after the guard's id.)"


@dataclass
class CheckResult:
    files: int = 0  # How many have changed.
    findings: list[CheckFinding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was not checked, or is not shown.
    failures: list[str] = field(default_factory=list)  # Why some guard did not run on all of the change.

    def exit_code(self, strict: bool) -> int:
        if strict and self.failures:
            return 2
        return int(strict and any(finding.conflict for finding in self.findings))


def check(
    folder: bytes,
    revisions: str = "",
    *,
    staged: bool = False,
    guards_only: bool = False,
    strict: bool = False,
    to_publish: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> CheckResult:
    """Check the project that holds a folder. With `to_publish`, only the rules that git has count."""
    root = paths.project_root(folder)
    with explaining_git(root):
        diff = Diff(root, revisions, staged=staged)
        repository = Repository(root, is_staged=to_publish)
        rulebook, kept = repository.rulebook, _KeptChanges(wants_code=not guards_only)

        def is_read(path: str) -> bool:
            return kept.wants(path) or any(applies_to(guard, path) for guard in rulebook.guards)

        run = GuardRun(rulebook.guards).on_changes(kept.passing(diff.changes(is_read)), diff.paths)
        result = _result_of(run, diff, repository)
        # An edit to a record that is not staged is the person's own, and is not for others to read.
        may_be_unstaged = to_publish and not (staged or ".." in revisions)
        of_rules = [
            change for change in kept.of_rules if not may_be_unstaged or repository.agrees_with(change)
        ]
        result.findings += rule_changes(of_rules, repository)
        # The person's other branches are not for others to read either.
        try:
            result.findings += number_collisions(of_rules, diff, repository, not (revisions or to_publish))
        except GitError:  # A broken branch of someone else's must not fail this one.
            result.notes.append(
                "Git could not list the branches, so the decisions' numbers were not checked."
            )
        if to_publish and not {file.path for file in rulebook.files}.issuperset(guard_files_in(root)):
            result.notes.append(
                "Guard files that are neither committed nor staged are left out of this format."
            )
        if not diff.entries:
            result.notes.append(
                _ONLY_MERGED if diff.is_merge else _nothing_checked(revisions, staged, default_branch(root))
            )
        if is_sparse(root) and (missing := _missing_files(repository)):
            folders = " ".join(sorted({posixpath.dirname(path) for path in missing}))
            result.failures.append(
                f"this checkout lacks guards or their sources; run git sparse-checkout add {folders}"
            )
        elif strict:
            result.notes += _without_sources(repository)
        can_fail = (guard.level == "conflict" and rulebook.is_on(guard) for guard in rulebook.guards)
        if strict and not (result.failures or any(can_fail)):
            result.notes.append(_NOTHING_CAN_FAIL)
    if result.findings or result.failures:
        _withhold_private(result, rulebook, folder, keeps_conflicts=strict)
    if kept.of_code:
        request = Check(folder=folder, changes=kept.of_code, to_publish=to_publish)
        _add_guesses(result, request, strict, on_progress)
    if kept.left_out:
        files = counted(kept.left_out, "file")
        result.notes.append(f"The change is large, so only the guards ran on its last {files}.")
    return result


def _result_of(run: GuardRun, diff: Diff, repository: Repository) -> CheckResult:
    rulebook = repository.rulebook
    breaches = sorted(rulebook.in_effect(run.breaches), key=lambda breach: not breach.is_conflict)
    result = CheckResult(len(diff.entries), [_finding_of(breach, rulebook) for breach in breaches])
    result.failures += [*map(str, rulebook.mistakes(run.too_slow.values())), *repository.problems]
    result.failures += _too_large(diff.too_large, rulebook)
    if generated := {
        breach.path for breach in set(run.breaches) - set(breaches) if rulebook.is_on(breach.guard)
    }:
        files = counted(len(generated), "file")
        result.notes.append(f"Left out: what guards found in {files} marked linguist-generated.")
    return result


def _finding_of(breach: Breach, rulebook: Rulebook) -> CheckFinding:
    record, status, _ = rulebook.rule(breach.guard.source)
    reason = one_line(breach.guard.say)
    if breach.has_invalid_waiver:
        reason += _INVALID_WAIVER
    return CheckFinding(
        source=record.source,
        title=one_line(record.title),
        status=status,
        status_note=record.status_note,
        path=breach.path,
        line=max(breach.line, 1),
        reason=reason,
        conflict=breach.is_conflict,
        kind="guard",
        guard=breach.guard.id,
        text=breach.quoted and f"{'-' if breach.is_removed else '+'} {breach.quoted}",
        waived=bool(breach.waiver),
        waiver=breach._replace(text=breach.waiver).quoted,
    )


class _KeptChanges:
    """Keeps what is needed later of the changes that pass by, since all of them may not fit in memory."""

    def __init__(self, wants_code: bool) -> None:
        self.of_rules: list[Change] = []
        self.of_code: list[Change] = []
        self.left_out = 0  # The files of code for which there was no room.
        self._wants_code = wants_code
        self._room = MOST_GUESSED_CHARACTERS

    def wants(self, path: str) -> bool:
        return may_hold_rules(path) or (self._wants_code and is_checked(path))

    def passing(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            if may_hold_rules(change.path):
                self.of_rules.append(change)
            elif self._wants_code and is_checked(change.path, change.content or "") and added_lines(change):
                self._keep_code(change if is_manifest(change.path) else without_context(change))
            yield change

    def _keep_code(self, change: Change) -> None:
        size = len(change.content or "") + sum(
            len(h.old) + len(h.new) + _HUNK_CHARACTERS for h in change.hunks
        )
        if size <= self._room and len(self.of_code) < MOST_GUESSED_FILES:
            self.of_code.append(change)
            self._room -= size
        else:
            self.left_out += 1


def _too_large(files: list[str], rulebook: Rulebook) -> Iterator[str]:
    for path in dict.fromkeys(files):
        missed = (
            Breach(guard, path) for guard in rulebook.guards if guard.reads_lines and applies_to(guard, path)
        )
        if breaches := rulebook.in_effect(missed):
            yield (
                f"{path}: it is over {MAX_FILE_BYTES >> 20} MB, so guard {breaches[0].guard.id} could not "
                "read it; add it to the guard's except, or mark it linguist-generated in .gitattributes"
            )


def _missing_files(repository: Repository) -> list[str]:
    """Return the guard files and their sources that git has, and the work tree does not."""
    sources = {file_of(file.source) for file in repository.rulebook.files if file.guards}
    needed = (path for path in repository.paths if is_guard_file(path) or path in sources)
    return [paths.printable(path) for path in needed if not repository.has(path)]


def _without_sources(repository: Repository) -> list[str]:
    """A mistyped source looks the same as one that was deleted, and both switch their guards off."""
    files = [file for file in repository.rulebook.files if file.guards]
    gone = [file for file in files if not repository.has(file_of(file.source))]
    return [
        f"The guards in {file.path} are off, as its source is gone; correct or delete it." for file in gone
    ]


def _nothing_checked(revisions: str, staged: bool, branch: str) -> str:
    if revisions:
        named = paths.printable(revisions)
        where = f"in {named}" if ".." in named else f"since this branch left {named}"
        return f"Nothing was checked, because no file has changed {where}."
    cause = "nothing is staged" if staged else "everything is committed"
    return f"Nothing was checked, because {cause}. To check this branch, run: hookd check {branch}"


def _withhold_private(result: CheckResult, rulebook: Rulebook, folder: bytes, keeps_conflicts: bool) -> None:
    """Quote nothing of a file that the reader may not read. --strict must still fail for the same reasons."""
    from hookd.access.policy import Access  # Imported late, because a change that passes needs none of it.
    from hookd.agents import reader_in

    why_private = cache(Access.of(paths.project_root(folder), reader_in(folder)).why_private)
    files = {guard.id: guard.file for guard in rulebook.guards}
    shown, reasons = [], []
    for finding in result.findings:
        of_rule = why_private(finding.source) or why_private(files.get(finding.guard or "", finding.source))
        if not (reason := of_rule or why_private(finding.path)):
            shown.append(finding)
        elif finding.conflict and keeps_conflicts:
            rule = {"title": "A private rule", "reason": _WITHHELD, "status_note": ""} if of_rule else {}
            shown.append(replace(finding, text="", **rule))
        else:
            reasons.append(reason)
    result.findings = shown
    if reasons:
        result.notes.append(f"{counted(len(reasons), 'finding')} in private files not shown ({reasons[0]}).")


def _add_guesses(
    result: CheckResult, request: Check, strict: bool, on_progress: Callable[[Progress], None] | None
) -> None:
    from hookd import client

    try:
        guesses = client.call(request, on_progress=on_progress)
    except HookdError as error:
        if not strict:
            raise
        result.notes.append(f"Only the guards ran: {error}")  # --strict does not depend on the daemon.
        return
    known = {(finding.source, finding.path) for finding in result.findings}
    result.findings += [guess for guess in guesses if (guess.source, guess.path) not in known]
