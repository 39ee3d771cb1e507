"""A status that hookd does not know, as a user meets it, and teaching hookd the word."""

from tests.support.home import KEYWORDS_ONLY, eventually

SOURCE = "docs/adr/0001-kiln.md"
FILES = {
    SOURCE: "# 1. Fire the kiln on Fridays\n\nStatus: Mothballed\n\n## Decision\n\nWe fire on Fridays.\n",
    "docs/adr/0002-glaze.md": "# 2. Glasur\n\nStatus: Ersetzt ADR-1\n\n## Entscheidung\n\nWir glasieren.\n",
}


def test_an_unknown_status_is_shown_until_settings_explain_it(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project(FILES)
    home.run("sync", cwd=root)
    for command in (["list"], ["search", "kiln"]):
        assert "unknown: Mothballed" in home.run(*command, cwd=root).stdout
    answer = home.ask(root, "What does ADR-1 say about when we fire the kiln?")
    assert 'status="unknown: Mothballed"' in answer.context
    assert "(unknown: Mothballed)" in answer.message
    assert (
        "does not make clear whether it supersedes ADR-1"
        in home.run("validate", cwd=root, check=False).stdout
    )

    (root / ".hookd.toml").write_text('[index.status_words]\ndeprecated = ["mothballed"]\n')
    eventually(lambda: home.json("show", SOURCE, cwd=root)["status"] == "deprecated")
    home.run("stop")
    (root / ".hookd.toml").unlink()
    eventually(lambda: home.json("show", SOURCE, cwd=root)["status"] is None)


def test_a_phrase_with_no_words_is_refused(home):
    home.configure(f'{KEYWORDS_ONLY}[index.status_words]\nsupersedes = ["{{}}"]\n')
    result = home.run("config", check=False)
    assert "index.status_words.supersedes is wrong" in result.stdout + result.stderr
