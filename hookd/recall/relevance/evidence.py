"""Everything that is known for and against the likeliest records, in numbers."""

import math
import re
import statistics
from dataclasses import dataclass

import numpy as np

from hookd.index.corpus import Corpus
from hookd.index.segment import Mask
from hookd.recall.relevance.calibration import Mode
from hookd.recall.relevance.closeness import Closeness
from hookd.recall.relevance.matching import Matches, Table
from hookd.recall.relevance.query import Query
from hookd.recall.relevance.vocabulary import CHORE, everyday_counts
from hookd.records import Kind, Record
from hookd.text.terms import is_unspaced, words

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
# Only within these ranges does size count, so that it never makes up for a lack of any match.
_REQUEST_WORDS = (4, 14)
_PROJECT_ROWS = (40, 10_000)
_BINDING = (Kind.DECISION, Kind.RULE, Kind.FACT, Kind.IDENTITY, Kind.PREFERENCE)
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
    table, prompt = matches.records, _of_prompt(query)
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
        {name: values[numbers] for name, values in table.items()} | _of_records(corpus, records),
        prompt,
    )


def _best_passage(corpus: Corpus, number: int, matches: Matches, closeness: Closeness | None) -> int:
    rows = slice(corpus.starts[number] + 1, corpus.starts[number + 1])
    scores = _WORDS_IN_PASSAGE * matches.rows[rows] + (closeness.rows[rows] if closeness else 0)
    return int(scores.argmax()) if len(scores) else 0


def _of_records(corpus: Corpus, records: list[Record]) -> Table:
    # The more passages there are, the better the best of them matches by chance. A memory was put there on
    # purpose, so only the other memories count against it.
    rivals = [corpus.derived(_memory_rows) if r.is_captured else len(corpus.row_lengths) for r in records]
    return {
        "decision or rule": np.array([record.kind in _BINDING for record in records], np.float32),
        "task list": np.array([record.kind is Kind.TASKS for record in records], np.float32),
        "project size": np.log(np.clip(rivals, *_PROJECT_ROWS), dtype=np.float32),
    }


def _memory_rows(corpus: Corpus) -> int:
    return sum(len(record.passages) + 1 for record in corpus.records if record.is_captured)


def _of_prompt(query: Query) -> dict[str, float]:
    own = [term for term in query.terms if term not in query.borrowed] or query.terms
    length = sum(0.5 if is_unspaced(word) else 1 for word in words(query.request))
    return {
        "request length": math.log(np.clip(length, *_REQUEST_WORDS)),
        "says we": float(_OUR_OWN.search(query.request) is not None),
        "chore": float(CHORE.search(query.request) is not None),
        "everyday words": statistics.fmean([math.log1p(everyday_counts()[term]) for term in own] or [0]),
    }
