"""Sharing without a server: through git, and from a folder outside the project."""

import subprocess

from tests.support.home import eventually, write_files

MONEY = """# 4. Store money as integer cents

## Status

Accepted

## Decision

Amounts of money are whole cents in a 64-bit integer. Floats are never used for prices.
"""
PROMPT = "Store the prices as floats instead of integer cents"


def git(home, root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=root, env=home.env, check=True, capture_output=True
    )


def commit(home, root):
    git(home, root, "add", "--all")
    git(home, root, "commit", "--message", "Change")


def test_a_teammate_gains_a_shared_memory_on_one_pull_and_loses_it_on_another(hookd, home):
    theirs, clone = hookd.project({"README.md": "# Shop\n"}), home.path / "clone"
    commit(hookd, theirs)
    git(home, home.path, "clone", theirs, clone)
    home.run("sync", cwd=clone)
    assert home.ask(clone, PROMPT).memories == []

    text = "Prices are stored as integer cents, never as floats."
    source = hookd.json("remember", "--share", "--type", "decision", text, cwd=theirs)["source"]
    commit(hookd, theirs)
    git(home, clone, "pull")
    [shown] = eventually(lambda: home.ask(clone, PROMPT).memories)
    assert (shown["source"], shown["text"].strip(), shown["status"]) == (source, text, "accepted")

    (theirs / source).unlink()
    commit(hookd, theirs)
    git(home, clone, "pull")
    eventually(lambda: not home.ask(clone, PROMPT).memories)


def test_a_shared_folder_is_indexed_once_for_the_projects_that_it_applies_to(home):
    architecture = home.path / "architecture"
    write_files(architecture, {"adr/0004-money.md": MONEY})
    write_files(
        home.path / "handbook", {"adr/0001-review.md": "# 1. Review every change\n\nBy one person.\n"}
    )
    home.configure(
        '[[shared]]\npath = "~/architecture"\nname = "org"\nprojects = ["~/code/shop-*"]\n'
        '[[shared]]\npath = "~/handbook"\n'
    )
    web, api, blog = (home.project(name=name) for name in ("shop-web", "shop-api", "blog"))

    def origins(root):
        home.run("sync", cwd=root)
        return sorted(record["origin"] for record in home.json("list", cwd=root))

    assert [origins(root) for root in (web, api, blog)] == [
        ["handbook", "org"],
        ["handbook", "org"],
        ["handbook"],
    ]
    [shown] = home.ask(api, PROMPT).memories
    assert (shown["source"], shown["origin"]) == (f"{architecture}/adr/0004-money.md", "org")
    assert home.ask(blog, PROMPT).memories == []
    assert "from org" in home.run("search", "cents", cwd=web).stdout
    tables = {
        path.parents[2]
        for path in home.state.glob("index/folders/*/*/data/*")
        if b"0004-money" in path.read_bytes()
    }
    assert [(folder / "root").read_text() for folder in tables] == [str(architecture)]

    write_files(architecture, {"adr/0004-money.md": MONEY.replace("Accepted", "Deprecated")})
    for root in (web, api):
        eventually(lambda root=root: home.json("show", shown["source"], cwd=root)["status"] == "deprecated")

    home.configure("")
    assert origins(web) == []
