"""Works out what a short answer, such as "yes please", agrees to in Claude's reply."""

import re

from hookd.recall.ranking.vocabulary import subject_terms
from hookd.text.sentences import split_sentences

_LONGEST_ANSWER = 120  # A longer prompt says for itself what it is about.
_MOST_ANSWER_TERMS = 3
_LONGEST_OFFER = 400
_LEAST_OFFER_TERMS = 4  # "Shall I go ahead?" has fewer, so it is read together with what precedes it.
_CLOSING_SENTENCES = 4  # An offer is looked for in this many sentences at the end of the reply.

_AGREES = re.compile(
    r"\W*(?:(?:ok(?:ay)?|great|good|perfect|cool|alright|please|so)\W+)*"
    r"(?:y|yes|yeah|yep|yup|sure|ok(?:ay)?\W*$|agreed|approved|proceed|sounds (?:good|great|right)|please do"
    r"|(?:let[’']?s )?(?:go (?:ahead|for (?:it|that))|do (?:it|that|so|both)))\b",
    re.IGNORECASE,
)
_DECLINES = re.compile(r"\b(?:no|not|nope|don[’']?t|neither|never|skip|later)\b", re.IGNORECASE)
_OFFERS = re.compile(
    r"\?\W*$|\b(?:i (?:can|could|propose|suggest|recommend|would|plan to)|i[’'](?:d|ll)|let me know"
    r"|if you(?:[’']d)? (?:want|like)|we (?:could|can|should)|next step)\b",
    re.IGNORECASE,
)


def accepted_by(request: str, reply: str) -> str:
    """Return the part of the reply that a request agrees to. For most requests that is ""."""
    if len(request) > _LONGEST_ANSWER or not _AGREES.match(request) or _DECLINES.search(request):
        return ""
    return _offer(reply)[-_LONGEST_OFFER:] if len(subject_terms(request)) <= _MOST_ANSWER_TERMS else ""


def _offer(reply: str) -> str:
    """Return what the end of a reply proposes or asks, or "" if it only reports."""
    sentences = split_sentences(reply, is_chat=True)
    closing = range(len(sentences))[-_CLOSING_SENTENCES:]
    if not (offers := [number for number in closing if _OFFERS.search(sentences[number])]):
        return ""
    start, end = offers[0], offers[-1] + 1
    while start and len(subject_terms(" ".join(sentences[start:end]))) < _LEAST_OFFER_TERMS:
        start -= 1
    return " ".join(sentences[start:end])
