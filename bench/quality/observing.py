"""Computes the product's features for each case once, so that many sets of weights can be tried on them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench.quality.cases import Case, Setting
from bench.quality.corpora import Embeddings
from hookd.recall.ranking.calibration import Mode
from hookd.recall.ranking.features import (
    QueryVectors,
    RankingFeatures,
    collect_evidence,
    keyword_features,
    vector_features,
)
from hookd.recall.ranking.gate import CANDIDATES
from hookd.recall.ranking.query import Query, read_prompt
from hookd.recall.ranking.vocabulary import Rates

Read = Callable[[str, Sequence[str], str], Query | None]


@dataclass(frozen=True, eq=False)
class Turn:
    query: Query
    evidence: Mapping[Mode, RankingFeatures]


@dataclass(frozen=True)
class Observation:
    case: Case
    # One turn for each prompt of the history, and one for the prompt itself. None stands for one that is not
    # a query.
    turns: Sequence[Turn | None]


def observe(case: Case, embeddings: Embeddings, rates: Rates, read: Read = read_prompt) -> Observation:
    history = case.label.history
    # The earlier prompts of a real conversation are cases of their own.
    earlier = [] if case.setting is Setting.TYPED else history
    queries = [read(prompt, history[:number], "") for number, prompt in enumerate(earlier)]
    queries.append(read(case.label.prompt, history, case.reply))
    return Observation(case, [_turn(case, each, embeddings, rates) if each else None for each in queries])


def _turn(case: Case, query: Query, embeddings: Embeddings, rates: Rates) -> Turn:
    by_keyword = keyword_features(case.corpus, query, rates)
    vectors = QueryVectors(embeddings.identity, [embeddings.of(text) for text in query.all_texts])
    everything = np.ones(len(case.corpus.records), np.bool_)
    by_vector = {Mode.MEANING: vector_features(case.corpus, query, vectors), Mode.KEYWORDS: None}
    return Turn(
        query,
        {
            mode: collect_evidence(case.corpus, query, by_keyword, by_vector[mode], CANDIDATES, everything)
            for mode in Mode
        },
    )
