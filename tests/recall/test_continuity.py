"""What a conversation is told of the work under way: after a compaction, and of open changes."""

from tests.recall.shop import ABOUT_MONEY, ABOUT_THUMBNAILS, MONEY, SHOP, THUMBNAILS, adr
from tests.support.home import write_files


def test_after_compaction_the_decisions_shown_are_pointed_to(home, session):
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    for prompt in (ABOUT_MONEY, ABOUT_THUMBNAILS):
        home.ask(root, prompt, session)
    home.run("stop")
    home.run("sync", cwd=root)
    for _ in range(2):
        said = home.start(root, session, "compact")
        assert [(each["source"], each["text"]) for each in said.memories] == [(THUMBNAILS, ""), (MONEY, "")]
    home.run("log", cwd=root)  # A command waits until the last answer has been noted.
    [saved] = (home.state / "conversations").iterdir()
    assert "money" not in saved.read_text()
    assert "never as floats" in home.ask(root, ABOUT_MONEY, session).context
    assert home.start(root, session, "clear").sources == home.start(root, session, "compact").sources == []


def test_a_reminder_follows_what_has_happened_to_the_decision(hookd, synced, session):
    root, successor = synced(SHOP), "docs/adr/0006-decimal.md"
    for prompt in (ABOUT_MONEY, ABOUT_THUMBNAILS):
        hookd.ask(root, prompt, session)
    status = "Accepted\n\nSupersedes [1](0001-money.md)"
    write_files(root, {successor: adr("6. Use decimals", "Yen have no cents.", "We use decimals.", status)})
    hookd.run("sync", cwd=root)
    hookd.run("mute", THUMBNAILS, cwd=root)
    assert hookd.start(root, session, "compact").sources == [successor]


def test_the_briefing_names_open_changes_and_not_archived_ones(hookd, synced):
    names = ("add-wishlist", "add-gift-cards", "archive/2025-01-01-add-login")
    files = {f"openspec/changes/{name}/proposal.md": "## Why\n\nShoppers ask for it.\n" for name in names}
    said = hookd.start(synced(files | {"openspec/specs/cart/spec.md": "# Cart\n\nIt holds products.\n"}))
    named = '"openspec/changes/add-gift-cards", "openspec/changes/add-wishlist"'
    assert f"Open OpenSpec changes: {named}.\n" in said.context
