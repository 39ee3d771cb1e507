import pytest

from hookd.records import Record
from hookd.text.terms import keywords, normalise_topic, topics_of


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("  Tech-Debt ", "tech-debt"),
        ("C++!", "c"),
        ("Cafe\u0301", "café"),
        ("rate limits", "rate-limits"),
        ("?", ""),
    ],
)
def test_a_topic_keeps_only_letters_digits_and_hyphens(text, topic):
    assert normalise_topic(text) == topic


def test_keywords_are_the_five_most_frequent_that_say_something():
    text = f"the the the 2024 2024 db db {'x' * 31} {'x' * 31} one Cache cache two utf8 three four five"
    assert keywords(text) == ("cache", "one", "two", "utf8", "three")


def test_addresses_give_no_keywords():
    assert keywords("[Queue](docs/other.md) https://example.com/path") == ("queue",)


def test_topics_come_from_tags_namespace_and_keywords():
    record = Record(id="a", source="a", title="A", passages=(), tags=("On Call", "!"), keywords=("pager",))
    assert topics_of(record) == {"on-call", "context", "pager"}
