"""Runs a project's guards on what an agent has done, and notes what they find in its ledger."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import Any

from hookd.checks.change import is_only_layout, read_text
from hookd.checks.guards.engine import Breach, GuardRun
from hookd.checks.guards.guard import Guard
from hookd.checks.guards.repository import records_of
from hookd.checks.guards.rulebook import Rulebook
from hookd.checks.guesses.judge import binding_rows, with_forbids
from hookd.checks.shell import may_bring_from_git, seems_only_to_read
from hookd.checks.work_tree import LARGEST_FILE, WorkTree
from hookd.daemon.project import Project
from hookd.events import Change, Session
from hookd.files import inside, read_start, stamp_of
from hookd.git import GitError
from hookd.priority import PROMPTS
from hookd.recall.catalog import Catalog
from hookd.records import Record, Status

MOST_FILES_IN_AN_EDIT = 20  # When a command changes more, only the conflicts are worth telling.

# A pattern that needs more than the first allowance is tried again after all the others, with the second.
_QUICK_SECONDS, _PATIENT_SECONDS = 0.004, 0.25
_ONLY_TRY_SECONDS = 0.03  # For an answer that is of no use later.
_MOST_TIMEOUTS = 3  # After so many in a row, a guard is skipped until it is changed.
_ANSWER_SECONDS = 0.03  # A wait ends this long before the hook's deadline.
_FIRST_LOOK_SECONDS = 1.0

SecondTry = Callable[[], None]

log = logging.getLogger(__name__)


class Guarding:
    """The guards as they apply to one hook call: all but those that are muted, or private to its reader."""

    def __init__(self, project: Project, catalog: Catalog, session: Session, deadline: float) -> None:
        self.ledger = project.shared.guards.ledger_of(session.id)
        self._project, self._catalog, self._session, self._deadline = project, catalog, session, deadline
        self._state = project.shared.guards

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self._state.files.current(), _IndexedDocuments(self._project, self._catalog))

    def may_tell(self, guard: Guard) -> bool:
        record, why_private = self.rulebook.rule(guard.source).record, self._project.access.why_private
        is_private = why_private(guard.file) or why_private(record.source)
        return not (is_private or self._catalog.is_muted(record))

    def problems(self) -> list[str]:
        """Return what keeps a guard from running, for the person. This reads no guard file."""
        files, slow = self._state.files.files, list(self._state.timeouts)
        if not (slow or any(file.mistakes for file in files)):
            return []
        rulebook = Rulebook(files, _IndexedDocuments(self._project, self._catalog))
        mistakes = rulebook.mistakes(guard for guard in slow if any(guard in file.guards for file in files))
        return [str(mistake) for mistake in mistakes if not self._project.access.why_private(mistake.file)]

    # Edits and commands

    def check_edit(self, changes: Sequence[Change]) -> None:
        self._in_background(self._check_changes(changes))
        if work_tree := self._state.work_tree if self._state.is_following else None:
            for change in changes:
                stamp, text = stamp_of(self._project.root / change.path), change.content
                if text is None and not self._is_private(change.path):
                    text = read_text(self._project.root, change.path, LARGEST_FILE)
                self._state.worker.submit(work_tree.accept_edit, change.path, stamp, text)

    def with_earlier_text(self, change: Change) -> Change:
        """Look up what a file held before the agent replaced or deleted it. If git is late, do without."""
        if not (work_tree := self._state.work_tree) or self._is_private(change.path):
            return change
        self._wait_for(look := self._state.worker.submit(work_tree.earlier_text, change.path))
        if not look.done() or look.exception():
            return change
        after = change.content
        if after is None and not change.is_deleted:
            after = read_text(self._project.root, change.path, LARGEST_FILE)
        is_known = look.result() is not None if change.is_deleted else after is not None
        return Change.between(change.path, look.result(), after) if is_known else change

    def check_command(self, command: str) -> None:
        self._in_background(self._check(lambda run: run.on_command(command), ()))

    def conflicts_in(self, changes: Sequence[Change], command: str) -> list[Breach]:
        """Return the conflicts that an edit or a command would bring, without noting them."""
        run = GuardRun(self._runnable(), _ONLY_TRY_SECONDS).on_changes(self._readable(changes))
        breaches = run.on_command(command).breaches if command else run.breaches
        return [
            breach
            for breach in self._in_effect(self._overall(breaches, changes))
            if breach.is_conflict and not breach.guard.unless_changed
        ]

    def conflicts_left(self) -> list[Breach]:
        """Return the conflicts that the conversation has brought into the files, and that are still there."""
        if look := self._state.last_look:
            self._wait_for(look[1])
        root, files, changes = self._project.root, self.ledger.files_with_conflicts(), []
        for path, history in files.items():
            exists, text = os.path.lexists(root / path), read_text(root, path)
            if exists and text is None:  # Only its path can be judged.
                changes.append(Change(path, (), is_new_file=history.original is None))
            elif text != history.original and (exists or history.latest is None):
                changes.append(Change.between(path, history.original, text))
        run = GuardRun(self._runnable() if changes else [], _ONLY_TRY_SECONDS)
        breaches = self._in_effect(run.on_changes(self._readable(changes), self._changed_paths()).breaches)
        return [breach for breach in breaches if breach.is_conflict and files[breach.path].has_caused(breach)]

    # The work tree

    def accept_work_tree(self, *, until_ns: int, waits: bool = False, gives_way: bool = False) -> None:
        """Take what is in the files for the person's own work. `gives_way` lets hooks finish first."""
        state, changed = self._state, set(self.ledger.changed)
        if not ((work_tree := state.work_tree) and self._is_worth_following()):
            return

        def accept() -> None:
            if gives_way:
                PROMPTS.give_way()
            _unless_git_fails(partial(work_tree.accept, self._is_private, until_ns))
            self.ledger.forget(changed.difference(work_tree.last_uncommitted()))

        if state.last_acceptance:  # If it has yet to begin, this one will do for both.
            state.last_acceptance.cancel()
        state.is_following, state.last_acceptance = True, (look := state.worker.submit(accept))
        self._wait_for(look if waits else None, _FIRST_LOOK_SECONDS)

    def follow_new_work_tree(self, prompted_ns: int) -> None:
        """A work tree that was made during this turn holds none of the person's work."""
        work_tree = None if self._state.is_following else self._state.work_tree
        if work_tree and work_tree.is_made_since(prompted_ns):
            self.accept_work_tree(until_ns=prompted_ns)

    def check_work_tree(self, command: str, reported: Sequence[Change]) -> list[Change]:
        """Check what a command has done to the files, and return that if it is known in time.

        `reported` is what the agent's client says of it, which stands in if git is late or cannot tell.
        """
        is_from_git = may_bring_from_git(command)
        if (work_tree := self._state.work_tree) and self._is_worth_following():
            look = self._look(work_tree, is_from_git)
            is_quick = work_tree.seconds < self._deadline - _ANSWER_SECONDS - time.monotonic()
            self._wait_for(look if is_quick and not seems_only_to_read(command) else None)
            if look.done() and (changes := look.result()) is not None:
                return changes
        changes = [] if is_from_git else [change for change in reported if not is_only_layout(change)]
        changes = [change for change in changes if not self._project.access.is_ignored(change.path)]
        self._in_background(self._check_changes(changes))
        return changes

    def _look(self, work_tree: WorkTree, is_from_git: bool) -> Future[list[Change] | None]:
        """Queue a look at the work tree, unless one for the same agent has yet to begin."""
        state, asker = self._state, (self._session.id, self._session.subagent)
        if (
            (last := state.last_look)
            and last[0] == asker
            and not (is_from_git or last[1].running() or last[1].done())
        ):
            return last[1]

        def look() -> list[Change] | None:
            changes = _unless_git_fails(partial(work_tree.changes, self._is_private, is_from_git))
            if try_again := self._check_changes(changes or []):
                try_again()
            return changes

        state.is_following, state.last_acceptance = True, None
        state.last_look = asker, (future := state.worker.submit(look))
        return future

    def _is_worth_following(self) -> bool:
        surface = self._project.settings.surface
        has_rules = self._state.files.files or self._catalog.corpus.derived(binding_rows).any()
        return surface.edits and surface.commands and bool(has_rules or self.rulebook.guards)

    # Running the guards

    def _check_changes(self, changes: Sequence[Change]) -> SecondTry | None:
        if not (readable := self._readable(changes)):
            return None
        self.ledger.changed.update(change.path for change in readable)
        return self._check(lambda run: run.on_changes(readable, self._changed_paths()), readable)

    def _check(self, run_on: Callable[[GuardRun], GuardRun], changes: Sequence[Change]) -> SecondTry | None:
        """Run the guards. If any was slow, return the work of trying those again."""

        def note(run: GuardRun) -> GuardRun:
            is_bulk = len(changes) > MOST_FILES_IN_AN_EDIT
            found = [breach for breach in run.breaches if breach.guard.level == "conflict" or not is_bulk]
            self.ledger.add(self._session.subagent, self._in_effect(self._overall(found, changes)), changes)
            return run

        def try_again() -> None:
            for guard in slow:
                if note(run_on(GuardRun([guard], _PATIENT_SECONDS))).too_slow:
                    self._state.timeouts[guard] += 1
                else:
                    del self._state.timeouts[guard]

        slow = list(note(run_on(GuardRun(self._runnable(), _QUICK_SECONDS))).too_slow.values())
        return try_again if slow else None

    def _overall(self, breaches: list[Breach], changes: Sequence[Change]) -> list[Breach]:
        """Leave out what only revises the conversation's own work, such as a migration that it has added."""
        fired: dict[str, set[Guard]] = {}
        for breach in breaches:
            fired.setdefault(breach.path, set()).add(breach.guard)
        spared: set[tuple[str, str]] = set()
        joined = (self.ledger.from_the_start(change) for change in changes if change.path in fired)
        for whole in filter(None, joined):
            run = GuardRun(list(fired[whole.path]), _ONLY_TRY_SECONDS).on_changes([whole])
            still = {breach.guard.id for breach in run.breaches}.union(run.too_slow)
            spared.update((guard.id, whole.path) for guard in fired[whole.path] if guard.id not in still)
        return [breach for breach in breaches if (breach.guard.id, breach.path) not in spared]

    def _changed_paths(self) -> set[str]:
        """The file that `unless_changed` asks for may have been changed before the conversation began."""
        work_tree = self._state.work_tree
        return self.ledger.changed.union(work_tree.last_uncommitted() if work_tree else ())

    def _in_background(self, work: SecondTry | None) -> None:
        if work:
            self._wait_for(self._state.worker.submit(work))

    def _runnable(self) -> list[Guard]:
        guards, timeouts = self.rulebook.guards, self._state.timeouts
        return [guard for guard in guards if timeouts[guard] < _MOST_TIMEOUTS] if timeouts else guards

    def _in_effect(self, breaches: list[Breach]) -> list[Breach]:
        """A file that git ignores is no part of the project, unless a guard's `files` take it in."""
        is_ignored = self._project.access.is_ignored
        own = (each for each in breaches if each.guard.files or not (each.path and is_ignored(each.path)))
        return [breach for breach in self.rulebook.in_effect(own) if self.may_tell(breach.guard)]

    def _readable(self, changes: Sequence[Change]) -> list[Change]:
        return [change for change in changes if not self._is_private(change.path)]

    def _is_private(self, path: str) -> str:
        return self._project.access.why_forbidden(path)

    def _wait_for(self, work: Future[Any] | None, most_seconds: float = 60.0) -> None:
        if work:
            wait([work], min(self._deadline - _ANSWER_SECONDS - time.monotonic(), most_seconds))


class _IndexedDocuments:
    """Looks written rules up in the index. A file that is not there yet, or ever, is read from the disk."""

    def __init__(self, project: Project, catalog: Catalog) -> None:
        self.root = project.root
        self._project, self._catalog = project, catalog

    def has(self, path: str) -> bool:
        is_own = not os.path.isabs(path) and inside(self.root, self.root / path)
        return os.path.isfile(self.root / path) if is_own else bool(self._indexed(path))

    def records_in(self, path: str) -> Sequence[Record]:
        if (records := self._indexed(path)) or not self._project.access.allows(path):
            return records
        content = read_start(self.root / path, size=LARGEST_FILE)
        return records_of(path, content, self._project.settings.index.status_words)

    def status(self, record: Record) -> Status | None:
        return self._catalog.status(record)

    def forbidding(self) -> Sequence[Record]:
        return self._catalog.corpus.derived(with_forbids)

    def _indexed(self, path: str) -> Sequence[Record]:
        """The folder's own index also has the files that the agent loads by itself."""
        indexes = (self._project.documents.index, *self._project.indexes())
        return next(filter(None, (index.from_source(path) for index in indexes)), ())


def _unless_git_fails(look: Callable[[], list[Change] | None]) -> list[Change] | None:
    try:
        return look()
    except GitError as error:
        log.warning("cannot see what a command changed (%s)", str(error)[:200] or type(error).__name__)
        return None
