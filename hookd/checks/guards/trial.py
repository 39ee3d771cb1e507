"""Tries a project's guards on their examples, on today's code and on recent commits."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from hookd.access.policy import Access
from hookd.agents import reader_in
from hookd.checks.change import read_text
from hookd.checks.diff import Diff, MissingFileError, explaining_git
from hookd.checks.guards.engine import Breach, GuardRun, applies_to
from hookd.checks.guards.files import GuardFile, Mistake, fingerprint, slow_guard
from hookd.checks.guards.guard import Example, Guard, file_of, selects
from hookd.checks.guards.repository import Repository
from hookd.decisions.lineage import Lineage
from hookd.errors import HookdError
from hookd.events import Change
from hookd.git import GitError, ask_git
from hookd.paths import contains_home, printable, project_root
from hookd.protocol.changes import AuditFinding
from hookd.protocol.guards import GuardSummary, GuardSurvey, Matches, Unguarded
from hookd.records import Kind, Record, is_in_force
from hookd.restrictions import Reader
from hookd.sources.discovery.walk import discover
from hookd.sources.reader import read_files
from hookd.text.clean import one_line
from hookd.text.format import counted, shorten

_MOST_LISTED = 20  # Matches of one guard.
_LONGEST_EXAMPLE = 120


class GuardTrial:
    """One project, as one reader may see it. A guard whose source is private to them is left out."""

    def __init__(self, root: Path, reader: Reader | None = None) -> None:
        self.root = root
        self.access = Access.of(root, reader)
        self.repository = Repository(root)
        self.rulebook = self.repository.rulebook
        self._too_slow: dict[str, Guard] = {}

    def survey(
        self, sources: Collection[str] = (), *, examples: bool = False, commits: int = 0
    ) -> GuardSurvey:
        """Describe the guards of some sources, or all of them along with the decisions that have none."""

        def is_wanted(source: str, file: str) -> bool:
            is_named = not sources or not {source, file_of(source), file}.isdisjoint(sources)
            return is_named and not (
                self.access.why_private(file) or self.access.why_private(file_of(source) or file)
            )

        guards = [guard for guard in self.rulebook.guards if is_wanted(guard.source, guard.file)]
        files = [file for file in self.rulebook.files if is_wanted(file.source, file.path)]
        on = list(filter(self.rulebook.is_on, guards))
        in_code = self._in_code(on)
        in_history, searched = self._in_commits([guard for guard in on if not guard.command], commits)
        stale = {file.path for file in files if self.is_stale(file)}
        summaries = []
        for guard in guards:
            summary = self._summary(guard, guard.file in stale)
            summary.in_code, summary.in_history = in_code.get(guard.id), in_history.get(guard.id)
            if examples and not guard.forbidden_name:
                summary.failed_examples = list(failed_examples(guard))
                summary.missing_examples = missing_examples(guard)
            summaries.append(summary)
        summaries += [_invalid(mistake, file.source) for file in files for mistake in file.mistakes]
        return GuardSurvey(summaries, [] if sources else list(self._unguarded()), searched)

    def is_stale(self, file: GuardFile) -> bool:
        source = file_of(file.source)
        return bool(file.reviewed) and file.reviewed != fingerprint(self.repository.read(source))

    @cached_property
    def records(self) -> list[Record]:
        found = discover(self.access)
        return read_files(self.root, found.files, self.access.settings.status_words, found.metadata)

    @cached_property
    def records_in_force(self) -> list[Record]:
        lineage = Lineage(self.records)
        return [record for record in self.records if is_in_force(lineage.status(record), record.status_note)]

    @cached_property
    def readable_paths(self) -> list[str]:
        return [path for path in self.repository.paths if not self.access.why_forbidden(path)]

    def _summary(self, guard: Guard, is_stale: bool) -> GuardSummary:
        summary = GuardSummary(
            id=guard.id,
            source=guard.source,
            level=guard.level,
            state="ok",
            say=guard.say,
            file=guard.file,
            line=guard.line,
        )
        if why_off := self.rulebook.rule(guard.source).why_off:
            return replace(summary, state="off", reason=why_off)
        if guard.id in self._too_slow:
            return replace(summary, state="invalid", reason=slow_guard(guard).message)
        if is_stale:
            remedy = f"read it, and run hookd guards confirm {guard.source_file}"
            summary.state, summary.reason = "stale", f"its source has changed; {remedy}"
        # A guard on new files may well be there to keep a place empty.
        globs = [] if guard.new_file or guard.forbidden_name else [g for g in guard.files if g[:1] != "!"]
        summary.unmatched_files = [
            g for g in globs if not any(selects((g,), p) for p in self.repository.paths)
        ]
        summary.matches_no_files = bool(globs) and summary.unmatched_files == globs
        return summary

    def _unguarded(self) -> Iterator[Unguarded]:
        guarded = {guard.source for guard in self.rulebook.guards}
        considered = {file.source for file in self.rulebook.files}
        for record in self.records_in_force:
            names = {record.id, record.source}
            if record.kind is Kind.DECISION and guarded.isdisjoint(names):
                yield Unguarded(record.id, one_line(record.title), not considered.isdisjoint(names))

    def _in_code(self, guards: Sequence[Guard]) -> dict[str, Matches]:
        """Count the places that would fire each guard if they were written today."""
        counting = [replace(guard, new_file=None) for guard in guards if _shows_in_a_file(guard)]
        run = GuardRun(counting)
        for path in self.readable_paths:
            run.guards = [guard for guard in counting if applies_to(guard, path)]
            if run.guards and (text := read_text(self.root, path)) is not None:
                run.on_changes([Change.between(printable(path), None, text)])
        self._too_slow |= run.too_slow
        return _matches(counting, (("", breach) for breach in self.rulebook.in_effect(run.breaches)))

    def _recent_commits(self, most: int) -> list[list[str]]:
        """Return each commit with its parent and its day. A merge is left out, and so is the first."""
        listing = ("log", "--no-merges", "--min-parents=1", "--format=%H %P %as", f"--max-count={most}")
        try:
            return [line.split() for line in ask_git(self.root, *listing).splitlines()] if most else []
        except GitError:  # There is no repository, or no commit yet.
            return []

    def _in_commits(self, guards: Sequence[Guard], most: int) -> tuple[dict[str, Matches], int]:
        """Search back as far as this clone has the files. Also return how many commits that was."""

        def is_read(path: str) -> bool:
            return not self.access.why_forbidden(path) and any(applies_to(guard, path) for guard in guards)

        found: list[tuple[str, Breach]] = []
        searched = 0
        with suppress(MissingFileError):
            for commit, parent, day in self._recent_commits(most):
                diff = Diff(self.root, f"{parent}..{commit}")
                run = GuardRun(guards, too_slow=self._too_slow)
                run.on_changes((each for each in diff.changes(is_read) if is_read(each.path)), diff.paths)
                found += [(f"{commit[:8]} {day} ", each) for each in self.rulebook.in_effect(run.breaches)]
                searched += 1
        return _matches(guards, found) if searched else {}, searched


@contextmanager
def trial_in(folder: bytes) -> Iterator[GuardTrial]:
    """Yield the project that holds a folder, as whoever has started this process may see it."""
    root = project_root(folder)
    if contains_home(root):
        raise HookdError("a home directory is no project; run this inside one")
    with explaining_git(root):
        trial = GuardTrial(root, reader_in(folder))
        if trial.access.is_closed:
            raise HookdError("no file can be read until the settings are mended; run hookd doctor")
        yield trial


def missing_examples(guard: Guard) -> list[str]:
    return [kind for kind, examples in (("bad", guard.bad), ("good", guard.good)) if not examples]


def failed_examples(guard: Guard) -> Iterator[str]:
    for must_fire, examples in ((True, guard.bad), (False, guard.good)):
        for example in examples:
            run = _run_example(guard, example)
            shown = one_line(shorten(example.command or f"{example.path}: {example.text}", _LONGEST_EXAMPLE))
            if run.too_slow:
                yield f"{slow_guard(guard).message}: {shown}"
            elif bool(run.breaches) != must_fire:
                yield (
                    f"a bad example does not fire it: {shown}"
                    if must_fire
                    else f"a good example fires it: {shown}"
                )


def _run_example(guard: Guard, example: Example) -> GuardRun:
    if example.command:
        return GuardRun([guard]).on_command(example.command)
    before, after = example.before, example.text
    if before is None and guard.removes and not (guard.adds or guard.packages):
        before, after = after, ""
    is_new = example.new if example.new is not None else before is None and guard.new_file is not False
    change = Change.between(example.path.removeprefix("./"), None if is_new else before or "", after)
    return GuardRun([guard]).on_changes([change], example.changed)


def audit_findings(survey: GuardSurvey) -> Iterator[AuditFinding]:
    """Yield what `hookd audit` has to say of the guards. With none at all, it says nothing."""
    for guard in survey.guards:
        name, source = f"guard {guard.id}", file_of(guard.source)
        if guard.state == "invalid":
            message = f"{name}: {guard.reason}" if guard.id else guard.reason
            yield AuditFinding(kind="invalid-guard", source=guard.file, message=message, line=guard.line)
        elif guard.state == "stale":
            yield AuditFinding(kind="stale-guard", source=source, message=f"{name} is stale: {guard.reason}")
        if guard.matches_no_files:
            message = f"{name} matches no files: {', '.join(guard.unmatched_files)}"
            yield AuditFinding(
                kind="guard-without-files", source=guard.file, message=message, line=guard.line
            )
        if guard.level == "conflict" and guard.in_code and guard.in_code.count:
            places = counted(guard.in_code.count, "place")
            message = f"the code breaks {name} in {places}, such as {guard.in_code.first[0]}"
            yield AuditFinding(kind="broken-guard", source=source, message=message)
    if any(guard.file != file_of(guard.source) for guard in survey.guards):
        for each in (each for each in survey.unguarded if not each.is_considered):
            yield AuditFinding(kind="no-guards", source=file_of(each.source), message="has no guards")


def _shows_in_a_file(guard: Guard) -> bool:
    """Tell whether a file can break a guard just by being as it is."""
    is_about_change = guard.command or guard.removes or guard.unless_changed
    return not is_about_change and bool(guard.reads_lines or guard.new_file or guard.unless_file)


def _matches(guards: Sequence[Guard], found: Iterable[tuple[str, Breach]]) -> dict[str, Matches]:
    """Count each guard's breaches and list some, one from each file before a second from any."""
    matches = {guard.id: Matches() for guard in guards}
    in_file: Counter[tuple[str, str, str]] = Counter()
    ranked = []
    for prefix, breach in (each for each in found if not each[1].waiver):
        in_file[key := (breach.guard.id, prefix, breach.path)] += 1
        ranked.append((in_file[key], prefix, breach))
    for _, prefix, breach in sorted(ranked, key=lambda each: each[0]):
        own = matches[breach.guard.id]
        own.count += 1
        if len(own.first) < _MOST_LISTED:
            own.first.append(": ".join(filter(None, (prefix + breach.place, breach.quoted))))
    return matches


def _invalid(mistake: Mistake, source: str) -> GuardSummary:
    return GuardSummary(
        id=mistake.guard,
        source=source,
        level="",
        state="invalid",
        reason=mistake.message,
        file=mistake.file,
        line=mistake.line,
    )
