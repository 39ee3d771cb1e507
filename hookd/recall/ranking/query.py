"""Reads a prompt as a query: the terms to look up, and the texts to embed.

A paste is reduced to its distinct words, error lines first, and they count for less than the user's own. A
short answer such as "yes please" stands for what Claude offered (`answers.py`). The conversation so far is a
second query, called the background. The less a prompt says itself, the more its background counts. A prompt
on a new subject has none, and is judged as if it came first.
"""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice

from hookd.recall.ranking.answers import accepted_by
from hookd.recall.ranking.pastes import LONGEST_REQUEST, distinct_lines, distinct_words, request_and_paste
from hookd.recall.ranking.vocabulary import is_english, subject_terms
from hookd.text.redact import redact
from hookd.text.sentences import split_sentences
from hookd.text.terms import identifier_terms, label_terms, phrase_terms, terms, words

_MOST_TERMS = 120
_MOST_IDENTIFIERS = 40
_LONGEST_SUBJECT = 4000
_EMBEDDED_BYTES = 600  # About 150 tokens.

_REPLY_CHARACTERS = 800  # The background has this much of the end of Claude's last reply.
_EARLIER_REQUESTS = 2
# The background's share of a match, for a prompt with no terms. It is half of this for one with 4 terms.
_BACKGROUND_SHARE = 0.7
_HALVING_TERMS = 4
# A prompt is judged alone if it has this many terms, and the background has at most this part of them.
# A longer one is more often a remark on the work in hand than a new question, whatever its words.
_TERMS_OF_NEW_SUBJECT = range(2, 11)
_NEW_SUBJECT_OVERLAP = 0.25
_UNRELATED_SHARE = 0.25  # Scales the share for a prompt that has no term in common with its background.
_SAME_SUBJECT_OVERLAP = 0.5  # The share is whole once the background has this part of the prompt's terms.

# The parts of an address, such as "https" and "github", match every document that links anywhere.
_ADDRESS = re.compile(r"\bhttps?://\S+")
_CHANGES_SUBJECT = re.compile(
    r"(?:^|[.!?,;\n] *)(?:(?:ok(?:ay)?|now|and|but|so|on|an?|one|totally|completely),? ){0,4}"
    r"(?:(?:separate|different|another|new|next|other|unrelated) "
    r"(?:thing|topic|question|issue|subject|note|matter|task|problem)"
    r"|unrelated(?:ly)?|separately|moving on|(?:switching|changing) (?:gears|topics?|subjects?)) ?[:,.;–—-]",
    re.IGNORECASE,
)
_FOLLOWS_UP = re.compile(
    r"^(?:(?:ok|okay|yes|no),? )?(?:and|but|so|or|then)\b|\b(?:what|how) about\b|\bwhat (?:if|else)\b"
    r"|^\W*(?:\w+ ){0,4}(?:it|its|they|them|those|that)\b|\b(?:same|instead|too|ones)\b",
    re.IGNORECASE,
)
_QUESTION_START = re.compile(
    r"(?:and |but |so )?(?:how|what|which|where|why|who|when|(?:can|do|should) we)", re.IGNORECASE
)


@dataclass(frozen=True)
class Query:
    request: str  # The user's own words.
    texts: tuple[str, ...]  # What to embed: the subject and then, if there is a paste, the two together.
    terms: tuple[str, ...]
    identifiers: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # Labels and phrases that may name a record, such as "ADR-32".
    pasted: Set[str] = frozenset()  # The terms that only a paste has.
    is_english: bool = True
    accepted: str = ""  # The words of Claude's that a short answer agrees to.
    background: "Query | None" = None  # Claude's last reply and the earlier requests.
    background_share: float = 0.0

    @property
    def subject(self) -> str:
        """What is being asked for, in the user's words or in those that they agreed to."""
        return f"{self.request} {self.accepted}".strip()

    @property
    def all_texts(self) -> tuple[str, ...]:
        return self.texts + (self.background.texts if self.background else ())


def read_prompt(prompt: str, history: Sequence[str] = (), reply: str = "") -> Query | None:
    """Return the query for a prompt, or None if it is only chatter, a notification or a bare command.

    `history` holds the conversation's last few prompts, oldest first. `reply` is what Claude said last.
    """
    request, paste = request_and_paste(prompt)
    changes_subject = _CHANGES_SUBJECT.search(request) is not None
    query = _own_query(request, "" if paste or changes_subject else accepted_by(request, reply), paste)
    background = None if changes_subject else _background(history, reply)
    if background is None or _is_new_subject(query, background):
        return query if query.terms else None
    # "Which ones don't?" follows up. "Thanks, that's it" does not.
    if not query.terms and not _QUESTION_START.match(request):
        return None
    return replace(query, background=background, background_share=_background_share(query, background))


def read_search(text: str) -> Query:
    """Return the query for an explicit search. No part is taken for a paste, and it is embedded as is."""
    request = text[:LONGEST_REQUEST]
    found = subject_terms(request) or terms(request)
    return Query(
        request,
        (text,),
        _first_distinct(found, _MOST_TERMS),
        _first_distinct(identifier_terms(request), _MOST_IDENTIFIERS),
        _names_in(request),
        is_english=is_english(request),
    )


def subject_of(query: Query) -> str:
    """Return what makes two prompts the same: their words, whatever the case, spacing and punctuation."""
    return " ".join([*words(redact(query.subject[:_LONGEST_SUBJECT])), *sorted(query.pasted)]).casefold()


def _own_query(request: str, accepted: str, paste: str) -> Query:
    subject = _without_padding(f"{request}\n{accepted}".strip())
    lines = distinct_lines(_ADDRESS.sub(" ", paste))
    pasted_words = distinct_words(lines)
    own_terms, own_identifiers = subject_terms(subject), identifier_terms(subject)
    all_terms = _first_distinct(own_terms + subject_terms(pasted_words), _MOST_TERMS)
    identifiers = _first_distinct(own_identifiers + identifier_terms("\n".join(lines)), _MOST_IDENTIFIERS)
    texts = (subject, f"{subject} {pasted_words}" if pasted_words else "")
    return Query(
        request,
        tuple(_clipped(text) for text in texts if text),
        all_terms,
        identifiers,
        _names_in(request),
        {*all_terms, *identifiers}.difference(own_terms, own_identifiers),
        is_english(subject or pasted_words),
        accepted,
    )


def _without_padding(request: str) -> str:
    """Drop web addresses, sentences such as "Ok, leave that.", and all that precedes "Separate thing:"."""
    request = _ADDRESS.sub(" ", request)
    request = next(filter(subject_terms, reversed(_CHANGES_SUBJECT.split(request))), request)
    sentences = split_sentences(request, is_chat=True)
    return " ".join(filter(subject_terms, sentences)).strip() or request.strip()


def _background(history: Sequence[str], reply: str) -> Query | None:
    requests = filter(subject_terms, (request_and_paste(prompt)[0] for prompt in reversed(history)))
    earlier = [_clipped(_without_padding(request)) for request in islice(requests, _EARLIER_REQUESTS)]
    ending = _ADDRESS.sub(" ", reply[-_REPLY_CHARACTERS:])
    text = " ".join((ending, *earlier)).strip()
    if not (found := subject_terms(text)):
        return None
    # The requests' vectors are still cached from when they were asked. The reply counts only by its words,
    # since embedding it too found no more records.
    return Query(text, tuple(filter(None, earlier)), _first_distinct(found, _MOST_TERMS))


def _is_new_subject(query: Query, background: Query) -> bool:
    """Tell whether a prompt can stand alone, and has little in common with what came before."""
    if query.pasted or query.accepted or _FOLLOWS_UP.search(query.request):
        return False
    shared = set(query.terms).intersection(background.terms)
    return len(query.terms) in _TERMS_OF_NEW_SUBJECT and len(shared) <= _NEW_SUBJECT_OVERLAP * len(
        query.terms
    )


def _background_share(query: Query, background: Query) -> float:
    """Say how much of a match should come from the background, from 0 to 1."""
    own = {term for term in query.terms if term not in query.pasted}
    share = _BACKGROUND_SHARE / (1 + len(own) / _HALVING_TERMS)
    if not own or _FOLLOWS_UP.search(query.request):
        return share
    overlap = len(own.intersection(background.terms)) / len(own)
    return share * min(_UNRELATED_SHARE + (1 - _UNRELATED_SHARE) * overlap / _SAME_SUBJECT_OVERLAP, 1)


def _names_in(request: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label_terms(request) + phrase_terms(request)))


def _first_distinct(found: list[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found))[:most]


def _clipped(text: str) -> str:
    return text[:_EMBEDDED_BYTES].encode(errors="ignore")[:_EMBEDDED_BYTES].decode(errors="ignore")
