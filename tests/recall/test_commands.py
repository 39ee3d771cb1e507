import json
import shutil
from pathlib import Path

import pytest

from hookd.protocol.recall import MatchTriggers, Search
from tests.recall.shop import (
    ABOUT_GRAPHQL,
    ABOUT_MONEY,
    ABOUT_POLLING,
    ABOUT_THUMBNAILS,
    GRAPHQL,
    MONEY,
    POLLING,
    SHOP,
    THUMBNAILS,
    WEBHOOKS,
)
from tests.recall.toy_reranker import write_reranker
from tests.support.home import KEYWORDS_ONLY, write_files


def search(hookd, root, query, **options):
    return hookd.call(Search(folder=bytes(root), query=query, **options))


def test_search_lists_the_best_first_with_the_promised_fields(hookd, shop):
    hits = hookd.json("search", "integer", "cents", "--limit", 2, cwd=shop)
    assert (hits[0]["source"], hits[0]["status"]) == (MONEY, "accepted")
    assert "Store money" in hits[0]["title"]
    assert "never as floats" in hits[0]["text"]
    assert len(hits) <= 2
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert f"{MONEY}:" in hookd.run("search", "cents", cwd=shop).stdout


def test_search_puts_a_successor_above_what_it_replaced(hookd, shop):
    hits = {hit.source: hit for hit in search(hookd, shop, ABOUT_POLLING)}
    assert next(iter(hits)) == WEBHOOKS
    assert hits[POLLING].status == "superseded"
    assert WEBHOOKS in hits[POLLING].note


def test_a_tier_orders_equal_results_and_the_deprecated_one_is_left_out(hookd, synced):
    tiers = {"a": "normal", "b": "critical", "c": "deprecated"}
    note = "---\nimportance_tier: {}\n---\n# Refunds\n\nA refund goes back to the card.\n"
    root = synced({f"docs/{name}.md": note.format(tier) for name, tier in tiers.items()})
    assert [hit.source for hit in search(hookd, root, "refund")] == ["docs/b.md", "docs/a.md"]


def test_search_keeps_to_a_namespace(hookd, shop):
    assert {hit.namespace for hit in search(hookd, shop, "test money", namespace="decisions")} == {
        "decisions"
    }
    assert search(hookd, shop, "money", namespace="nothing") == []


@pytest.mark.parametrize("query", ['"cents', "cents AND (", "title:cents' OR 1=1 --", "cents\0"])
def test_a_query_is_only_ever_text(hookd, shop, query):
    assert search(hookd, shop, query, limit=10**12)[0].source == MONEY


def test_an_empty_query_is_refused_in_one_line(hookd, shop):
    done = hookd.run("search", " ", cwd=shop, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_deep_search_reranks_and_search_outlives_a_missing_model_or_table(home, tmp_path):
    folder = tmp_path / "reranker"
    home.configure(f'{KEYWORDS_ONLY}reranker = "{folder}"\n')
    refunds = {f"docs/{way}.md": f"# Refunds\n\nA refund is paid by {way}.\n" for way in ("card", "voucher")}
    root = home.project(SHOP | refunds)
    query = "how a refund is paid"
    done = home.run("search", query, "--deep", "--json", cwd=root)
    assert "cannot load the reranker" in done.stderr
    first, second = (hit["source"] for hit in json.loads(done.stdout)[:2])
    assert {first, second} == set(refunds)

    write_reranker(folder, favourite=Path(second).stem)
    assert home.json("search", query, "--deep", cwd=root)[0]["source"] == second

    (table,) = home.state.glob("index/folders/*/documents.lance")
    shutil.rmtree(table / "data")
    assert search(home, root, "GraphQL gateway")[0].source == GRAPHQL


def test_trigger_phrases_match_as_whole_words(hookd, synced):
    root = synced(
        {"docs/tax.md": "---\ntrigger_phrases: [sales tax, VAT]\n---\n# Tax\n\nRates are by region.\n"}
    )
    (match,) = hookd.call(MatchTriggers(folder=bytes(root), text="Is Sales-Tax private?"))
    assert (match.source, match.phrases) == ("docs/tax.md", ["sales tax"])


def test_why_explains_a_prompt_and_what_was_held_back(hookd, shop):
    explanation = hookd.json("why", ABOUT_POLLING, cwd=shop)
    candidates = {each["source"]: each for each in explanation["candidates"]}
    assert (explanation["spoke"], candidates[WEBHOOKS]["outcome"]) == (True, "quoted")
    assert "superseded by" in candidates[POLLING]["reason"]
    assert candidates[POLLING]["evidence"]
    assert "warehouse" in explanation["topics"]


def test_why_alone_explains_the_last_prompt(hookd, synced, session):
    root = synced(SHOP)
    assert "hookd why PROMPT" in hookd.run("why", cwd=root, check=False).stderr
    for _ in range(2):
        hookd.ask(root, ABOUT_MONEY, session)
    printed = hookd.run("why", cwd=root).stdout
    assert ABOUT_MONEY in printed
    assert "already seen" in printed


def test_why_says_what_matched_and_keeps_the_numbers_behind_a_flag(hookd, shop):
    printed = " ".join(hookd.run("why", "-", cwd=shop, input=ABOUT_MONEY).stdout.split())
    assert 'shares "store", "money", "amounts", "floats", "integer" and "cents" with the prompt' in printed
    assert "relevance" not in printed
    assert "relevance 0." in hookd.run("why", "--numbers", ABOUT_MONEY, cwd=shop).stdout
    assert "standard input is empty" in hookd.run("why", "-", cwd=shop, check=False).stderr


def test_why_explains_the_last_thing_shown_even_after_thanks(hookd, synced, session):
    root = synced(SHOP)
    hookd.ask(root, ABOUT_MONEY, session)
    assert hookd.json("why", cwd=root)["last_shown"] is None
    hookd.ask(root, "thanks", session)
    explanation = hookd.json("why", cwd=root)
    assert (explanation["subject"], explanation["spoke"]) == ("thanks", False)
    assert explanation["last_shown"]["subject"] == ABOUT_MONEY
    hookd.event(root, "PostToolUse", tool_name="Read", tool_input={"file_path": "src/billing/ledger.py"})
    assert "It mentions src/billing/ledger.py." in hookd.run("why", cwd=root).stdout


def test_why_explains_a_file_from_any_folder(hookd, shop):
    explanation = hookd.json("why", "--file", "../src/billing/ledger.py", cwd=shop / "docs")
    (candidate,) = explanation["candidates"]
    assert (candidate["source"], candidate["reason"]) == (MONEY, "it mentions src/billing/ledger.py")
    assert "not inside" in hookd.run("why", "--file", "/elsewhere.py", cwd=shop, check=False).stderr


def test_eval_scores_labels_and_leaves_no_trace(hookd, synced):
    labels = [
        {"prompt": ABOUT_MONEY, "relevant": [MONEY], "kind": "question"},
        {"prompt": ABOUT_MONEY, "relevant": [MONEY], "history": [ABOUT_MONEY]},
        {"prompt": ABOUT_GRAPHQL, "relevant": ["docs/gone.md"], "id": "wrong"},
        {"prompt": ABOUT_THUMBNAILS, "relevant": [], "also_ok": [THUMBNAILS], "stale": [THUMBNAILS]},
        {"prompt": "thanks", "relevant": []},
    ]
    root = synced(SHOP | {"labels.jsonl": "\n".join(map(json.dumps, labels)) + "\n\n"})
    before = set(hookd.state.glob("conversations/*"))
    scores = hookd.json("eval", "labels.jsonl", cwd=root)
    assert [scores[name] for name in ("hit", "quoted", "precision")] == pytest.approx([2 / 3] * 3)
    assert (scores["silence"], scores["stale"], scores["unknown_sources"]) == (1, 1, ["docs/gone.md"])
    assert "wrong" in hookd.run("eval", "labels.jsonl", "--misses", cwd=root).stdout
    assert set(hookd.state.glob("conversations/*")) == before
    assert hookd.json("list", "--recent", cwd=root) == []


def test_eval_names_its_bad_lines(hookd, tmp_path):
    write_files(tmp_path, {"bad.jsonl": '{"prompt": "a", "relevant": []}\n{"prompt": "b"}\nnonsense\n'})
    complaint = hookd.run("eval", "bad.jsonl", cwd=tmp_path, check=False).stderr
    assert "line 2" in complaint
    assert "`relevant`" in complaint
    assert "also line 3" in complaint
