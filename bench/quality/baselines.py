"""Plain BM25, cosine and rank fusion, each gated by one threshold. They share hookd's queries."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bench.quality.cases import Case
from bench.quality.corpora import Embeddings
from bench.quality.observing import Turn
from bench.quality.scoring import Choose
from hookd.index.corpus import Corpus
from hookd.models.embedding import Floats
from hookd.recall.ranking.features import best_by_record
from hookd.recall.ranking.gate import Candidate, Verdict

_SHOWN = 3
_FUSION_OFFSET = 60
_COSINES = (0.0, 0.3, 0.35, 0.4, 0.44, 0.48, 0.52, 0.58)

Scores = Callable[[Corpus, Turn], Floats]  # by record


class Baseline(NamedTuple):
    order: Scores
    gate: Scores
    thresholds: tuple[float, ...]

    def at(self, threshold: float) -> Choose:
        def choose(case: Case, turn: Turn) -> list[Candidate]:
            gate = self.gate(case.corpus, turn)
            best = np.argsort(-self.order(case.corpus, turn))[:_SHOWN]
            return [
                Candidate(case.corpus.records[number], 0, 0.5**place, Verdict.POINT, {})
                for place, number in enumerate(best)
                if gate[number] > threshold
            ]

        return choose


def baselines(embeddings: Embeddings) -> dict[str, Baseline]:
    @cache
    def cosine(corpus: Corpus, turn: Turn) -> Floats:
        found = corpus.similarities(embeddings.identity, embeddings.of(turn.query.texts[-1]))
        return best_by_record(corpus, found.rows)

    def fusion(corpus: Corpus, turn: Turn) -> Floats:
        places = np.argsort(np.argsort([-_bm25(corpus, turn), -cosine(corpus, turn)]))
        return np.asarray((1 / (_FUSION_OFFSET + places)).sum(axis=0), np.float32)

    return {
        "BM25": Baseline(_bm25, _bm25, (0, 5, 7, 8.5, 10, 12, 14, 18)),
        "vectors": Baseline(cosine, cosine, _COSINES),
        "rank fusion": Baseline(fusion, cosine, _COSINES),
    }


@cache
def _bm25(corpus: Corpus, turn: Turn) -> Floats:
    postings, lengths = corpus.postings(turn.query.terms), corpus.row_lengths
    rows_with = np.bincount(postings.term)[postings.term]
    rarity = np.log1p((len(lengths) - rows_with + 0.5) / (rows_with + 0.5))
    saturation = 1.2 * (0.25 + 0.75 * lengths[postings.row] / lengths.mean())
    scores = rarity * 2.2 * postings.times / (postings.times + saturation)
    return best_by_record(corpus, np.bincount(postings.row, scores, len(lengths)).astype(np.float32))
