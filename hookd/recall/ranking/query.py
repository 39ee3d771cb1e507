"""Reads a prompt as a query: the terms to look up, and the texts to embed.

The user's own words, called the request, are separated from anything pasted, such as a log. A paste is
reduced to its distinct words, error lines first. A short follow-up, such as "and for refunds?", borrows the
words of earlier prompts. Words from a paste or an earlier prompt count for less than the request's own.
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
_EMBEDDED_BYTES = 600  # About 150 tokens.
_CARRIED_PROMPTS = 2  # A follow-up borrows from this many earlier prompts.
_FOLLOW_UP_TERMS = 5  # A request with more terms has a subject of its own.

_NOT_TYPED = ("<task-notification>", "<local-command-", "<bash-stdout>")
_INJECTED_TAGS = ("project-memory", "system-reminder")
_MOST_INJECTIONS = 200
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_REFERS_BACK = re.compile(
    r"^(?:and|but|so|or|ok|okay)\b|\b(?:what|how) about\b|\bwhat (?:if|else)\b"
    r"|\b(?:it|its|they|them|those|that|ones?|same|instead|too|then|there)\b",
    re.IGNORECASE,
)
_QUESTION_START = re.compile(
    r"(?:and |but |so )?(?:how|what|which|where|why|who|when|(?:can|do|should) we)", re.IGNORECASE
)

_END_CHARACTERS = 3000  # This much is read at each end of a long text.
_SEARCHED_CHARACTERS = 150_000  # This much at each end is searched for error lines.
_MOST_PASTES = 20
_MOST_ERROR_LINES = 8  # For each error mark, from the middle of a long paste.
_LONGEST_LINE = 240
_TYPED_LINES = 5  # If a prompt has more lines, some were probably pasted.
_LEAST_PROSE_SHARE = 0.6
_LEAST_LONE_WORDS = 4  # To count as typed, a line that touches the paste needs this many words.

_PASTE_OPENING, _PASTE_CLOSING = "<pasted_content", "</pasted_content"
_ERROR_MARKS = ("rror", "RROR", "xception", "FAIL", "ailed", "atal", "FATAL", "panic")
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’，、-][^\W\d_]+)*[,.?!:。？！]*")
_WORD = re.compile(r"[^\W_]+")
_SHORT_CODE = re.compile(r"[A-Za-z]{1,6}[0-9]{1,6}")


@dataclass(frozen=True)
class Query:
    request: str  # The user's own words.
    texts: tuple[str, ...]  # What to embed: the request, then the request with its paste or earlier prompts.
    terms: tuple[str, ...]
    identifiers: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # Labels and phrases that may name a record, such as "ADR-32".
    borrowed: Mapping[str, float] = field(default_factory=dict)  # The weight of each term not in the request.
    has_paste: bool = False
    is_english: bool = True


def read_prompt(prompt: str, history: Sequence[str] = ()) -> Query | None:
    """Return the query for a prompt, or None if it is only chatter, a notification or a bare command.

    `history` holds the conversation's last few prompts, oldest first.
    """
    request, paste = _request_and_paste(prompt)
    if paste:
        lines = _distinct_lines(paste)
        return _query(request, _distinct_words(lines), "\n".join(lines), PASTE_WEIGHT, has_paste=True)
    own = subject_terms(request)
    if (earlier := _earlier_requests(history)) and _is_follow_up(request, own):
        return _query(request, earlier, earlier, HISTORY_WEIGHT)
    return _query(request) if own else None


def read_search(text: str) -> Query:
    """Return the query for an explicit search. No part is taken for a paste, and it is embedded as is."""
    request = text[:_LONGEST_REQUEST]
    found = subject_terms(request) or terms(request)
    return Query(
        request,
        (text,),
        _first_distinct(found, _MOST_TERMS),
        _first_distinct(identifier_terms(request), _MOST_IDENTIFIERS),
        _names_in(request),
        is_english=is_english(request),
    )


def _query(
    request: str, context_words: str = "", context: str = "", weight: float = 1.0, *, has_paste: bool = False
) -> Query | None:
    """Build a query. `context` is the paste or the earlier prompts, and `context_words` is its short form."""
    own_terms, own_identifiers = subject_terms(request), identifier_terms(request)
    all_terms = _first_distinct(own_terms + subject_terms(context_words), _MOST_TERMS)
    identifiers = _first_distinct(own_identifiers + identifier_terms(context), _MOST_IDENTIFIERS)
    if not all_terms:
        return None
    texts = (
        [request, f"{request} {context_words}" if has_paste else f"{context_words} {request}"]
        if context_words
        else [request]
    )
    return Query(
        request,
        tuple(_clipped(text) for text in texts if text),
        all_terms,
        identifiers,
        _names_in(request),
        dict.fromkeys({*all_terms, *identifiers}.difference(own_terms, own_identifiers), weight),
        has_paste,
        is_english(request or context_words),
    )


def _names_in(request: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label_terms(request) + phrase_terms(request)))


def _first_distinct(found: list[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found))[:most]


def _clipped(text: str) -> str:
    return text[:_EMBEDDED_BYTES].encode(errors="ignore")[:_EMBEDDED_BYTES].decode(errors="ignore")


def _earlier_requests(history: Sequence[str]) -> str:
    """Return the last requests that had a subject, as one text."""
    requests = [_request_and_paste(prompt)[0][: _EMBEDDED_BYTES // 3] for prompt in history]
    return " ".join(list(filter(subject_terms, requests))[-_CARRIED_PROMPTS:])


def _is_follow_up(request: str, own: list[str]) -> bool:
    if len(own) > _FOLLOW_UP_TERMS or not _REFERS_BACK.search(request):
        return False
    # "Which ones don't?" follows up. "Thanks, that's it" does not.
    return bool(own or _QUESTION_START.match(request))


def _request_and_paste(prompt: str) -> tuple[str, str]:
    text = _without_injections(prompt).strip()
    if text.startswith(_NOT_TYPED):
        return "", ""
    command = _SLASH_COMMAND.match(text)
    request, paste = _split_off_pastes(text[command.end() :] if command else text)
    if len(request) > _LONGEST_REQUEST:
        half = _LONGEST_REQUEST // 2
        return f"{request[:half]} {request[-half:]}", f"{request[half:-half]}\n{paste}"
    return request, paste


def _without_injections(text: str) -> str:
    """Remove the blocks that hookd and Claude Code add, so that they are not read as the user's words."""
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
    pastes += _FENCED.findall(typed)
    lines = _FENCED.sub("", typed).strip().split("\n")
    if len(lines) > _TYPED_LINES:
        start = _prose_lines(lines)
        end = len(lines) - _prose_lines(lines[start:][::-1])
        pastes.append("\n".join(lines[start:end]))
        lines = lines[:start] + lines[end:]
    return "\n".join(lines).strip(), _abridged("\n".join(pastes)).strip()


def _split_marked(prompt: str) -> tuple[str, list[str]]:
    """Separate the typed text from the long pastes, which Claude Code marks with tags."""
    typed, pastes = [], []
    first, *marked = prompt.split(_PASTE_OPENING, _MOST_PASTES)
    for part in marked:
        paste, _, after = part.partition(">")[2].partition(_PASTE_CLOSING)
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


def _distinct_lines(paste: str) -> list[str]:
    """Return each line once, with those that report an error first."""
    lines = dict.fromkeys(line.strip() for line in paste.split("\n"))
    return sorted(lines, key=lambda line: not any(mark in line for mark in _ERROR_MARKS))


def _distinct_words(lines: list[str]) -> str:
    """Return each word once, leaving out numbers, hashes and times."""
    kept: dict[str, str] = {}
    for word in _WORD.findall("\n".join(lines)):
        if word.isalpha() or _SHORT_CODE.fullmatch(word):
            kept.setdefault(word.lower(), word)
    return " ".join(kept.values())
