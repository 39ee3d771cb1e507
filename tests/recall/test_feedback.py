"""`hookd feedback`, and muting by glob."""

import pytest

from hookd.feedback.votes import HIGHEST_RAISE, Feedback, Vote
from hookd.protocol.feedback import GiveFeedback
from tests.changes.project import JOBS, PLAN, Agent, committed_project, git
from tests.memories.support import at, holders
from tests.recall.shop import ABOUT_MONEY, ABOUT_THUMBNAILS, GRAPHQL, MONEY, RULED_SHOP, SHOP, THUMBNAILS, adr
from tests.support.home import write_files

MORE_ABOUT_MONEY = (
    "Write the function that adds a refund to the ledger, in cents",
    "Use a float for the price of a gift card",
    "Why do we keep money as an integer?",
    "Did the ledger ever lose a cent through float arithmetic?",
)


def vote(hookd, root, verdict, name=""):
    return [each.source for each in hookd.call(GiveFeedback(**at(root), verdict=verdict, name=name)).records]


def test_bad_outlasts_silence_and_restarts_keeps_no_text_and_can_be_undone(home):
    root = home.project(RULED_SHOP)
    home.run("sync", cwd=root)
    assert "nothing has been shown" in home.run("feedback", "bad", cwd=root, check=False).stderr
    assert home.ask(root, f"{ABOUT_MONEY} Zanzibar").sources == [MONEY]
    home.start(root)
    assert home.ask(root, "What is the capital of Peru?").sources == []
    home.run("stop")
    given = home.json("feedback", "bad", cwd=root)
    assert (given["occasion"], [each["source"] for each in given["records"]]) == ("prompt", [MONEY])
    home.run("stop")
    home.run("sync", cwd=root)
    assert home.ask(root, f"{ABOUT_MONEY.upper()}  zanzibar!").sources == []
    assert "marked it bad" in " ".join(home.run("why", cwd=root).stdout.split())
    assert MONEY in home.ask(root, MORE_ABOUT_MONEY[0]).sources
    assert holders(home.state, b"anzibar") == []
    home.run("feedback", "undo", cwd=root)
    assert home.ask(root, f"{ABOUT_MONEY} Zanzibar").sources == [MONEY]
    assert home.run("feedback", "undo", cwd=root, check=False).returncode == 1


def test_bad_covers_a_rewording_and_no_other_prompt_or_record(hookd, synced):
    root = synced(SHOP)
    reworded = "ok so do we keep money in the ledger as integer cents, or as floats?"
    assert hookd.ask(root, reworded).sources == hookd.ask(root, ABOUT_MONEY).sources == [MONEY]
    vote(hookd, root, "bad")
    assert hookd.ask(root, reworded).sources == []
    assert hookd.ask(root, MORE_ABOUT_MONEY[0]).sources == [MONEY]
    assert hookd.ask(root, ABOUT_THUMBNAILS).sources == [THUMBNAILS]


def test_a_source_picks_its_own_last_showing_and_good_replaces_bad(hookd, synced):
    root = synced(SHOP)
    hookd.ask(root, ABOUT_MONEY)
    hookd.ask(root, ABOUT_THUMBNAILS)
    assert hookd.ask(root, f"/hookd:feedback bad {MONEY} integer cents").sources
    assert vote(hookd, root, "bad", "ADR-1") == [MONEY]
    assert hookd.ask(root, ABOUT_MONEY).sources == []
    assert hookd.ask(root, ABOUT_THUMBNAILS).sources == [THUMBNAILS]
    assert "has not been shown" in hookd.run("feedback", "bad", GRAPHQL, cwd=root, check=False).stderr
    vote(hookd, root, "good", MONEY)
    assert hookd.ask(root, ABOUT_MONEY).sources == [MONEY]


def test_repeated_bad_raises_the_bar_in_this_project_alone(hookd, synced):
    root, other, unseen = synced(SHOP), synced(SHOP), "How large can amounts get?  Money overflowed"
    assert MONEY in hookd.ask(root, unseen).sources
    for prompt in (ABOUT_MONEY, *MORE_ABOUT_MONEY):
        if MONEY in hookd.ask(root, prompt).sources:
            vote(hookd, root, "bad", MONEY)
    assert MONEY not in hookd.ask(root, unseen).sources
    assert "has raised its bar by" in " ".join(hookd.run("why", cwd=root).stdout.split())
    assert MONEY in hookd.ask(root, "What does ADR-1 say?").sources
    assert MONEY in hookd.ask(other, unseen).sources
    vote(hookd, root, "undo", MONEY)
    assert MONEY in hookd.ask(root, unseen).sources


@pytest.mark.parametrize(
    ("bad", "good", "raised"), [(1, 0, 0), (2, 0, 1), (3, 1, 1), (0, 3, 0), (9, 0, HIGHEST_RAISE)]
)
def test_how_far_the_bar_is_raised(bad, good, raised):
    votes = [Vote("a", (str(number),), number >= bad, 0.0) for number in range(bad + good)]
    assert Feedback(votes).raised_bar("a") == raised


def test_bad_for_a_change_covers_that_change_and_no_other(hookd):
    root = committed_project(hookd)
    hookd.run("sync", cwd=root)
    changes = (
        lambda agent: agent.write("shop/tasks.py", "import celery\n"),
        lambda agent: agent.write("shop/mail.py", "import celery\n"),
        lambda agent: agent.run("pip install celery"),
        lambda agent: agent.plan(PLAN),
    )
    for change in changes:
        assert JOBS in change(Agent(hookd, root)).sources
        vote(hookd, root, "bad")
        assert JOBS not in change(Agent(hookd, root)).sources


def test_bad_for_a_failure_covers_that_command(hookd, synced):
    root = synced(SHOP)

    def fails(command):
        event = {"tool_name": "Bash", "tool_input": {"command": command}, "error": "IMG-4012"}
        return hookd.event(root, "PostToolUseFailure", **event).sources

    assert fails("make thumbs") == vote(hookd, root, "bad") == [THUMBNAILS]
    assert (fails("make thumbs"), fails("make scans")) == ([], [THUMBNAILS])


def test_work_trees_share_feedback(hookd):
    root = committed_project(hookd, SHOP)
    git(hookd, root, "worktree", "add", str(tree := root.with_name(f"{root.name}-tree")))
    hookd.run("sync", cwd=tree)
    assert MONEY in hookd.ask(tree, ABOUT_MONEY).sources
    assert MONEY in vote(hookd, root, "bad")
    assert MONEY not in hookd.ask(tree, ABOUT_MONEY).sources


def test_a_purge_erases_feedback_in_a_project_that_is_not_open(home):
    root = home.project(SHOP)
    made = home.json("remember", "The office orchids drink rainwater.", "--scope", "user", cwd=root)
    assert home.ask(root, "What do the office orchids drink?").sources == [made["source"]]
    home.run("feedback", "bad", cwd=root)
    home.run("stop")
    assert len(holders(home.state / "controls", made["id"].encode())) == 2
    home.run("forget", "--purge", made["id"], cwd=home.project())
    assert holders(home.state / "controls", made["id"].encode()) == []


def test_a_muted_glob_covers_later_files_and_one_can_be_unmuted(hookd, synced):
    root, later = synced(SHOP), "docs/adr/0006-later.md"
    assert hookd.json("mute", "docs/adr/*.md", cwd=root) == sorted(SHOP)
    write_files(root, {later: adr("6. Ship by sea", "Air is dear.", "We ship by sea.")})
    hookd.run("sync", cwd=root)
    assert hookd.ask(root, ABOUT_MONEY).sources == []
    hookd.run("unmute", MONEY, "ADR-4", cwd=root)
    assert hookd.ask(root, ABOUT_MONEY).sources == [MONEY]
    assert set(hookd.json("mute", cwd=root)) == {*SHOP, later} - {MONEY, GRAPHQL}
    hookd.run("unmute", "docs/adr/*.md", cwd=root)
    assert hookd.run("mute", cwd=root).stdout == "Nothing is muted.\n"


def test_several_sources_are_muted_all_or_none(hookd, synced):
    root = synced(SHOP)
    for unknown in ("missing.md", "missing/**"):
        assert hookd.run("mute", MONEY, unknown, cwd=root, check=False).returncode == 1
    assert hookd.json("mute", GRAPHQL, THUMBNAILS, cwd=root) == [GRAPHQL, THUMBNAILS]
    hookd.run("unmute", "docs/", cwd=root)
    assert hookd.json("mute", cwd=root) == []
