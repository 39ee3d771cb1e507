"""Asks for more evidence as a conversation is told more about one topic.

A prompt's topic is taken to be its best candidates. Each of those that the conversation has been shown raises
the bar for the rest, so a new topic starts from the usual bar however long the conversation is. A record that
comes after a better one must clear a higher bar too.
"""

from collections.abc import Sequence

from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.ranking.gate import Candidate
from hookd.records import Record

_TOPIC_CANDIDATES = 6
# These are in log-odds.
_TOPIC_WIDTH = 2.5  # A candidate that is further behind the best is on another topic.
FURTHER_COST = 1.0  # For any record but the prompt's first.
TOPIC_COST = 1.0  # For each other record on the topic that has been shown.
REPEAT_COST = 0.7  # For each passage that has been quoted from the same record.


def needed_margin(
    catalog: Catalog,
    record: Record,
    candidates: Sequence[Candidate],
    conversation: Conversation,
    *,
    is_first: bool,
) -> float:
    """Return how far a record must clear the bar, given what the conversation has been told."""

    def shown(each: Record) -> list[int] | None:
        return None if each.is_always_on_rule else conversation.shown_passages(each, catalog.status(each))

    best = candidates[:_TOPIC_CANDIDATES]
    topic = [each.record for each in best if each.margin >= best[0].margin - _TOPIC_WIDTH]
    told = sum(shown(other) is not None for other in topic if other.id != record.id)
    return FURTHER_COST * (not is_first) + TOPIC_COST * told + REPEAT_COST * len(shown(record) or ())
