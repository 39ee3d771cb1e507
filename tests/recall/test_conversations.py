import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from hookd.recall.conversation import MOST_RECORDS, Conversation, Conversations
from hookd.recall.ranking.query_embedder import QueryEmbedder
from hookd.recall.render.block import Citation
from hookd.recall.spec_folders import asks_for_change
from tests.recall.shop import (
    ABOUT_GRAPHQL,
    ABOUT_MONEY,
    ABOUT_POLLING,
    CONSTITUTION,
    GRAPHQL,
    MONEY,
    POLLING,
    SHOP,
    WEBHOOKS,
    record,
)
from tests.support.home import KEYWORDS_ONLY, eventually, write_files

SPECS = {
    "specs/001-gift-cards/spec.md": "# Gift cards\n\nShoppers redeem a gift card balance at checkout.\n",
    "specs/002-wishlist/spec.md": "# Wishlist\n\nShoppers save products to a wishlist for later.\n",
}
GATE_ON = {".hookd.toml": "[surface]\nspec_folder_gate = true\n"}
CHANGE = "Add an expiry date to the gift card balance"


def test_a_conversation_opens_with_a_briefing_and_the_standing_rules(hookd, shop):
    said = hookd.start(shop)
    assert "5 decisions and 1 rule" in said.context
    (rule,) = said.memories
    assert (rule["source"], rule["tier"]) == (CONSTITUTION, "constitutional")
    assert "Every change begins with a test." in rule["text"]


def test_the_briefing_names_the_spec_being_worked_on(hookd, synced):
    assert (
        '"specs/002-wishlist"' in hookd.start(synced(SPECS), env={"SPECIFY_FEATURE": "002-wishlist"}).context
    )


def test_the_feature_directory_comes_before_the_feature_name(hookd, synced):
    root = synced(SPECS)
    env = {"SPECIFY_FEATURE_DIRECTORY": f"{root}/specs/002-wishlist", "SPECIFY_FEATURE": "a label"}
    assert '"specs/002-wishlist"' in hookd.start(root, env=env).context


def test_a_preference_arrives_at_the_start_and_its_replacement_after_it(hookd, synced):
    root = synced(SHOP)
    old = hookd.json("remember", "I prefer tabs for indentation", "--type", "preference", cwd=root)["id"]
    assert "I prefer tabs" in hookd.start(root).memories[0]["text"]
    new = "I prefer four spaces for indentation"
    hookd.run("remember", new, "--type", "preference", "--supersedes", old, cwd=root)
    for said in (hookd.start(root), hookd.ask(root, "Do I prefer tabs for indentation?")):
        assert new in said.context
        assert "tabs" not in said.context


def test_a_project_with_no_records_hears_nothing(hookd, synced):
    root = synced({"main.py": "pass"})
    assert hookd.start(root).stdout == hookd.ask(root, ABOUT_MONEY).stdout == ""


def test_a_prompt_brings_the_decision_and_tells_the_person(hookd, shop):
    said = hookd.ask(shop, ABOUT_MONEY)
    assert (said.sources[0], said.memories[0]["status"]) == (MONEY, "accepted")
    assert "never as floats" in said.memories[0]["text"]
    assert "Store money as integer cents" in said.message


def test_a_replaced_decision_brings_its_successor_though_they_share_no_word(hookd, shop):
    said = hookd.ask(shop, ABOUT_POLLING)
    assert said.sources == [WEBHOOKS]
    assert POLLING in said.memories[0]["text"]
    assert "every minute" not in said.context


def test_a_rejected_decision_is_an_answer(hookd, shop):
    memory = hookd.ask(shop, ABOUT_GRAPHQL).memories[0]
    assert (memory["source"], memory["status"]) == (GRAPHQL, "rejected")


@pytest.mark.parametrize("source", ["compact", "clear"])
def test_it_is_said_once_until_the_context_is_dropped(hookd, shop, session, source):
    hookd.start(shop, session)
    assert MONEY in hookd.ask(shop, ABOUT_MONEY, session).sources
    assert hookd.start(shop, session, "resume").stdout == ""
    assert hookd.ask(shop, ABOUT_MONEY, session).stdout == ""
    assert MONEY in hookd.ask(shop, ABOUT_MONEY).sources
    assert hookd.start(shop, session, source).sources == [CONSTITUTION] + [MONEY] * (source == "compact")
    assert MONEY in hookd.ask(shop, ABOUT_MONEY, session).sources


def test_an_edited_record_is_shown_again(hookd, synced, session):
    root = synced(SHOP)
    hookd.ask(root, ABOUT_MONEY, session)
    write_files(root, {MONEY: SHOP[MONEY].replace("never as floats", "never as floats or strings")})
    hookd.run("sync", cwd=root)
    assert "or strings" in hookd.ask(root, ABOUT_MONEY, session).context


def test_what_was_seen_survives_a_restart_and_no_prompt_reaches_the_disk(home, session):
    home.configure(KEYWORDS_ONLY)
    root = home.project(SHOP)
    home.start(root, session)
    assert MONEY in home.ask(root, f"{ABOUT_MONEY} Zanzibar", session).sources
    home.run("stop")
    assert home.start(root, session, "resume").stdout == ""
    assert home.ask(root, ABOUT_MONEY, session).stdout == ""
    assert MONEY in home.ask(root, ABOUT_MONEY).sources
    home.run("stop")
    assert not [f for f in home.state.rglob("*") if f.is_file() and b"zanzibar" in f.read_bytes().lower()]


def test_our_own_text_and_notifications_are_not_queries(hookd, shop):
    assert hookd.ask(shop, hookd.ask(shop, ABOUT_MONEY).context).stdout == ""
    assert hookd.ask(shop, f"<task-notification>{ABOUT_MONEY}</task-notification>").stdout == ""


def test_switched_off_kinds_are_silent(hookd, synced):
    root = synced(
        SHOP | {".hookd.toml": "[surface]\nprompts = false\nbriefing = false\ndecision_list = false"}
    )
    assert hookd.start(root).stdout == hookd.ask(root, ABOUT_MONEY).stdout == ""


def test_the_spec_folder_gate_asks_once_and_only_for_a_change(hookd, synced, session):
    root = synced(SPECS | GATE_ON)
    assert "Spec folder gate" not in hookd.ask(root, "How do we add gift cards?", session).context
    said = hookd.ask(root, CHANGE, session)
    assert 'Best matches: "specs/001-gift-cards"' in said.context
    assert set(said.reply) == {"systemMessage", "hookSpecificOutput"}
    hookd.start(root, session, "compact")
    assert "Spec folder gate" not in hookd.ask(root, CHANGE, session).context


def test_the_spec_folder_gate_is_opt_in_and_respects_a_choice(hookd, synced, session):
    assert "Spec folder gate" not in hookd.ask(synced(SPECS), CHANGE).context
    root = synced(SPECS | GATE_ON)
    assert "Spec folder gate" in hookd.ask(root, "please fix it").context
    assert hookd.ask(root, "<task-notification>Done. Fix it.</task-notification>").stdout == ""
    assert "Spec folder gate" not in hookd.ask(root, CHANGE, env={"SPECIFY_FEATURE": "002-wishlist"}).context
    hookd.ask(root, "We are working in 001-gift-cards today", session)
    assert "Spec folder gate" not in hookd.ask(root, CHANGE, session).context


@pytest.mark.parametrize(
    ("prompt", "is_change"),
    [
        ("Could you rename the cart module?", True),
        ("Why is it slow? Please fix it.", True),
        ("I'd like you to implement refunds", True),
        ("How do I create and delete carts?", False),
        ("The fix looks good", False),
        ("Do not change anything, only review it", False),
    ],
)
def test_what_counts_as_a_request_to_change_files(prompt, is_change):
    assert asks_for_change(prompt) is is_change


def test_a_conversation_is_bounded_and_forgets_the_oldest():
    conversation = Conversation()
    records = [record(str(number)) for number in range(MOST_RECORDS + 1)]
    conversation.mark_shown([Citation(each, None) for each in records])
    assert [conversation.shown_passages(each, None) for each in records[:2]] == [None, []]


def test_a_record_is_reserved_only_while_its_answer_can_arrive():
    conversation, citations = Conversation(), [Citation(record("cents"), None)]
    assert conversation.reserve(citations, time.monotonic()) == citations
    assert conversation.reserve(citations, time.monotonic() + 600) == citations
    assert conversation.reserve(citations, time.monotonic() + 600) == []


def test_two_threads_that_open_a_conversation_together_get_the_same_one(tmp_path, monkeypatch):
    both_have_missed_the_cache = threading.Barrier(2, timeout=60)

    def open_together(file):
        both_have_missed_the_cache.wait()
        return Conversation(file)

    monkeypatch.setattr("hookd.recall.conversation.Conversation", open_together)
    conversations = Conversations(tmp_path)
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(lambda _: conversations.get(tmp_path, "session"), range(2))
    assert one is other


def test_old_and_damaged_state_files_do_no_harm(tmp_path):
    Conversations(tmp_path).get(tmp_path, "../../escape").save()
    (file,) = tmp_path.iterdir()
    file.write_text("{broken")
    conversations = Conversations(tmp_path)
    assert conversations.get(tmp_path, "../../escape").state.shown == {}
    conversations.prune()
    assert file.exists()
    os.utime(file, (0, 0))
    conversations.prune()
    assert not file.exists()


def test_a_late_vector_is_not_waited_for_and_serves_the_next_time():
    release, embedded = threading.Event(), []

    def embed_query(text):
        release.wait()
        embedded.append(text)
        return np.ones(2, np.float32)

    model = SimpleNamespace(identity="slow", embed_query=embed_query)
    embedder = QueryEmbedder(SimpleNamespace(model=model, state="ready"))
    late = embedder.begin(["cents"], time.monotonic())
    assert (late(), late.was_missed) == (None, True)
    release.set()
    eventually(late)  # Until this first embedding has ended, a second one would not find it in the cache.
    assert embedder.begin(["cents"], time.monotonic() + 60)() is not None
    assert embedded == ["cents"]


@pytest.mark.parametrize(("state", "is_degraded"), [("off", False), ("missing", True), ("loading", True)])
def test_no_model_is_degraded_unless_it_was_turned_off(state, is_degraded):
    pending = QueryEmbedder(SimpleNamespace(model=None, state=state)).begin(["cents"], time.monotonic() + 60)
    assert (pending(), pending.was_missed) == (None, is_degraded)
