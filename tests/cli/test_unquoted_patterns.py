"""Each command is given what a shell makes of a pattern that has no quotes around it."""

import pytest

from tests.support.documents import adr

FIRST, SECOND = "docs/adr/0001-a.md", "docs/adr/0002-b.md"
FILES = {"a/1.sql": "", "a/2.sql": "", "a/b/3.sql": "", FIRST: adr("A", "Use A."), SECOND: adr("B", "Use B.")}


@pytest.fixture(scope="module")
def project(hookd):
    root = hookd.project(FILES)
    return root, hookd.json("remember", "Deploys are on Tuesdays", cwd=root)["id"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("remember", "--applies-to", "a/1.sql", "a/2.sql", "Migrations are final"),
        ("remember", "--applies-to", "a/1.sql", "a/b/3.sql", "Migrations", "are", "final"),
        ("remember", "Migrations are final", "--applies-to", "a/1.sql", "a/2.sql"),
        ("remember", "--share", "--supersedes", FIRST, SECOND, "Use C"),
        ("remember", "Never", "SELECT", "a", "docs", "in", "queries"),
        ("edit", "ID", "--applies-to", "a/1.sql", "a/2.sql"),
        ("edit", "--applies-to", "a/1.sql", "a/2.sql", "ID"),
        ("decide", "--text=Use C.", "--supersedes", FIRST, SECOND, "Use C"),
        ("list", "--spec-folder", "a", "docs"),
    ],
)
def test_it_is_refused_with_a_word_about_quotes_and_nothing_is_stored(hookd, project, arguments):
    root, memory_id = project
    before = hookd.json("list", cwd=root)
    done = hookd.run(*(memory_id if each == "ID" else each for each in arguments), cwd=root, check=False)
    assert done.returncode and "put quotes around" in done.stderr
    assert hookd.json("list", cwd=root) == before


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("a/1.sql", ["a/2.sql runs after this"]),
        ("a/*.sql", ["a/2.sql", "is", "last"]),
        ("a/1.sql", ["docs", "lag"]),
    ],
)
def test_a_text_may_still_start_with_a_path(hookd, pattern, words):
    root = hookd.project(FILES)
    stored = hookd.json("remember", "--applies-to", pattern, *words, cwd=root)
    assert " ".join(words) in hookd.run("show", stored["source"], cwd=root).stdout
