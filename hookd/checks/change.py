"""Works out which lines a change adds and removes, and which new files were only moved."""

import codecs
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hookd.events import Change, Hunk
from hookd.files import inside, read_start

MAX_FILE_BYTES = 20 * 2**20

# Aligning two texts can take time in proportion to the product of their lengths in lines.
_MOST_ALIGNED = 4_000_000
_MOST_RENAMES_COMPARED = 10_000
_SNIFFED_CHARACTERS = 8000
_LAYOUT = b" \t\r\n'\"(),;"  # A formatter adds and removes these, and may also sort lines.
_IMPORT = re.compile(r"\s*(?:import|from|use)\b")
_TOKEN = re.compile(r"\w+")


class Line(NamedTuple):
    number: int  # From 1, or 0 if it is not known. A removed line has the number of the one in its place.
    text: str
    is_moved: bool = False  # The other side of the change has it too, perhaps in another layout.


class ChangedLines(NamedTuple):
    added: list[Line]
    removed: list[Line]


def text_of(content: bytes) -> str | None:
    """Return a source file's text, or None if it is binary. A stray byte costs only its own character."""
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf_16 else "utf-8-sig", errors="replace")
    if "\ufffd" in text and not is_utf_16 and text.replace("\ufffd", "").isascii():
        text = content.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    return None if "\0" in text[:_SNIFFED_CHARACTERS] else text


def read_text(root: Path, path: str, most_bytes: int = MAX_FILE_BYTES) -> str | None:
    """Return a file's text, or None if it is missing, binary, too large, or reached through a symlink."""
    if inside(root, root / path) != path or not (root / path).is_file():
        return None
    content = read_start(root / path, size=most_bytes + 1)
    return text_of(content) if len(content) <= most_bytes else None


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


@lru_cache(maxsize=4)  # The guards and the guesses ask one after the other.
def changed_lines(change: Change) -> ChangedLines:
    added: list[Line] = []
    removed: list[Line] = []
    for hunk in change.hunks:
        old, new = lines_of(hunk.old), lines_of(hunk.new)
        for gone, come in _differences(old, new):
            number = hunk.first_line
            is_same = _is_reformatted(old[gone.start : gone.stop], new[come.start : come.stop])
            added += [Line(number and number + position, new[position], is_same) for position in come]
            removed += [Line(number and number + come.start, old[position], is_same) for position in gone]
    return ChangedLines(_with_moves(added, removed), _with_moves(removed, added))


def added_lines(change: Change) -> list[Line]:
    """Return the lines that the file has really gained: none that is blank, or only moved or formatted."""
    return [line for line in changed_lines(change).added if line.text.strip() and not line.is_moved]


def removed_lines(change: Change) -> list[Line]:
    return [line for line in changed_lines(change).removed if line.text.strip() and not line.is_moved]


def without_layout(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _LAYOUT)


def is_only_layout(change: Change) -> bool:
    """Tell whether a change to a file is one that a formatter might have made."""
    if change.is_new_file or change.is_deleted or change.moved_from or not change.hunks:
        return False
    before = without_layout("".join(hunk.old for hunk in change.hunks))
    after = without_layout("".join(hunk.new for hunk in change.hunks))
    return before == after or (len(before) == len(after) and not added_lines(change))


def text_before(change: Change) -> str | None:
    """Return the whole file as it was, or None if the change does not show that."""
    text = change.content
    for hunk in reversed(change.hunks):
        if text is None or hunk.new not in text or (text and not hunk.new):
            return None
        text = text.replace(hunk.new, hunk.old, 1)
    return text


def completed(change: Change, on_disk: str | None, *, is_made: bool) -> Change:
    """Fill in the whole texts of a change that an event shows only in part, if the file on disk fits it."""
    if on_disk is None:
        return change
    if not any("\r" in hunk.old + hunk.new for hunk in change.hunks):
        on_disk = on_disk.replace("\r\n", "\n")  # An agent writes plain newlines, whatever the file has.
    if is_made:
        before = None if change.content is not None else text_before(replace(change, content=on_disk))
        return change if before is None else Change.between(change.path, before, on_disk)
    if change.content is not None or change.is_deleted:
        return Change.between(change.path, on_disk, None if change.is_deleted else change.content)
    after = on_disk
    for hunk in change.hunks:
        if not hunk.old or hunk.old not in after:
            return change
        after = after.replace(hunk.old, hunk.new, 1)
    return Change.between(change.path, on_disk, after)


def without_context(change: Change) -> Change:
    """Return a change with only its added and removed lines, which is far smaller."""
    return Change(change.path, _hunks_of(*changed_lines(change)), change.is_new_file)


def with_renames(changes: Sequence[Change]) -> list[Change]:
    """Join each new file to the deleted one that it mostly repeats, so that its old lines are not added."""
    deleted = {change.path: change.hunks[0].old for change in changes if change.is_deleted and change.hunks}
    created = [change for change in changes if change.is_new_file and change.content]
    is_affordable = len(deleted) * len(created) <= _MOST_RENAMES_COMPARED
    by_content = {text: path for path, text in deleted.items()}
    by_name = {posixpath.basename(path): path for path in deleted}
    moved: dict[str, Change] = {}
    for change in created:
        text = change.content or ""
        likely = [by_content.get(text), by_name.get(posixpath.basename(change.path))]
        candidates = (path for path in (*likely, *(deleted if is_affordable else ())) if path in deleted)
        if origin := next((path for path in candidates if path and _is_alike(deleted[path], text)), None):
            joined = Change.between(change.path, deleted.pop(origin), text)
            moved[change.path] = replace(joined, moved_from=origin)
            moved[origin] = Change(origin, (), is_deleted=True)  # It has lost no line.
    return [moved.get(change.path, change) for change in changes]


def without_lines_of(change: Change, other: Change) -> Change:
    """Keep of a change only what another one, which ends in the same text, makes too.

    For a merge these are the changes from its two parents, and what is left is the work of whoever merged.
    """
    if change.content is None:
        return change
    own, others = changed_lines(change), changed_lines(other)
    numbers, texts = {line.number for line in others.added}, {line.text for line in others.removed}
    hunks = _hunks_of(
        [line for line in own.added if line.number in numbers],
        [line for line in own.removed if line.text in texts],
    )
    is_new = change.is_new_file and other.is_new_file
    return Change(change.path, hunks, is_new, change.content, change.is_deleted)


def _hunks_of(added: list[Line], removed: list[Line]) -> tuple[Hunk, ...]:
    return (
        *(Hunk("", f"{line.text}\n", line.number) for line in added),
        *(Hunk(f"{line.text}\n", "", line.number) for line in removed),
    )


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    """Yield the positions of each run of old lines, with those of the new lines that replace it."""
    start = end = 0
    shorter = min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while end < shorter - start and old[-1 - end] == new[-1 - end]:
        end += 1
    gone, come = range(start, len(old) - end), range(start, len(new) - end)
    if not 1 < len(gone) * len(come) <= _MOST_ALIGNED:
        yield gone, come  # The lines that both have will count as moved.
        return
    matcher = SequenceMatcher(None, old[start : gone.stop], new[start : come.stop])
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if kind != "equal":
            yield gone[old_start:old_stop], come[new_start:new_stop]


def _is_reformatted(old: list[str], new: list[str]) -> bool:
    was, now = "\n".join(old), "\n".join(new)
    if _IMPORT.match(was) and sorted(_TOKEN.findall(was)) == sorted(_TOKEN.findall(now)):
        return True  # The imported names have been sorted.
    return without_layout(was) == without_layout(now) != b""


def _with_moves(lines: list[Line], others: list[Line]) -> list[Line]:
    """Mark one line as moved for each of the others that is the same but for its indentation."""
    unmatched = Counter(line.text.strip() for line in others if not line.is_moved)
    marked = []
    for line in lines if others else ():
        if not line.is_moved and unmatched[line.text.strip()] > 0:
            unmatched[line.text.strip()] -= 1
            line = line._replace(is_moved=True)
        marked.append(line)
    return marked or lines


def _is_alike(old: str, new: str) -> bool:
    """Tell whether at least half of the lines of each text are in the other, which is git's own bar."""
    before, after = set(lines_of(old)) - {""}, set(lines_of(new)) - {""}
    return 2 * len(before & after) >= max(len(before), len(after), 1)
