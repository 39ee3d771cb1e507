"""Separates the user's own words, called the request, from what was pasted or injected beside them.

Every step reads a bounded amount of text, since a prompt may hold megabytes of log.
"""

import re
from itertools import takewhile

from hookd.agents import all_agents
from hookd.text.markdown import FENCED_CODE

LONGEST_REQUEST = 2000

_NOT_TYPED = tuple(mark for agent in all_agents() for mark in agent.notification_marks)
_INJECTED_TAGS = ("project-memory", *(tag for agent in all_agents() for tag in agent.injected_tags))
_PASTE_TAGS = tuple(agent.paste_tag for agent in all_agents() if agent.paste_tag)
_MOST_INJECTIONS = 200
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")

_END_CHARACTERS = 3000  # This much is read at each end of a long text.
_SEARCHED_CHARACTERS = 150_000  # This much at each end is searched for error lines.
_MOST_PASTES = 20
_MOST_ERROR_LINES = 8  # For each error mark, from the middle of a long paste.
_LONGEST_LINE = 240
_TYPED_LINES = 5  # If a prompt has more lines, some were probably pasted.
_LEAST_PROSE_SHARE = 0.6
_LEAST_LONE_WORDS = 4  # To count as typed, a line that touches the paste needs this many words.

_ERROR_MARKS = ("rror", "RROR", "xception", "FAIL", "ailed", "atal", "FATAL", "panic")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’，、-][^\W\d_]+)*[,.?!:。？！]*")
_WORD = re.compile(r"[^\W_]+")
_SHORT_CODE = re.compile(r"[A-Za-z]{1,6}[0-9]{1,6}")


def request_and_paste(prompt: str) -> tuple[str, str]:
    """Return what the user typed and what they pasted. Both are empty for a notification."""
    text = _without_injections(prompt).strip()
    if text.startswith(_NOT_TYPED):
        return "", ""
    command = _SLASH_COMMAND.match(text)
    request, paste = _split_off_pastes(text[command.end() :] if command else text)
    if len(request) > LONGEST_REQUEST:
        half = LONGEST_REQUEST // 2
        return f"{request[:half]} {request[-half:]}", f"{request[half:-half]}\n{paste}"
    return request, paste


def _without_injections(text: str) -> str:
    """Remove the blocks that hookd and the agents add, so that they are not read as the user's words."""
    for tag in _INJECTED_TAGS:
        opening, closing = f"<{tag}>", f"</{tag}>"
        first, *rest = text.split(opening, _MOST_INJECTIONS)
        kept = [first]
        for part in rest:
            if closing in part:
                kept.append("\n" + part.rpartition(closing)[2])
            elif not part.startswith("\n"):  # The text only mentions the tag. It is not a truncated block.
                kept.append(opening + part)
        text = "".join(kept)
    return text


def _split_off_pastes(prompt: str) -> tuple[str, str]:
    """Return the typed text and the pasted text, both of bounded length."""
    typed, pastes = _split_marked(prompt)
    typed = _abridged(typed).strip()
    pastes += [block[0] for block in FENCED_CODE.finditer(typed)]
    lines = FENCED_CODE.sub("", typed).strip().split("\n")
    if len(lines) > _TYPED_LINES:
        start = _prose_lines(lines)
        end = len(lines) - _prose_lines(lines[start:][::-1])
        pastes.append("\n".join(lines[start:end]))
        lines = lines[:start] + lines[end:]
    return "\n".join(lines).strip(), _abridged("\n".join(pastes)).strip()


def _split_marked(prompt: str) -> tuple[str, list[str]]:
    """Separate the typed text from the long pastes, which a client marks with tags."""
    if not (tag := next((tag for tag in _PASTE_TAGS if f"<{tag}" in prompt), "")):
        return prompt, []
    typed, pastes = [], []
    first, *marked = prompt.split(f"<{tag}", _MOST_PASTES)
    for part in marked:
        paste, _, after = part.partition(">")[2].partition(f"</{tag}")
        pastes.append(_abridged(paste))
        typed.append(after.partition(">")[2])
    return "\n".join((first, *typed)), pastes


def _abridged(text: str) -> str:
    """Shorten a long text to its two ends, and the lines between them that report an error."""
    if len(text) <= 3 * _END_CHARACTERS:
        return text
    if len(text) > 2 * _SEARCHED_CHARACTERS:
        text = text[:_SEARCHED_CHARACTERS] + text[-_SEARCHED_CHARACTERS:]
    middle = []
    for mark in _ERROR_MARKS:
        end = _END_CHARACTERS
        for _ in range(_MOST_ERROR_LINES):
            if (found := text.find(mark, end, -_END_CHARACTERS)) < 0:
                break
            before = text[found - _LONGEST_LINE // 2 : found].rpartition("\n")[2]
            after = text[found : found + _LONGEST_LINE].partition("\n")[0]
            middle.append(before + after)
            end = found + len(after)
    between = "\n".join(dict.fromkeys(middle))[: _END_CHARACTERS - 2]
    return "\n".join((text[:_END_CHARACTERS], between, text[-_END_CHARACTERS:]))


def _prose_lines(lines: list[str]) -> int:
    """Count the leading lines that the user seems to have typed."""
    paragraph = list(takewhile(str.strip, lines))
    if len(paragraph) <= _TYPED_LINES and all(map(_is_prose, paragraph)):
        return len(paragraph)
    return int(_is_prose(lines[0]) and len(lines[0].split()) >= _LEAST_LONE_WORDS)


def _is_prose(line: str) -> bool:
    pieces = line.split()
    plain = sum(_PLAIN_WORD.fullmatch(piece) is not None for piece in pieces)
    return line[0].isalnum() and plain >= _LEAST_PROSE_SHARE * len(pieces)


def distinct_lines(paste: str) -> list[str]:
    """Return each line once, with those that report an error first."""
    lines = dict.fromkeys(line.strip() for line in paste.split("\n"))
    return sorted(lines, key=lambda line: not any(mark in line for mark in _ERROR_MARKS))


def distinct_words(lines: list[str]) -> str:
    """Return each word once, leaving out numbers, hashes and times."""
    kept: dict[str, str] = {}
    for word in _WORD.findall("\n".join(lines)):
        if word.isalpha() or _SHORT_CODE.fullmatch(word):
            kept.setdefault(word.lower(), word)
    return " ".join(kept.values())
