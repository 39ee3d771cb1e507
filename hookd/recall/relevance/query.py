"""A prompt, read as a query."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hookd.recall.relevance.paste import digest, distinctive_lines, split_prompt
from hookd.recall.relevance.vocabulary import is_english, subject_terms
from hookd.text.names import identifier_terms, label_terms, phrase_terms
from hookd.text.terms import terms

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
