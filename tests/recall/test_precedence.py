import os
from datetime import date, timedelta

import pytest

from hookd.recall.budget import quote
from hookd.recall.conversation import Conversation
from hookd.recall.precedence import shortlist
from hookd.recall.prompt import detect_intent
from hookd.recall.ranking.gate import Verdict
from hookd.recall.session_start import always_on_rules
from hookd.records import Kind, Passage, Status, Tier
from tests.recall.shop import candidate, catalog, decision, record


def days_ago(days):
    return (date.today() - timedelta(days)).isoformat()


def shown(candidates, others=(), request="", weights=None, conversation=None, **options):
    index = catalog(*(each.record for each in candidates), *others, **options)
    listed = shortlist(index, candidates, request, weights or {})
    return quote(index, listed.choices, set(), conversation or Conversation(), listed.held)


def titles(*arguments, **options):
    return [memory.record.title for memory in shown(*arguments, **options)]


def test_the_end_of_a_chain_stands_in_for_its_start():
    first = decision("first", superseded_by=("docs/second.md",))
    second = decision("second", superseded_by=("docs/third.md",))
    (memory,) = shown([candidate(first), candidate(second)], [decision("third")])
    assert (memory.record.title, memory.text) == ("third", "We chose third.")
    assert memory.note == 'Replaces "first" (docs/first.md), which is superseded.'


def test_a_dead_record_with_no_successor_is_shown_and_labelled():
    (memory,) = shown([candidate(decision("old", status=Status.DEPRECATED))])
    assert memory.status is Status.DEPRECATED
    assert "no longer in force" in memory.note


def test_partial_supersession_is_noted_and_leaves_it_in_force():
    partly = decision("cache", status=Status.ACCEPTED, status_note="partially superseded by ADR-47")
    (memory,) = shown([candidate(partly)])
    assert memory.status is Status.ACCEPTED
    assert "partially superseded by ADR-47" in memory.note


def test_a_muted_successor_does_not_bring_back_what_it_replaced():
    old = decision("old", superseded_by=("docs/new.md",))
    assert titles([candidate(old)], [decision("new")], muted=["docs/new.md"]) == []


def test_the_current_spec_beats_its_archived_copy_even_from_below_the_gate():
    archived = record(
        "delta", Passage("Carts expire in a day.", "Requirement: Cart expiry"), status=Status.ARCHIVED
    )
    current = record("spec", "Intro.", Passage("A week, then they go.", "Requirement: Cart expiry"))
    (memory,) = shown([candidate(archived), candidate(current, 0.2, Verdict.HOLD)])
    assert (memory.record.title, list(memory.parts)) == ("spec", [1])


def test_near_duplicates_show_once_but_shared_boilerplate_is_no_duplicate():
    text = (
        "Sessions are kept in Redis for twelve hours and are renewed on every request that the shopper makes"
    )
    copies = [record("one", f"{text}."), record("two", f"{text} there.")]
    assert titles(list(map(candidate, copies))) == ["one"]
    differing = [record(name, text, *decision(name).passages) for name in ("red", "green")]
    assert titles(list(map(candidate, differing))) == ["red", "green"]


def test_tier_and_intent_settle_a_close_call_and_no_other():
    plain, critical = record("plain"), record("critical", tier=Tier.CRITICAL, namespace="patterns")
    assert titles([candidate(plain, 0.9), candidate(critical, 0.85)]) == ["critical", "plain"]
    assert titles([candidate(plain, 0.9), candidate(critical, 0.6)], weights={"patterns": 1.5})[0] == "plain"
    assert titles([candidate(critical, 0.3, Verdict.HOLD)], weights={"patterns": 1000}) == []
    pattern = record("pattern", namespace="patterns")
    assert (
        titles([candidate(plain, 0.9), candidate(pattern, 0.88)], weights={"patterns": 1.5})[0] == "pattern"
    )


def test_a_note_ages_and_an_accepted_decision_does_not():
    new = candidate(record("new", kind=Kind.NOTE, date=days_ago(1)), 0.88)
    assert titles([candidate(record("old", kind=Kind.NOTE, date=days_ago(900))), new])[0] == "new"
    assert titles([candidate(decision("old", status=Status.ACCEPTED, date=days_ago(900))), new])[0] == "old"


def test_temporary_records_expire_and_the_deprecated_tier_is_hidden(tmp_path):
    (tmp_path / "undated.md").touch()
    os.utime(tmp_path / "undated.md", (0, 0))
    records = [
        record("expired", tier=Tier.TEMPORARY, date=days_ago(8)),
        record("undated", tier=Tier.TEMPORARY, source="undated.md"),
        record("hidden", tier=Tier.DEPRECATED),
        record("fresh", tier=Tier.TEMPORARY, date=days_ago(5)),
    ]
    assert titles(list(map(candidate, records)), root=tmp_path) == ["fresh"]


@pytest.mark.parametrize(("request_", "count"), [("help with testing", 0), ("follow @testing here", 1)])
def test_a_manual_rule_must_be_named(request_, count):
    assert len(shown([candidate(record("testing", only_when_named=True))], request=request_)) == count


def test_nothing_weaker_stands_in_for_what_was_seen():
    best, *rest = (record(name, f"{name} " * 100) for name in ("best", "second", "third", "fourth"))
    conversation = Conversation()
    everything = list(map(candidate, (best, *rest)))
    conversation.mark_shown(shown(everything, conversation=conversation))
    assert titles(everything, conversation=conversation) == []
    assert titles([candidate(best), candidate(rest[2], 0.5, Verdict.POINT)], conversation=conversation) == []


def test_a_record_that_was_only_pointed_at_can_still_be_quoted():
    long, conversation = record("long", "word " * 100), Conversation()
    conversation.mark_shown(pointers := shown([candidate(long, 0.5, Verdict.POINT)]))
    assert pointers[0].text == ""
    assert shown([candidate(long)], conversation=conversation)[0].text.startswith("word")


def test_standing_rules_that_do_not_fit_become_pointers():
    rules = [record(f"rule{n:02}", f"Rule {n}. " * 100, tier=Tier.CONSTITUTIONAL) for n in range(20)]
    dead = record("dead", tier=Tier.CONSTITUTIONAL, status=Status.SUPERSEDED)
    me = record("me", kind=Kind.IDENTITY, source="memory:1")
    citations = always_on_rules(catalog(*rules, dead, me, record("plain")), Conversation(), 10_000)
    assert [citation.record for citation in citations] == [me, *rules]
    assert 4 <= sum(bool(citation.text) for citation in citations) <= 9


def test_a_long_constitution_gives_its_first_part_and_the_rest_can_still_surface():
    articles = [f"Article {n} holds. " * 50 for n in range(30)]
    constitution, conversation = record("constitution", *articles, tier=Tier.CONSTITUTIONAL), Conversation()
    conversation.mark_shown(rules := always_on_rules(catalog(constitution), conversation, 10_000))
    assert "first part" in rules[0].note
    assert shown([candidate(constitution, passage=0)], conversation=conversation) == []
    assert "Article 29" in shown([candidate(constitution, passage=29)], conversation=conversation)[0].text


@pytest.mark.parametrize(
    ("prompt", "intent"),
    [
        ("How do I add error handling to a route?", "how-to"),
        ("Where is the retry policy?", "location"),
        ("How does the cache work?", "explanation"),
        ("What's the difference between carts and baskets?", "comparison"),
        ("Why does checkout fail?", "troubleshooting"),
        ("rounding rules", "general"),
    ],
)
def test_intent(prompt, intent):
    assert detect_intent(prompt) == intent
