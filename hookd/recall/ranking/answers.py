"""Works out what a short answer, such as "yes please" or "the second one", agrees to in Claude's reply."""

import re
from typing import NamedTuple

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
_ORDINALS = {
    "first": 0,
    "former": 0,
    "second": 1,
    "third": 2,
    "fourth": 3,
    "fifth": 4,
    "last": -1,
    "latter": -1,
}
_PICKS = re.compile(
    rf"\b(?P<ordinal>{'|'.join(_ORDINALS)})(?: (?:one|option|approach|way|idea)\b|\W*(?:please\W*)?$)"
    r"|(?:\b(?:option|approach|number|go with|go for|do) |#|^\W*)\(?"
    r"(?P<mark>[1-9](?![\w-]|\.\d)|(?<=option )[a-e]\b|[a-e](?=\W*(?:please\W*)?$))",
    re.IGNORECASE,
)
# The start of an option, as in "2. ", "b) ", "**Option B:**" or "(2) ".
_OPTION_MARK = re.compile(
    r"(?:^[ #*>-]*|(?<=[:;,.?] )|(?<= or ))"
    r"(?:\(?(?P<mark>[1-9a-e])[.)]\**\s|(?:option|approach) (?P<name>[1-9a-e])\b)",
    re.IGNORECASE | re.MULTILINE,
)
_BULLET = re.compile(r"^[-*+] (.+)", re.MULTILINE)


class Accepted(NamedTuple):
    text: str = ""
    is_choice: bool = False  # It is one of several options.


def accepted_by(request: str, reply: str) -> Accepted:
    """Return the part of the reply that a request picks or agrees to. Most requests do neither."""
    if not reply or len(request) > _LONGEST_ANSWER:
        return Accepted()
    pick = _PICKS.search(request)
    if pick and not _DECLINES.search(request, 0, pick.start()) and (option := _picked(pick, reply)):
        return Accepted(option.strip()[:_LONGEST_OFFER], is_choice=True)
    agrees = _AGREES.match(request) and not _DECLINES.search(request)
    if agrees and len(subject_terms(request)) <= _MOST_ANSWER_TERMS:
        return Accepted(_offer(reply)[-_LONGEST_OFFER:])
    return Accepted()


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


def _picked(pick: re.Match[str], reply: str) -> str:
    if pick["mark"]:
        return _marked_options(reply).get(pick["mark"].lower(), "")
    options = list(_marked_options(reply).values()) or _BULLET.findall(reply) or _alternatives(reply)
    number = _ORDINALS[pick["ordinal"].lower()]
    return options[number] if len(options) > max(number, 1) else ""


def _marked_options(reply: str) -> dict[str, str]:
    """Return the items of the reply's last numbered or lettered list, by their marks."""
    options: dict[str, str] = {}
    starts = list(_OPTION_MARK.finditer(reply))
    for found, following in zip(starts, [*starts[1:], None], strict=False):
        mark = (found["mark"] or found["name"]).lower()
        if found["mark"] and mark in "1a":
            options = {}
        text = reply[found.end() : following.start() if following else None]
        options.setdefault(mark, text.strip().partition("\n\n")[0])
    return options


def _alternatives(reply: str) -> list[str]:
    """Split an offer such as "Shall I cache it, or add an index?" into its options."""
    return re.split(r",? or |\? Or,? ", _offer(reply))
