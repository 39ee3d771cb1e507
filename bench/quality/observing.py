"""The product's evidence for each case, gathered once so that many weights can be tried on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench.quality.cases import Case
from bench.quality.corpora import Embeddings
from hookd.recall.ranking.calibration import Mode
from hookd.recall.ranking.features import Evidence, QueryVectors, gather, match, measure
from hookd.recall.ranking.gate import CANDIDATES
from hookd.recall.ranking.query import Query, read_prompt
from hookd.recall.ranking.vocabulary import Rates

Read = Callable[[str, Sequence[str]], Query | None]


@dataclass(frozen=True, eq=False)
class Turn:
    query: Query
    evidence: Mapping[Mode, Evidence]


@dataclass(frozen=True)
class Observation:
    case: Case
    turns: Sequence[Turn | None]  # for its history, then its prompt; None where that is not a query


def observe(case: Case, embeddings: Embeddings, rates: Rates, read: Read = read_prompt) -> Observation:
    prompts = [*case.label.history, case.label.prompt]
    queries = [read(prompt, prompts[:number]) for number, prompt in enumerate(prompts)]
    return Observation(case, [_turn(case, each, embeddings, rates) if each else None for each in queries])


def _turn(case: Case, query: Query, embeddings: Embeddings, rates: Rates) -> Turn:
    matches = match(case.corpus, query, rates)
    meaning = QueryVectors(embeddings.identity, [embeddings.of(text) for text in query.texts])
    everything = np.ones(len(case.corpus.records), np.bool_)
    evidence = {}
    for mode in Mode:
        closeness = None if mode is Mode.KEYWORDS else measure(case.corpus, query, meaning, mode)
        evidence[mode] = gather(case.corpus, query, matches, closeness, CANDIDATES, everything)
    return Turn(query, evidence)
