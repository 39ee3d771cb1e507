import numpy as np

from hookd.feedback.activity import Activity
from hookd.index.record_index import RecordIndex
from hookd.index.segment import VectorBlock, make_entry
from hookd.lru import LruCache
from hookd.records import Record


def record(name, **fields):
    return Record(id=name, source=name, title=name, passages=(), **fields)


def test_topics_come_from_tags_namespace_and_keywords_and_leave_with_their_record():
    first = record("a", tags=(" Auth! ",), namespace="decisions", keywords=("token",))
    second = record("b", tags=("auth",), namespace="patterns")
    index = RecordIndex("documents")
    index.update([make_entry(first), make_entry(second)])
    assert index.topic_counts() == {"auth": 2, "decisions": 1, "patterns": 1, "token": 1}
    assert index.on_topic("AUTH", namespace="patterns") == [second]
    assert index.without(lambda each: each.id == "a").topic_counts() == {"auth": 1, "patterns": 1}
    index.update(remove=["a"])
    assert index.topic_counts() == {"auth": 1, "patterns": 1}


def test_reading_a_cache_entry_keeps_it():
    cache = LruCache(2)
    cache.put("a", 1)
    cache.put("b", 2)
    cache.get("a")
    cache.put("c", 3)
    assert [cache.get(key) for key in "abc"] == [1, None, 3]


def test_use_is_written_in_batches_and_read_back_by_last_access(state, tmp_path):
    activity = Activity(tmp_path)
    for ids in (["a", "b"], ["c"], ["a"]):
        activity.note("prompt", ids, 100, "claude")
    assert not state.exists()
    activity.flush()
    reopened = Activity(tmp_path)
    assert [(use.id, use.times) for use in reopened.usage()] == [("a", 2), ("c", 1), ("b", 1)]
    assert [entry.ids for entry in reopened.journal()] == [("a",), ("c",), ("a", "b")]


def test_cosines_of_vectors_kept_as_bytes_are_close_to_the_true_ones():
    vectors = np.random.default_rng(0).standard_normal((200, 384), np.float32)
    vectors[:, 7] *= 12  # Some models have one dimension that is far larger than the rest.
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    block = VectorBlock("any", 384, np.array([0, 200, 201]))
    block.fill(np.arange(200), vectors)
    cosines = block.cosines(vectors[0])
    assert np.abs(cosines[:200] - vectors @ vectors[0]).max() < 0.01
    assert cosines[200] == 0
