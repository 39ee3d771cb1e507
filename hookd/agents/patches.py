"""Reads the patches of `apply_patch`, the tool with which OpenAI's models edit files in several agents.

*** Begin Patch
*** Update File: cart.py
@@ def total():
-    return 0
+    return 1
*** End Patch
"""

import re
from collections.abc import Iterator

from hookd.events import Change, Edited, Hunk, Session

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.M)
_MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")
_HUNK = re.compile(r"^(?:@@|\*\*\* End of File).*\n?", re.M)


def patch_applied(name: str, session: Session, patch: str) -> Edited:
    """A patch tells nothing of a file that it deletes, and may add one that is there already."""
    _, *parts = _FILE.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0] + "\n")
    changes: dict[str, Change] = {}
    unseen = []
    for action, written, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = written.strip()
        if action == "Update":
            if move := _MOVE.match(body):
                changes[path] = Change(path, (), is_deleted=True)  # It has lost no line.
                path, body = move[1].strip(), body[move.end() :]
            earlier = changes[path].hunks if path in changes else ()
            changes[path] = Change(path, (*earlier, *_hunks(body)))
        else:
            unseen.append(path)
            added = Change.between(path, None, _side(body, "+"))
            changes[path] = added if action == "Add" else Change(path, (), is_deleted=True)
    is_whole = all(change.content is not None for change in changes.values())
    return Edited(name, session, tuple(changes.values()), is_whole, tuple(unseen))


def _hunks(body: str) -> Iterator[Hunk]:
    for text in filter(None, _HUNK.split(body)):
        yield Hunk(_side(text, "- "), _side(text, "+ "))


def _side(text: str, marks: str) -> str:
    """Return the lines that have one of these marks. An empty line is one of context without its space."""
    lines = text.removesuffix("\n").split("\n") if text else []
    return "".join(f"{line[1:]}\n" for line in lines if (line[:1] or " ") in marks)
