"""`hookd guards` and its subcommands, and the MCP tools for drafting."""

import re

import pytest

from hookd import paths
from hookd.checks.guards.files import parse_guard_file
from hookd.checks.guards.trial import GuardTrial, failed_examples
from tests.changes.project import commit
from tests.guards.shop import (
    FILES,
    FLOAT,
    JOBS,
    MONEY,
    MONEY_GUARDS,
    NO_FLOAT,
    guard,
    guard_file,
    guarded_project,
)
from tests.mcp.test_server import connected
from tests.support.documents import adr
from tests.support.home import write_files


def states(home, root):
    return {each["id"]: each["state"] for each in home.json("guards", cwd=root)["guards"]}


def batch(text):
    return re.findall(r'^- "(.*)"$', text.partition("## This batch")[2], re.M)


def test_the_list_has_each_state_and_the_decisions_without_guards(home):
    files = {
        JOBS: adr("Jobs", "One queue.", "Deprecated"),
        "docs/adr/0003-dates.md": adr("Keep dates in UTC", "UTC."),
        MONEY_GUARDS: guard_file(MONEY, 'reviewed = "0"\n', NO_FLOAT, guard("wrong", "adds = '('")),
    }
    root = guarded_project(home, files)
    assert states(home, root) == {
        "no-force": "ok",
        "only-rq": "off",
        "no-float-money": "stale",
        "wrong": "invalid",
    }
    assert [each["source"] for each in home.json("guards", cwd=root)["unguarded"]] == [
        "docs/adr/0003-dates.md"
    ]
    assert "Keep dates in UTC" in home.run("guards", cwd=root).stdout
    assert not home.socket.exists()


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff# Café\n", "\r\n"), ("\ufeff", "\r\n")])
def test_confirming_changes_only_reviewed(home, start, newline):
    text = (start + guard_file(MONEY, "\n# Keep this.", NO_FLOAT)).replace("\n", newline)
    root = guarded_project(home, {MONEY_GUARDS: text})
    home.run("guards", "confirm", "ADR-1", cwd=root)
    write_files(root, {MONEY: FILES[MONEY].replace("\n", "\r\n")})
    assert states(home, root)["no-float-money"] == "ok"
    write_files(root, {MONEY: FILES[MONEY] + "\nAlways.\n"})
    assert states(home, root)["no-float-money"] == "stale"
    home.run("guards", "confirm", "adr/0001-money.md", cwd=root / "docs")
    assert states(home, root)["no-float-money"] == "ok"
    assert re.subn(f'reviewed = "\\w{{12}}"{newline}', "", (root / MONEY_GUARDS).read_bytes().decode()) == (
        text,
        1,
    )


def test_the_test_reports_matches_examples_and_dead_files(home):
    root = guarded_project(
        home, {".hookd/guards/more.toml": guard_file(JOBS, guard("dead", 'files = ["gone/**"]'))}
    )
    commit(home, root, {"src/a.py": FLOAT * 2})
    commit(home, root, {"src/a.py": FLOAT})
    tested = {each["id"]: each for each in home.json("guards", "test", "--history", 5, cwd=root)["guards"]}
    money = tested["no-float-money"]
    assert (money["in_code"], money["in_history"]["count"]) == (
        {"count": 1, "first": ["src/a.py:1: total: float = 0"]},
        2,
    )
    assert (tested["dead"]["unmatched_files"], tested["dead"]["missing_examples"]) == (
        ["gone/**"],
        ["bad", "good"],
    )
    kinds = {each["kind"]: each["message"] for each in home.json("audit", cwd=root)}
    assert kinds.keys() == {"broken-guard", "guard-without-files"}
    assert "no-float-money in 1 place" in kinds["broken-guard"]


@pytest.mark.parametrize(
    ("guards", "words"),
    [
        (NO_FLOAT.replace("weight", "price"), "a good example fires it: src/cart.py: price: float = 0"),
        (NO_FLOAT.replace("total: float = 0", "total = 0.5"), "a bad example does not fire it"),
        (guard("wrong", "adds = '('"), "not a valid pattern"),
    ],
)
def test_the_test_fails(home, guards, words):
    done = home.run(
        "guards", "test", cwd=guarded_project(home, {MONEY_GUARDS: guard_file(MONEY, guards)}), check=False
    )
    assert done.returncode == 1
    assert words in done.stdout


@pytest.mark.parametrize(
    ("conditions", "bad", "good"),
    [
        ("removes = 'csrf'", "text = 'csrf'", "before = 'b', text = 'csrf'"),
        ("files = ['a']\nnew_file = false", "text = 'x'", "new = true"),
        ("files = ['a']\nunless_changed = ['b']", "text = 'x'", "changed = ['b']"),
    ],
)
def test_an_example_can_describe_any_kind_of_change(conditions, bad, good):
    conditions += f"\nbad = [{{ path = 'a', {bad} }}]\ngood = [{{ path = 'a', {good} }}]"
    [parsed] = parse_guard_file("a.toml", guard_file(MONEY, guard("g", conditions)).encode()).guards
    assert list(failed_examples(parsed)) == []


def test_drafting_goes_in_batches_through_every_kind_of_written_rule(home):
    rules = [
        "AGENTS.md",
        "CLAUDE.md",
        "CONTRIBUTING.md",
        "docs/contributing.md",
        "specs/001-cart/research.md",
    ]
    decisions = {f"docs/adr/00{n}-a.md": adr(f"Rule {n}", "We will not use Celery.") for n in range(10, 22)}
    left_out = {"README.md": "# Shop\n\nA shop.\n", "docs/adr/0001-old.md": adr("Old", "No.", "Rejected")}
    root = home.project({path: f"# {path}\n\nNever do that.\n" for path in rules} | decisions | left_out)
    text = home.run("guards", "draft", cwd=root).stdout
    assert "After it, 7 more need guards" in text
    assert 'Leads: ["Celery"]' in text
    assert len(set(re.findall(r"Its file: (\S+)", text))) == 10
    assert not (root / ".hookd").exists()
    write_files(root, {f".hookd/guards/{n}.toml": guard_file(source) for n, source in enumerate(batch(text))})
    rest = batch(home.run("guards", "draft", cwd=root).stdout)
    assert sorted([*batch(text), *rest]) == sorted([*rules, *decisions])
    assert batch(home.run("guards", "draft", "README.md", cwd=root).stdout) == ["README.md"]


def test_the_guards_in_the_instructions_and_the_example_project_are_sound(tmp_path):
    text = paths.bundled("hookd/checks/guards/drafting.md").read_text()
    file = parse_guard_file("a.toml", re.search(r"```toml\n(.*?)```", text, re.S)[1].encode())
    assert (len(file.guards), file.mistakes) == (2, ())
    assert [failure for each in file.guards for failure in failed_examples(each)] == []
    survey = GuardTrial(paths.bundled("examples/shop")).survey(examples=True)
    assert {(each.state, *each.failed_examples, *each.missing_examples) for each in survey.guards} == {
        ("ok",)
    }


def test_saving_refuses_what_is_not_sound_and_writes_only_guard_files(home):
    root = home.project(
        {
            MONEY: FILES[MONEY],
            "src/a.py": FLOAT,
            "private.md": "# A\n",
            ".hookd.toml": "[index]\nexclude = ['private.md']",
        }
    )
    file = root / ".hookd/guards/0001-money.toml"
    with connected(home, root) as server:
        assert batch(server.text("draft_guards")) == [MONEY]
        for source, toml, words in [
            (MONEY, guard("bare", "adds = 'a'"), "guard bare has no bad example"),
            (MONEY, NO_FLOAT.replace("weight", "price"), "a good example fires it"),
            (MONEY, "[[guard]\n", "not valid TOML"),
            (MONEY, guard_file(JOBS, NO_FLOAT), "names the source"),
            ("../outside.md", NO_FLOAT, "not a file in the project"),
            ("private.md", NO_FLOAT, "may not be read"),
        ]:
            assert words in server.text("save_guards", fails=True, source=source, toml=toml)
        assert not file.parent.exists()

        [saved] = server.call("save_guards", source=MONEY, toml=NO_FLOAT)["guards"]
        assert (saved["state"], saved["in_code"]["count"]) == ("ok", 1)
        assert re.fullmatch(
            f'source = "{MONEY}"\nreviewed = "\\w{{12}}"\n{re.escape(NO_FLOAT)}', file.read_text()
        )
        assert "also has no-float-money" in server.text("save_guards", fails=True, source=MONEY, toml="")
        assert server.call("test_guards")["guards"][0]["id"] == "no-float-money"
        server.call("save_guards", source=MONEY, toml="", remove=["no-float-money"])
        assert "has its guards" in server.text("draft_guards")

        file.unlink()
        file.parent.rmdir()
        file.parent.symlink_to(root / "src")
        assert "symlink" in server.text("save_guards", fails=True, source=MONEY, toml=NO_FLOAT)


def test_a_shared_memory_can_have_guards_until_it_is_forgotten(hookd):
    root = guarded_project(hookd)
    assert (
        "Write hookd guards for docs/adr/"
        in hookd.run("decide", "Use UTC", "--text=Always.", cwd=root).stdout
    )
    source = re.search(
        r"guards for (\S+\.md)", hookd.run("remember", "--share", "Never print", cwd=root).stdout
    )[1]
    assert source in batch(hookd.run("guards", "draft", cwd=root).stdout)
    write_files(root, {".hookd/guards/print.toml": guard_file(source, guard("no-print", "adds = 'print'"))})
    assert states(hookd, root)["no-print"] == "ok"
    write_files(root, {source: (root / source).read_text().replace("---\n", "---\nforgotten: true\n", 1)})
    assert states(hookd, root)["no-print"] == "off"
