"""`hookd check --strict` as a gate: whom it blames, what it reads, and what it says that it could not do."""

import json
import os
import subprocess

import pytest

from hookd.checks.change import MAX_FILE_BYTES
from tests.changes.project import commit, git
from tests.guards.shop import (
    CART,
    FILES,
    FLOAT,
    JOBS,
    MONEY,
    MONEY_GUARDS,
    NO_FLOAT,
    SAY,
    SLOW,
    SLOW_TEXT,
    guard,
    guard_file,
    guarded_project,
)
from tests.support.documents import adr
from tests.support.home import write_files


@pytest.fixture
def root(home):
    return guarded_project(home)


def gate(home, root, *arguments):
    return home.run("check", "--guards-only", "--strict", *arguments, cwd=root, check=False)


def blamed(home, root, *arguments):
    done = gate(home, root, "--json", *arguments)
    places = [f"{each['path']}:{each['line']}" for each in json.loads(done.stdout) if each["conflict"]]
    assert done.returncode == bool(places), done.stderr
    return places


def test_a_conflict_fails_and_a_waiver_is_listed(home, root):
    write_files(root, {"src/a.py": f"{FLOAT[:-1]}  # hookd: allow no-float-money an old API\n"})
    assert "Waived: an old API" in gate(home, root).stdout
    assert blamed(home, root) == []
    write_files(root, {"src/b.py": FLOAT})
    conflict, waived = home.json("check", "--guards-only", cwd=root)
    assert conflict == {
        "source": MONEY,
        "title": "Store money as cents",
        "status": "accepted",
        "status_note": "",
        "path": "src/b.py",
        "line": 1,
        "reason": SAY,
        "conflict": True,
        "quote": "",
        "kind": "guard",
        "guard": "no-float-money",
        "text": "+ total: float = 0",
        "waived": False,
        "waiver": "",
    }
    assert (waived["conflict"], waived["waived"]) == (False, True)
    assert blamed(home, root) == ["src/b.py:1"]
    assert not home.state.exists()


def test_a_merge_blames_only_the_lines_that_neither_side_had(home, root):
    start = git(home, root, "branch", "--show-current")
    git(home, root, "checkout", "-qb", "theirs")
    commit(home, root, {"src/theirs.py": FLOAT, CART: FLOAT})
    git(home, root, "checkout", "-q", start)
    commit(home, root, {CART: "price: float = 1\n"})
    subprocess.run(
        ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "merge", "theirs"],
        cwd=root,
        env=home.env,
    )
    write_files(root, {CART: f"price: float = 1\n{FLOAT}"})
    git(home, root, "add", ".")
    assert blamed(home, root, "--staged") == blamed(home, root) == []
    write_files(root, {CART: f"price: float = 1\n{FLOAT}price_new: float\n"})
    git(home, root, "add", ".")
    assert blamed(home, root, "--staged") == ["src/cart.py:3"]


def test_a_squashed_branch_is_not_the_work_of_whoever_commits_it(home, root):
    git(home, root, "checkout", "-qb", "theirs")
    commit(home, root, {"src/theirs.py": FLOAT})
    git(home, root, "checkout", "-q", "-")
    git(home, root, "merge", "--squash", "theirs")
    write_files(root, {"src/mine.py": FLOAT})
    assert blamed(home, root) == ["src/mine.py:1"]


def test_a_sparse_checkout_does_not_pass_without_its_guards(home, root):
    git(home, root, "sparse-checkout", "set", "src")
    write_files(root, {CART: FLOAT})
    for lacking in (".hookd/guards", "docs/adr"):
        done = gate(home, root)
        assert (done.returncode, f"sparse-checkout add {lacking}" in done.stdout + done.stderr) == (2, True)
        git(home, root, "sparse-checkout", "add", lacking)
    assert blamed(home, root) == ["src/cart.py:1"]


def test_a_mistyped_source_is_named(home):
    root = guarded_project(home, {MONEY_GUARDS: guard_file("docs/mony.md", NO_FLOAT)})
    done = gate(home, root)
    assert f"The guards in {MONEY_GUARDS} are off" in done.stdout + done.stderr
    assert "1 is off" in home.run("guards", "test", cwd=root).stdout
    assert "is no record" in home.run("guards", "draft", f"{MONEY}#nope", cwd=root, check=False).stderr


def test_a_file_that_git_merges_by_itself_is_nobodys_change(home):
    frozen = guard_file(JOBS, guard("frozen", 'files = ["db/**"]'))
    root = guarded_project(home, {".hookd/guards/db.toml": frozen, "db/1.sql": "a\nb\nc\nd\n"})
    git(home, root, "checkout", "-qb", "theirs")
    commit(home, root, {"db/1.sql": "A\nb\nc\nd\n"})
    git(home, root, "checkout", "-q", "-")
    commit(home, root, {"db/1.sql": "a\nb\nc\nD\n"})
    git(home, root, "merge", "--no-commit", "theirs")
    assert blamed(home, root, "--staged") == []
    write_files(root, {"db/1.sql": "A\nmine\nc\nD\n"})
    assert blamed(home, root) == ["db/1.sql:1"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_other_systems_save_them(home, encoding):
    signs = guard_file(MONEY, guard("no-signs", "adds = '€$'"))
    root = guarded_project(home, {".hookd/guards/a.toml": signs, ".hookd/guards/._a.toml": b"\0\5\26\7"})
    write_files(root, {"a.txt": "a\r\n5 €\r\n".encode(encoding)})
    assert blamed(home, root) == ["a.txt:2"]


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_moved_file_is_blamed_only_for_its_new_lines(home, root, is_staged):
    old = f"import os\nimport sys\n{FLOAT}size = 1\n"
    commit(home, root, {"src/old.py": old})
    (root / "src/old.py").rename(root / "src/new.py")
    for text, places in ((old, []), (f"{old}price: float\n", ["src/new.py:5"])):
        write_files(root, {"src/new.py": text})
        if is_staged:
            git(home, root, "add", "--all")
        assert blamed(home, root) == places


def test_a_file_that_is_only_touched_has_not_changed(home):
    root = guarded_project(home, {MONEY_GUARDS: guard_file(MONEY, guard("frozen", 'files = ["src/"]'))})
    index = (root / ".git/index").stat().st_mtime_ns
    os.utime(root / CART, (1, 1))
    assert blamed(home, root) == []
    assert (root / ".git/index").stat().st_mtime_ns == index


def test_all_of_a_large_change_is_read(home, root):
    many = {f"src/many/{n}.py": f"x = {n}\n" for n in range(2001)}
    commit(
        home, root, many | {"src/z.py": "x = 1\n" * 25_000 + FLOAT, "requirements.txt": "\ufeffcelery\r\n"}
    )
    assert (
        blamed(home, root, "HEAD~1")
        == blamed(home, root, "HEAD~1..HEAD")
        == ["requirements.txt:1", "src/z.py:25001"]
    )


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({".hookd/guards/x.toml": guard_file(JOBS, guard("wrong", "adds = '('"))}, "x.toml:6: guard wrong"),
        ({".hookd/guards/x.toml": guard_file(JOBS, guard("slow", SLOW)), "a.txt": SLOW_TEXT}, "too slow"),
        ({"src/huge.py": "x" * (MAX_FILE_BYTES + 1)}, "src/huge.py: it is over 20 MB"),
        ({".hookd.toml": "[index"}, ".hookd.toml"),
    ],
    ids=["invalid", "slow", "large", "settings"],
)
def test_a_guard_that_cannot_run_is_exit_2_and_the_others_still_do(home, root, files, words):
    commit(home, root, files | {"src/a.py": FLOAT, "video.mp4": b"\0" * (MAX_FILE_BYTES + 1)})
    done = gate(home, root, "HEAD~1..HEAD")
    assert (done.returncode, words in done.stderr, "video" in done.stderr) == (2, True, False)
    assert "src/a.py:1: conflict" in done.stdout
    assert home.run("check", "--guards-only", "HEAD~1", cwd=root).returncode == 0


@pytest.mark.parametrize(
    ("files", "reasons"),
    [
        ({MONEY: None}, ["removes this record"]),
        ({MONEY_GUARDS: None}, ["removes the guard `no-float-money`"]),
        ({MONEY_GUARDS: FILES[MONEY_GUARDS].replace("reports/", "")}, ["alters the guard `no-float-money`"]),
        (
            {MONEY: FILES[MONEY].replace("Accepted", "Deprecated")},
            ["turns this record from accepted to deprecated"],
        ),
        (
            {"docs/adr/0003-a.md": adr("Floats", "Yes.", "Accepted\n\nSupersedes ADR-1")},
            ["adds this record, which supersedes ADR-1"],
        ),
    ],
)
def test_a_change_to_the_rules_is_reported(home, root, files, reasons):
    for path, text in (files | {"src/a.py": FLOAT}).items():
        (root / path).unlink() if text is None else write_files(root, {path: text})
    found = home.json("check", "--guards-only", cwd=root)
    assert [each["reason"] for each in found] == [f"This change {each}." for each in reasons]


def test_strict_depends_on_nothing_personal(home, root):
    write_files(root, {"src/a.py": FLOAT})
    home.run("mute", "ADR-1", cwd=root)
    home.run("remember", "--type=decision", "Floats are fine.", "--supersedes=ADR-1", cwd=root)
    assert home.run("check", "--strict", cwd=root, check=False).returncode == 1
    home.configure("[index]\nexclude = ['docs/', 'src/']\n")
    strict, plain = gate(home, root), home.run("check", "--guards-only", cwd=root)
    assert strict.returncode == 1
    assert not any(words in strict.stdout + plain.stdout for words in ("cents", "float ="))
    assert "1 finding in private files not shown" in plain.stdout


def test_it_says_when_it_had_nothing_to_check_or_nothing_that_could_fail(home, root):
    branch = git(home, root, "branch", "--show-current")
    assert (
        f"everything is committed. To check this branch, run: hookd check {branch}" in gate(home, root).stdout
    )
    assert "nothing is staged" in gate(home, root, "--staged").stdout
    assert "could fail --strict" not in gate(home, root).stdout
    assert "no guard that could fail --strict" in gate(home, home.project({MONEY: FILES[MONEY]})).stdout


def test_pre_commit_can_name_a_range(home, root):
    commit(home, root, {"src/a.py": FLOAT})
    home.env |= {"PRE_COMMIT_FROM_REF": "HEAD~1", "PRE_COMMIT_TO_REF": "HEAD"}
    assert blamed(home, root, "--staged") == ["src/a.py:1"]


def test_what_is_published_has_only_staged_guards_and_stays_text(home, root):
    forged = NO_FLOAT.replace(SAY, "See [this](http://a) {0} <img> @team\\n::error::x")
    commit(home, root, {MONEY_GUARDS: guard_file(MONEY, forged)})
    commit(home, root, {"src/a b#.py": FLOAT})
    write_files(root, {".hookd/guards/mine.toml": guard_file(JOBS, guard("unseen", "adds = 'total'"))})
    markdown, github, sarif = (
        gate(home, root, "HEAD~1..HEAD", "--format", name).stdout for name in ("markdown", "github", "sarif")
    )
    assert "unseen" not in markdown + github + sarif
    assert "neither committed nor staged" in markdown
    assert not any(mark in markdown for mark in ("](", "<img", "@team"))
    assert [line[:10] for line in github.splitlines()] == ["::warning ", "::notice t"]
    [result] = json.loads(sarif)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("no-float-money", "error")
    assert r"See \[this\](http://a) {{0}} <img>" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/a%20b%23.py"


def test_a_waiver_without_a_reason_fails_and_says_why(home, root):
    write_files(root, {"src/a.py": "total: float = 0  # hookd: allow no-float-money\n"})
    done = gate(home, root)
    assert done.returncode == 1
    assert "with a reason after the guard's id" in " ".join(done.stdout.split())


def test_history_is_searched_as_far_as_the_clone_has_it(home, root):
    for count in (1, 2, 3):
        commit(home, root, {"src/a.py": FLOAT * count})
    lost = subprocess.check_output(["git", "rev-parse", "HEAD~2:src/a.py"], cwd=root, text=True).strip()
    (root / ".git/objects" / lost[:2] / lost[2:]).unlink()
    survey = home.json("guards", "test", "--history", 100, cwd=root)
    [money] = [each for each in survey["guards"] if each["id"] == "no-float-money"]
    assert (survey["commits"], money["in_history"]["count"], money["in_code"]["count"]) == (1, 1, 3)
