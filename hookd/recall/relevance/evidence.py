"""Everything that is known for and against the likeliest records, in numbers."""

import math
import re
import statistics
from dataclasses import dataclass

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Floats, Mask
from hookd.recall.relevance.calibration import Mode
from hookd.recall.relevance.closeness import Closeness
from hookd.recall.relevance.matching import Matches, Table
from hookd.recall.relevance.query import Query
from hookd.recall.relevance.vocabulary import everyday_counts
from hookd.records import Kind, Record
from hookd.text.terms import words

# A rough order is enough to choose what the ranker sees.
_ROUGH_WEIGHTS = {
    "passage meaning": 1.0,
    "record meaning": 1.0,
    "stands out": 1.0,
    "passage words": 0.6,
    "record words": 0.6,
    "identifier": 0.3,
    "label": 9.0,
    "trigger": 9.0,
}
_WORDS_IN_PASSAGE = 0.5  # against its cosine, in choosing a record's best passage
_LONG_REQUEST = 20  # words; no longer request is any likelier to matter
_LARGE_PROJECT = 5000  # rows
_OUR_OWN = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Evidence:
    mode: Mode
    records: list[Record]
    passages: list[int]  # the best of each
    table: Table
    prompt: dict[str, float]


def gather(
    corpus: Corpus, query: Query, matches: Matches, closeness: Closeness | None, most: int, allowed: Mask
) -> Evidence:
    table, prompt = matches.records, _of_prompt(corpus, query)
    if closeness:
        table, prompt, allowed = (
            table | closeness.records,
            prompt | closeness.prompt,
            allowed & closeness.embedded,
        )
    rough = sum(weight * table[name] for name, weight in _ROUGH_WEIGHTS.items() if name in table) * allowed
    likeliest = np.argpartition(-rough, min(most, len(rough)) - 1)[:most]
    numbers = np.sort(likeliest[rough[likeliest] > 0])
    records = [corpus.records[number] for number in numbers]
    return Evidence(
        closeness.mode if closeness else Mode.KEYWORDS,
        records,
        [_best_passage(corpus, number, matches, closeness) for number in numbers],
        {name: values[numbers] for name, values in table.items()} | _of_kinds(records),
        prompt,
    )


def _best_passage(corpus: Corpus, number: int, matches: Matches, closeness: Closeness | None) -> int:
    rows = slice(corpus.starts[number] + 1, corpus.starts[number + 1])
    scores = _WORDS_IN_PASSAGE * matches.rows[rows] + (closeness.rows[rows] if closeness else 0)
    return int(scores.argmax()) if len(scores) else 0


def _of_kinds(records: list[Record]) -> Table:
    def marked(*kinds: Kind) -> Floats:
        return np.array([record.kind in kinds for record in records], np.float32)

    return {
        "decision or rule": marked(Kind.DECISION, Kind.RULE, Kind.FACT, Kind.IDENTITY, Kind.PREFERENCE),
        "task list": marked(Kind.TASKS),
    }


def _of_prompt(corpus: Corpus, query: Query) -> dict[str, float]:
    own = [term for term in query.terms if term not in query.borrowed] or query.terms
    return {
        "request length": math.log1p(min(len(words(query.request)), _LONG_REQUEST)),
        "question": float("?" in query.request or "？" in query.request),
        "says we": float(_OUR_OWN.search(query.request) is not None),
        "everyday words": statistics.fmean([math.log1p(everyday_counts()[term]) for term in own] or [0]),
        # The more passages there are, the better the best of them matches by chance.
        "project size": math.log(min(len(corpus.row_lengths), _LARGE_PROJECT)),
    }
