"""Tells what kind of text a record is: one that says how things must be, or one that says what happened.

Rules and guides change what an agent does. Plans, session logs and summaries of finished work share the
words of a prompt just as often, but seldom do.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from hookd.index.corpus import Corpus
from hookd.recall.changelogs import is_changelog
from hookd.records import Kind, Passage, Record
from hookd.sources.discovery.conventions import is_conversation_log
from hookd.text.markdown import FENCED_CODE

_SAMPLED_PASSAGES = 8  # A long record is judged by this many passages, evenly spaced.
_RULE_BONUS = 0.1
_LISTING_COST = 0.25
HIGHEST_WORTH = 1 + _RULE_BONUS
_BINDING_KINDS = (Kind.DECISION, Kind.RULE, Kind.FACT, Kind.IDENTITY, Kind.PREFERENCE)

_GUIDE_NAME = re.compile(
    r"rule|guide|convention|contribut|develop|architect|design|playbook|principle|standard|style|polic"
    r"|workflow|contract|concept|context"
)
_WORKING_PAPER_PATH = re.compile(
    r"(?<![a-z])(?:plans?|tasks?|todos?|research|brainstorms?|drafts?|archived?)(?![a-z])"
)
_LOG_PATH = re.compile(
    r"(?<![a-z])(?:summar(?:y|ies)|sessions?|(?:work|dev)?logs?|journal|reports?|audits?|reviews?|progress|status"
    r"|handoffs?|retro(?:spective)?s?|prs?|completed?|resolved)(?![a-z])|20\d\d-?\d\d-?\d\d"
)
_OBLIGATION = re.compile(
    r"\b(?:must|never|always|shall|should|do not|don[’']t|avoid|prefer|deliberately|intentionally)\b"
)
_FINISHED_WORK = re.compile(
    r"\b(?:added|fixed|updated|implemented|created|removed|completed|passed|verified|changed|resolved)\b|✅"
)
_LISTING_LINE = re.compile(r"^(?: *[-*] \[[ xX]\]| *[-*] \[[^\]\n]*\]\(|.*[├└│]).*", re.MULTILINE)


def is_history(record: Record) -> bool:
    """Tell whether a record is a changelog or the log of a past conversation.

    Those have the words of every later request, so they are never shown for their subject alone.
    """
    return is_changelog(record) or (record.kind is Kind.DOC and is_conversation_log(record.source))


def genre_features(corpus: Corpus, records: Sequence[Record]) -> list[dict[str, float]]:
    """Return the features that do not depend on the prompt. They are worked out when first needed."""
    known = corpus.derived(_known_features)
    known.update({record.id: _own_features(record) for record in records if record.id not in known})
    return [known[record.id] for record in records]


def _known_features(_: Corpus) -> dict[str, dict[str, float]]:
    return {}


def _own_features(record: Record) -> dict[str, float]:
    path = record.source.lower()
    name = path.rpartition("/")[2]
    is_page = record.kind is Kind.DOC and not record.is_captured and not is_changelog(record)
    is_log = is_page and _LOG_PATH.search(path) is not None
    step = math.ceil(len(record.passages) / _SAMPLED_PASSAGES) or 1
    texts = [_prose(passage) for passage in record.passages[::step]] or [""]
    return {
        "decision or rule": float(record.kind in _BINDING_KINDS),
        "task list": float(record.kind is Kind.TASKS),
        "guide": float(is_page and not is_log and _GUIDE_NAME.search(name) is not None),
        "readme": float(is_page and name.startswith("readme")),
        "working paper": float(is_page and _WORKING_PAPER_PATH.search(path) is not None),
        "log": float(is_log),
        "obligations": sum(map(_obligations, texts)) / len(texts),
        "finished work": sum(map(_finished_work, texts)) / len(texts) if is_page else 0.0,
    }


class Wording(NamedTuple):
    listing: float  # The share of a passage that is code, a directory tree, a check list or a list of links.
    worth: float  # A factor near 1 for its match: more if it states a rule, and less if it is a listing.


def passage_wording(corpus: Corpus, record: Record, number: int) -> Wording:
    known = corpus.derived(_known_wordings)
    if (record.id, number) not in known:
        passage = record.passages[number]
        prose = _prose(passage)
        listing = 1 - len(prose) / max(len(passage.text), 1)
        worth = 1 + _RULE_BONUS * _obligations(prose) - _LISTING_COST * listing
        known[record.id, number] = Wording(listing, worth)
    return known[record.id, number]


def _known_wordings(_: Corpus) -> dict[tuple[str, int], Wording]:
    return {}


def _prose(passage: Passage) -> str:
    """Return a passage in lower case, without its code, directory trees, check boxes and lists of links."""
    return _LISTING_LINE.sub("", FENCED_CODE.sub("", passage.text)).lower()


def _finished_work(prose: str) -> float:
    return min(len(_FINISHED_WORK.findall(prose)) / 4, 1)


def _obligations(prose: str) -> float:
    return min(len(_OBLIGATION.findall(prose)) / 2, 1)
