"""Cleans a memory before it is written anywhere.

Credentials are redacted, control codes and text that hookd itself injected are removed, and limits
are checked.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import structs

from hookd.errors import HookdError
from hookd.memory_format.model import MAX_LABEL_CHARACTERS, MAX_LIST_LENGTH, MAX_TEXT_CHARACTERS, Memory
from hookd.text.clean import visible
from hookd.text.redact import redact

_LONGEST_REFERENCE = 1024
_CONTROLS = re.compile(r"\x1b\[[0-9;]{0,40}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")  # With a terminal's colours.
# These match only what hookd writes. Text that names a tag, or shows one in a sentence or in code, is kept.
_UNTIL_NEXT_BLOCK = r"(?:(?!</?project-memory>).)*+"
_ELEMENT = r'<memory source="[^<>\n]*>(?:(?!</?memory\b).)*+</memory>'
_PREAMBLE = r"Quoted from this project's records\.(?: Reference material[^\n]*?say so\.)?"
_INJECTED = re.compile(
    rf"(?<!`)<project-memory>\s*(?:{_PREAMBLE}|{_ELEMENT}){_UNTIL_NEXT_BLOCK}</project-memory>"
    # A block that was cut short ends with its last whole element, since what follows may be a person's words.
    rf'|<project-memory>\s*{_PREAMBLE}(?:\s*{_ELEMENT})*+(?:\s*<memory source="[^<>\n]*\Z)?'
    # One element that was copied out of a block has a title, and lines of its own.
    rf'|^(?=<memory source="[^<>\n]* title="[^<>\n]*>(?:\n|</memory>)){_ELEMENT}(?:\s*</project-memory>)?$',
    re.DOTALL | re.MULTILINE,
)


class Sanitized(NamedTuple):
    memory: Memory
    notes: tuple[str, ...]  # Sentences that tell the user what was taken out.


def sanitize(memory: Memory) -> Sanitized:
    """Return the memory as it may be stored, or raise an error. Sanitizing the result changes nothing."""
    _check_length("the text", memory.text.strip(), MAX_TEXT_CHARACTERS)
    text = _CONTROLS.sub("", memory.text.replace("\r\n", "\n").replace("\r", "\n")).strip()
    own_text = _without_injected(text)
    plain = structs.replace(_with_tidy_labels(memory), text=own_text)
    if not visible(own_text).strip():
        cause = "only what hookd itself injected" if own_text != text else "empty"
        raise HookdError(f"the text is {cause}; say what to remember")
    safe = structs.replace(_with_redacted_labels(plain), text=_redacted(own_text))
    _check_length("the text", safe.text, MAX_TEXT_CHARACTERS)
    notes = {
        "Text that hookd had injected was left out.": own_text != text,
        "A credential was replaced by [REDACTED].": safe != plain,
    }
    return Sanitized(safe, tuple(note for note, applies in notes.items() if applies))


def sanitize_labels(memory: Memory) -> Memory:
    """Sanitize every field but the text."""
    return _with_redacted_labels(_with_tidy_labels(memory))


def amend(before: Memory, changes: dict[str, Any]) -> Sanitized:
    """Change some fields and sanitize the result. A namespace that nobody chose follows a change of type."""
    if before.namespace == _default_namespace(before):
        changes = {"namespace": ""} | changes
    return sanitize(structs.replace(before, **changes))


def _default_namespace(memory: Memory) -> str:
    return "decisions" if memory.type == "decision" else "context"


def has_injected(text: str) -> bool:
    """Tell whether a text holds a block that hookd wrote for an agent."""
    return _INJECTED.search(text) is not None


def _without_injected(text: str) -> str:
    while (shorter := _INJECTED.sub("", text).strip()) != text:
        text = shorter
    return text


def _with_tidy_labels(memory: Memory) -> Memory:
    return structs.replace(
        memory,
        namespace=_label("the namespace", memory.namespace) or _default_namespace(memory),
        author=_label("the author", memory.author),
        tags=_labels("tags", memory.tags, MAX_LABEL_CHARACTERS),
        supersedes=_labels("superseded records", memory.supersedes, _LONGEST_REFERENCE),
        applies_to=_labels("globs", memory.applies_to, _LONGEST_REFERENCE),
    )


def _with_redacted_labels(memory: Memory) -> Memory:
    return structs.replace(
        memory,
        namespace=_redacted(memory.namespace),
        author=_redacted(memory.author),
        tags=tuple(dict.fromkeys(map(_redacted, memory.tags))),
        supersedes=tuple(dict.fromkeys(map(_redacted, memory.supersedes))),
        applies_to=tuple(dict.fromkeys(map(_redacted, memory.applies_to))),
    )


def _redacted(text: str) -> str:
    """Some scripts need invisible characters, so those are removed only if they hide a credential."""
    redacted = text and redact(text)
    bare = visible(redacted)
    if bare != text and (again := redact(bare)) != bare:
        redacted = again
    return redacted.strip()


def _label(what: str, label: str, longest: int = MAX_LABEL_CHARACTERS) -> str:
    _check_length(what, label, longest)
    return " ".join(visible(" ".join(label.split())).split())


def _labels(what: str, labels: Iterable[str], longest: int) -> tuple[str, ...]:
    tidy = tuple(
        dict.fromkeys(filter(None, (_label(f"one of the {what}", each, longest) for each in labels)))
    )
    if len(tidy) > MAX_LIST_LENGTH:
        raise HookdError(f"there are {len(tidy):,} {what}, and the limit is {MAX_LIST_LENGTH}; give fewer")
    return tidy


def _check_length(what: str, text: str, longest: int) -> None:
    if len(text) > longest:
        raise HookdError(f"{what} has {len(text):,} characters, and the limit is {longest:,}; shorten it")
