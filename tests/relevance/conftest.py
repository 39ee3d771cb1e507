import functools

import numpy as np
import pytest

from hookd.index.corpus import Corpus
from hookd.index.segment import Segment, make_entry, row_texts, vector_key
from hookd.models.embedding import EmbeddingModel
from hookd.recall.ranking.features import QueryVectors
from hookd.recall.ranking.gate import Verdict, judge, rank
from hookd.recall.ranking.query import read_prompt
from hookd.settings import load_configuration


@pytest.fixture(scope="session")
def model(model_dir):
    return EmbeddingModel(load_configuration().settings.model)


@pytest.fixture(scope="session")
def embed(model):
    return functools.cache(model.embed)


class Project:
    """Records in the real index, judged in one mode. Those in `waiting` have no vectors yet."""

    def __init__(self, records, mode, identity, embed, waiting=()):
        self._identity = {"meaning": identity, "other model": "another:model.onnx", "keywords": None}[mode]
        self._embed = embed
        segment = Segment.of([make_entry(record) for record in (*records, *waiting)])
        texts = [text for record in records for text in row_texts(record)]
        if self._identity and texts:
            keys = np.array([vector_key(text) for text in texts])
            segment.fill(self._identity, keys, np.array([embed(text) for text in texts]))
        self.corpus = Corpus([segment])

    def judged(self, prompt, history=(), eagerness=0.5, reply=""):
        query = read_prompt(prompt, history, reply)
        return query and judge(self.corpus, query, lambda: self._meaning(query.all_texts), eagerness)

    def shown(self, prompt, history=(), eagerness=0.5, reply=""):
        judgement = self.judged(prompt, history, eagerness, reply)
        candidates = judgement.candidates if judgement else []
        return [each.record for each in candidates if each.verdict is not Verdict.HOLD]

    def searched(self, text, limit=10, allowed=None):
        return rank(self.corpus, text, lambda: self._meaning([text]), limit, allowed)

    def _meaning(self, texts):
        return self._identity and QueryVectors(self._identity, [self._embed(text) for text in texts])


@pytest.fixture(scope="session")
def project(model, embed):
    def build(records, mode="meaning", waiting=(), embed=embed):
        return Project(records, mode, model.identity, embed, waiting)

    return build


@pytest.fixture(params=["meaning", "other model", "keywords"])
def mode(request):
    return request.param
