"""A prompt, read as a query.

Telling a person's own words from what they pasted, and boiling the paste down.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from hookd.recall.ranking.vocabulary import is_english, subject_terms
from hookd.text.terms import identifier_terms, label_terms, phrase_terms, terms

PASTE_WEIGHT = 0.5
HISTORY_WEIGHT = 0.6

_MOST_TERMS = 120
_MOST_IDENTIFIERS = 40
_LONGEST_REQUEST = 2000
_EMBEDDED_BYTES = 600  # about 150 tokens
_CARRIED_PROMPTS = 2
_FOLLOW_UP_TERMS = 5  # a request with more has a subject of its own

_NOT_TYPED = ("<task-notification>", "<local-command-", "<bash-stdout>")
_INJECTED_TAGS = ("project-memory", "system-reminder")
_MOST_INJECTIONS = 200
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_REFERS_BACK = re.compile(
    r"^(?:and|but|so|or|ok|okay)\b|\b(?:what|how) about\b|\bwhat (?:if|else)\b"
    r"|\b(?:it|its|they|them|those|that|ones?|same|instead|too|then|there)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:and |but |so )?(?:how|what|which|where|why|who|when|(?:can|do|should) we)", re.IGNORECASE
)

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


@dataclass(frozen=True)
class Query:
    request: str  # the person's own words
    texts: tuple[str, ...]  # to embed: the request, then the paste or the earlier prompts that it is about
    terms: tuple[str, ...]
    identifiers: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # the labels and phrases by which it may be calling for a record
    borrowed: Mapping[str, float] = field(default_factory=dict)  # weights of terms from outside the request
    has_paste: bool = False
    is_english: bool = True


def read_prompt(prompt: str, history: Sequence[str] = ()) -> Query | None:
    """None for what is not a query. `history` is the conversation's last few prompts, oldest first."""
    request, paste = _parts(prompt)
    if paste:
        lines = distinctive_lines(paste)
        return _query(request, digest(lines), "\n".join(lines), PASTE_WEIGHT, has_paste=True)
    own = subject_terms(request)
    if (earlier := _earlier(history)) and _follows_up(request, own):
        return _query(request, earlier, earlier, HISTORY_WEIGHT)
    return _query(request) if own else None


def read_search(text: str) -> Query:
    """Every word counts, and the caller embeds the text as it is."""
    request = text[:_LONGEST_REQUEST]
    found = subject_terms(request) or terms(request)
    return Query(
        request,
        (text,),
        _first(found, _MOST_TERMS),
        _first(identifier_terms(request), _MOST_IDENTIFIERS),
        _names(request),
        is_english=is_english(request),
    )


def _query(
    request: str, gist: str = "", source: str = "", weight: float = 1.0, *, has_paste: bool = False
) -> Query | None:
    """`source` is the text that the request is about, and `gist` is its words."""
    own_terms, own_identifiers = subject_terms(request), identifier_terms(request)
    all_terms = _first(own_terms + subject_terms(gist), _MOST_TERMS)
    identifiers = _first(own_identifiers + identifier_terms(source), _MOST_IDENTIFIERS)
    if not all_terms:
        return None
    texts = [request, f"{request} {gist}" if has_paste else f"{gist} {request}"] if gist else [request]
    return Query(
        request,
        tuple(_clipped(text) for text in texts if text),
        all_terms,
        identifiers,
        _names(request),
        dict.fromkeys({*all_terms, *identifiers}.difference(own_terms, own_identifiers), weight),
        has_paste,
        is_english(request or gist),
    )


def _parts(prompt: str) -> tuple[str, str]:
    text = _without_injections(prompt).strip()
    if text.startswith(_NOT_TYPED):
        return "", ""
    command = _SLASH_COMMAND.match(text)
    request, paste = split_prompt(text[command.end() :] if command else text)
    if len(request) > _LONGEST_REQUEST:
        half = _LONGEST_REQUEST // 2
        return f"{request[:half]} {request[-half:]}", f"{request[half:-half]}\n{paste}"
    return request, paste


def _without_injections(text: str) -> str:
    for tag in _INJECTED_TAGS:
        opening, closing = f"<{tag}>", f"</{tag}>"
        first, *rest = text.split(opening, _MOST_INJECTIONS)
        kept = [first]
        for part in rest:
            if closing in part:
                kept.append("\n" + part.rpartition(closing)[2])
            elif not part.startswith("\n"):  # a mention of the tag, not a block that was cut short
                kept.append(opening + part)
        text = "".join(kept)
    return text


def _earlier(history: Sequence[str]) -> str:
    """The last requests that had a subject."""
    requests = [_parts(prompt)[0][: _EMBEDDED_BYTES // 3] for prompt in history]
    return " ".join(list(filter(subject_terms, requests))[-_CARRIED_PROMPTS:])


def _follows_up(request: str, own: list[str]) -> bool:
    if len(own) > _FOLLOW_UP_TERMS or not _REFERS_BACK.search(request):
        return False
    return bool(own or _ASKS.match(request))  # "which ones don't?", but not "thanks, that's it"


def _names(request: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label_terms(request) + phrase_terms(request)))


def _first(found: list[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found))[:most]


def _clipped(text: str) -> str:
    return text[:_EMBEDDED_BYTES].encode(errors="ignore")[:_EMBEDDED_BYTES].decode(errors="ignore")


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
