"""Describes what a change does to the rules themselves, so that a reviewer sees it."""

from collections.abc import Iterator

from msgspec.structs import replace

from hookd.checks.change import added_lines, text_before
from hookd.checks.diff import Diff
from hookd.checks.guards.files import is_guard_file, parse_guard_file
from hookd.checks.guards.guard import Guard, file_of
from hookd.checks.guards.repository import Repository, records_of
from hookd.events import Change
from hookd.git import ask_git
from hookd.paths import printable
from hookd.protocol.changes import CheckFinding
from hookd.records import Kind, Record
from hookd.sources.discovery.conventions import is_markup, is_metadata_file, metadata_files_of
from hookd.text.clean import one_line


def may_hold_rules(path: str) -> bool:
    return is_guard_file(path) or is_markup(path) or is_metadata_file(path)


def rule_changes(changes: list[Change], repository: Repository) -> Iterator[CheckFinding]:
    """Yield a finding for each guard or decision that is removed, altered or superseded."""
    yield from _guard_changes([change for change in changes if is_guard_file(change.path)], repository)
    guarded = {file_of(file.source) for file in repository.rulebook.files if file.guards}
    for change in changes:
        if is_markup(change.path) and change.hunks:
            yield from _record_changes(change, repository, change.path in guarded)
        elif is_metadata_file(change.path) and change.hunks:
            yield from _metadata_changes(change, repository)
        elif change.is_deleted and change.path in guarded:
            record = repository.rulebook.rule(change.path).record
            yield _finding(record, change.path, 1, "This change moves the file away, so its guards are off.")


def number_collisions(
    changes: list[Change], diff: Diff, repository: Repository, with_other_branches: bool
) -> Iterator[CheckFinding]:
    """Yield a finding for each decision that has the number of one that the change adds."""
    texts = {change.path: change.content for change in changes if change.content}
    new_paths = [e.path for e in diff.entries if e.path in texts and (not e.old_id or e.path != e.old_path)]
    if not new_paths:
        return
    # These load the parsers, which most changes do not need.
    from hookd.decisions import branches
    from hookd.decisions.names import is_only_about_a_decision, label_of
    from hookd.decisions.numbering import Numbering

    added = {
        path: record
        for path in Numbering.of_files(new_paths).numbers
        for record in records_of(path, texts[path].encode(), repository.settings.status_words)
        if record.id == path and not is_only_about_a_decision(record)
    }
    if not added:
        return
    root = repository.root
    gone = {e.old_path for e in diff.entries if e.old_id and (not e.new_id or e.path != e.old_path)}
    there = ask_git(root, "ls-tree", "-r", "-z", "--name-only", diff.onto).split("\0") if diff.onto else []
    numbering = Numbering.of_files([*(path for path in there if path not in gone), *added])
    # A record that is only renamed brings no number that was not there.
    kept_numbers = Numbering.of_files(gone).numbers.values()
    checked = [path for path in added if numbering.numbers[path] not in kept_numbers]
    rivals = [
        (path, added.get(other) or branches.record_on(root, diff.onto, other), "")
        for path in checked
        for other in numbering.rivals_of(path)
    ]
    if with_other_branches:
        elsewhere = branches.collisions_with_branches(root, numbering.numbers, checked)
        rivals += ((path, rival, f" on the branch {branch.name}") for path, rival, branch in elsewhere)
    for path, rival, place in rivals:
        if rival:
            reason = (
                f"This change adds a second {label_of(added[path])}: this record{place} has that number too."
            )
            yield _finding(rival, path, 1, printable(f"{reason} Renumber one of them."))


def _guard_changes(changes: list[Change], repository: Repository) -> Iterator[CheckFinding]:
    before = _guards_in({change.path: text_before(change) for change in changes})
    after = _guards_in({change.path: change.content for change in changes})
    for name, old in before.items():
        record, new = repository.rulebook.rule(old.source).record, after.get(name)
        if new is None:
            yield _finding(record, old.file, 1, f"This change removes the guard `{name}`.")
        elif _effect(new) != _effect(old):
            yield _finding(record, new.file, new.line, f"This change alters the guard `{name}`.")


def _guards_in(texts: dict[str, str | None]) -> dict[str, Guard]:
    files = (parse_guard_file(path, text.encode()) for path, text in texts.items() if text)
    return {guard.id: guard for file in files for guard in file.guards}


def _effect(guard: Guard) -> Guard:
    return replace(guard, file="", line=0, bad=(), good=())


def _record_changes(change: Change, repository: Repository, is_guarded: bool) -> Iterator[CheckFinding]:
    def rules_in(text: str | None) -> dict[str, Record]:
        records = records_of(change.path, text.encode(), repository.settings.status_words) if text else ()
        return {r.id: r for r in records if is_guarded or r.kind is Kind.DECISION or r.forbids}

    before, after = rules_in(text_before(change)), rules_in(change.content)
    line = next((line.number for line in added_lines(change)), 1)
    for key in before | after:
        if reason := _what_became_of(before.get(key), after.get(key)):
            yield _finding(after.get(key) or before[key], change.path, line, f"This change {reason}.")


def _metadata_changes(change: Change, repository: Repository) -> Iterator[CheckFinding]:
    """Describe what a change to a file such as kep.yaml does to the record beside it."""
    for path in (path for path in repository.documents if change.path in metadata_files_of(path)):
        if change.content is not None and not repository.metadata_of(path):
            continue
        content, words = repository.read(path), repository.settings.status_words
        before, after = (
            records_of(path, content, words, (change.path, (text or "").encode()))
            for text in (text_before(change), change.content)
        )
        line = next((line.number for line in added_lines(change)), 1)
        for old, new in zip(before, after, strict=False):
            if reason := _what_became_of(old, new):
                yield _finding(new, change.path, line, f"This change {reason}.")


def _what_became_of(old: Record | None, new: Record | None) -> str:
    if new is None:
        return "removes this record"
    if old is None:
        return f"adds this record, which supersedes {', '.join(new.supersedes)}" if new.supersedes else ""
    if old.status != new.status:
        return f"turns this record from {old.status or 'having no status'} to {new.status or 'having none'}"
    if dropped := [name for name in old.forbids if name not in new.forbids]:
        return f"no longer has this record forbid `{'`, `'.join(dropped)}`"
    return "alters this record" if _substance(old) != _substance(new) else ""


def _substance(record: Record) -> tuple[object, ...]:
    words = " ".join(passage.text for passage in record.passages).split()
    return record.title, words, record.governs, record.forbids, record.supersedes, record.tier


def _finding(record: Record, path: str, line: int, reason: str) -> CheckFinding:
    return CheckFinding(
        source=record.source,
        title=one_line(record.title),
        status=record.status,
        status_note=record.status_note,
        path=path,
        line=max(line, 1),
        reason=reason,
        kind="rule-change",
    )
