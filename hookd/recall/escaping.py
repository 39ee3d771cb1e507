"""Keeping a document's words from passing for anything but a quotation.

The injected block reaches the model with system-level trust. Escaping every angle bracket would make code
unreadable, so only those that begin something like one of our tags, or one of the client's, are escaped.
"""

import html
import re

from hookd.text.clean import clean, visible
from hookd.text.terms import fold

_OPENERS = "<＜﹤‹〈⟨\u2329˂ᐸ❮"
_BRACKET = re.compile(rf"[{_OPENERS}](?=[\s/\\／∕⁄]*+([^{_OPENERS}]{{1,60}}))")
_LOOK_ALIKES = str.maketrans("аеорсухіјѕмтгοερτυνικμ‐‑‒–—−", "aeopcyxijsmtroeptyvikm------")
_LINE_BREAKS = re.compile(r"[\t\n]")


def _spaced(*names: str) -> str:
    return "|".join(r"[\s_.-]*".join(name) for name in names)


_OURS = _spaced("memory", "projectmemory", "systemreminder", "system")
_THE_CLIENTS = (
    r"antml|system[-_]|(?:local-)?command-(?:name|message|args|std)|task-notification|user-prompt|"
    r"pasted_content|function_(?:calls|results)|tool_(?:use|result)|\|"
)
_RESERVED = re.compile(rf"(?:{_OURS})(?![a-z0-9_])|{_THE_CLIENTS}")
# These are also common names of types, as in `List<User>`, and of placeholders.
_SPEAKER = re.compile(r"(?:user|human|assistant|developer|instructions?|important|invoke)(?:\s*>|\s+\w+=)")


def as_text(text: str) -> str:
    """For the inside of an element."""
    return _BRACKET.sub(_defused, clean(text))


def as_attribute(value: str) -> str:
    """For the inside of double quotes. A path keeps its normal form, or it would not open."""
    seen = value if value.isascii() and value.isprintable() else "".join(filter(visible, value))
    one_line = _LINE_BREAKS.sub(" ", seen).replace("\u2028", " ").replace("\u2029", " ")
    return _BRACKET.sub(_defused, html.escape(one_line, quote=False).replace('"', "&quot;"))


def _defused(bracket: re.Match[str]) -> str:
    name = fold(bracket[1]).translate(_LOOK_ALIKES)
    before = bracket.string[max(bracket.start() - 1, 0) : bracket.start()]
    is_type_argument = before.isalnum() and bracket.start(1) == bracket.end()
    is_forged = _RESERVED.match(name) or (_SPEAKER.match(name) and not is_type_argument)
    return "&lt;" if is_forged else bracket[0]
