"""Telling a person's own words from what they pasted, and boiling the paste down."""

import re
from itertools import takewhile

_END_CHARACTERS = 3000  # read at either end of a long text
_SEARCHED_CHARACTERS = 150_000  # and searched for failures
_MOST_PASTES = 20
_MOST_ALARMS = 8  # of each kind, from the middle of a long paste
_LONGEST_LINE = 240
_TYPED_LINES = 5  # more than this, and some of it was probably pasted
_LEAST_PROSE_SHARE = 0.6
_LEAST_LONE_WORDS = 4  # for a line that no blank line sets apart

_OPENING, _CLOSING = "<pasted_content", "</pasted_content"
_ALARMS = ("rror", "RROR", "xception", "FAIL", "ailed", "atal", "FATAL", "panic")
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’，、-][^\W\d_]+)*[,.?!:。？！]*")
_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"[A-Za-z]{1,6}[0-9]{1,6}")


def split_prompt(prompt: str) -> tuple[str, str]:
    """The request and the paste, both of bounded length."""
    typed, pastes = _split_marked(prompt)
    typed = _abridged(typed).strip()
    pastes += _FENCED.findall(typed)
    lines = _FENCED.sub("", typed).strip().split("\n")
    if len(lines) > _TYPED_LINES:
        start = _prose_lines(lines)
        end = len(lines) - _prose_lines(lines[start:][::-1])
        pastes.append("\n".join(lines[start:end]))
        lines = lines[:start] + lines[end:]
    return "\n".join(lines).strip(), _abridged("\n".join(pastes)).strip()


def distinctive_lines(paste: str) -> list[str]:
    """Each line once, those that report a failure first."""
    lines = dict.fromkeys(line.strip() for line in paste.split("\n"))
    return sorted(lines, key=lambda line: not any(alarm in line for alarm in _ALARMS))


def digest(lines: list[str]) -> str:
    """Each word once, without the numbers, hashes and times."""
    kept: dict[str, str] = {}
    for word in _WORD.findall("\n".join(lines)):
        if word.isalpha() or _CODE.fullmatch(word):
            kept.setdefault(word.lower(), word)
    return " ".join(kept.values())


def _split_marked(prompt: str) -> tuple[str, list[str]]:
    """Claude Code puts tags around a long paste."""
    typed, pastes = [], []
    first, *marked = prompt.split(_OPENING, _MOST_PASTES)
    for part in marked:
        paste, _, after = part.partition(">")[2].partition(_CLOSING)
        pastes.append(_abridged(paste))
        typed.append(after.partition(">")[2])
    return "\n".join((first, *typed)), pastes


def _abridged(text: str) -> str:
    """Both ends, and between them only the lines that report a failure."""
    if len(text) <= 3 * _END_CHARACTERS:
        return text
    if len(text) > 2 * _SEARCHED_CHARACTERS:
        text = text[:_SEARCHED_CHARACTERS] + text[-_SEARCHED_CHARACTERS:]
    middle = []
    for alarm in _ALARMS:
        end = _END_CHARACTERS
        for _ in range(_MOST_ALARMS):
            if (found := text.find(alarm, end, -_END_CHARACTERS)) < 0:
                break
            before = text[found - _LONGEST_LINE // 2 : found].rpartition("\n")[2]
            after = text[found : found + _LONGEST_LINE].partition("\n")[0]
            middle.append(before + after)
            end = found + len(after)
    between = "\n".join(dict.fromkeys(middle))[: _END_CHARACTERS - 2]
    return "\n".join((text[:_END_CHARACTERS], between, text[-_END_CHARACTERS:]))


def _prose_lines(lines: list[str]) -> int:
    """How many of the first lines a person seems to have typed."""
    paragraph = list(takewhile(str.strip, lines))
    if len(paragraph) <= _TYPED_LINES and all(map(_is_prose, paragraph)):
        return len(paragraph)
    return int(_is_prose(lines[0]) and len(lines[0].split()) >= _LEAST_LONE_WORDS)


def _is_prose(line: str) -> bool:
    pieces = line.split()
    plain = sum(_PLAIN_WORD.fullmatch(piece) is not None for piece in pieces)
    return line[0].isalnum() and plain >= _LEAST_PROSE_SHARE * len(pieces)
