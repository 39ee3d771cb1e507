"""The parts from which the agents read a hook's JSON and write its answer."""

import json
from typing import Any

import msgspec

from hookd import events
from hookd.events import Change, Event, Hunk, Session

_USUAL_READ_LINES = 2000


class JsonObject:
    """A JSON object whose shape is the client's to change. A field that is missing or odd reads as empty."""

    def __init__(self, value: object) -> None:
        self.values: dict[str, Any] = value if isinstance(value, dict) else {}

    @classmethod
    def parse(cls, payload: bytes) -> "JsonObject":
        """Raise ValueError unless the payload is a JSON object."""
        try:
            value = msgspec.json.decode(payload)
        except (ValueError, RecursionError):
            try:  # A paste that was cut in the middle of an emoji leaves half a surrogate pair.
                value = json.loads(payload.decode("utf-8-sig", errors="replace"))
            except RecursionError:
                value = None
        if not isinstance(value, dict):
            raise ValueError("not a hook event")
        return cls(value)

    def text(self, *names: str) -> str:
        """Return the first of these fields that is text."""
        found = next((value for name in names if isinstance(value := self.values.get(name), str)), "")
        return found if found.isascii() else found.encode(errors="replace").decode()

    def texts(self, name: str) -> list[str]:
        values = self.values.get(name)
        return [each for each in (values if isinstance(values, list) else [values]) if isinstance(each, str)]

    def number(self, name: str) -> int:
        return value if isinstance(value := self.values.get(name), int) else 0

    def within(self, *names: str) -> "JsonObject":
        """Return the object that these keys lead to."""
        return JsonObject(self.values.get(names[0])).within(*names[1:]) if names else self


def started(name: str, session: Session, source: str) -> Event:
    if source == "resume":
        return events.Started(name, session, "resumed")
    return events.Started(name, session, "compacted" if source == "compact" else "new")


def file_read(name: str, session: Session, path: str, first: int = 0, count: int = 0) -> Event:
    first = max(first, 1)
    return events.FileRead(name, session, path, range(first, first + (max(count, 0) or _USUAL_READ_LINES)))


def text_replaced(name: str, session: Session, path: str, old: str, new: str) -> Event:
    """Replacing nothing writes the whole file."""
    if not old:
        return file_written(name, session, path, new)
    return events.Edited(name, session, (Change(path, (Hunk(old, new),)),))


def file_written(name: str, session: Session, path: str, content: str, is_new: bool = False) -> Event:
    """Unless the file is known to be new, the daemon looks up what it held."""
    change = Change.between(path, None, content)
    return events.Edited(name, session, (change,), is_whole=True, unseen=() if is_new else (path,))


def command_run(name: str, session: Session, command: str, has_failed: bool, output: str) -> Event:
    return events.Failed(name, session, command, output) if has_failed else events.Ran(name, session, command)


def nested_answer(event: Event, context: str, message: str) -> bytes:
    """Return an answer in the shape that Claude Code began. Codex voids one that has any other key."""
    answer: dict[str, object] = {"systemMessage": message} if message else {}
    if context:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    return msgspec.json.encode(answer) if answer else b""
