"""hookd reads nothing that Claude Code's settings keep Claude from reading."""

import json
import plistlib

import pytest

from hookd.access.policy import Access
from hookd.agents.claude import files as claude_files
from hookd.decisions.validate import validate
from hookd.errors import HookdError
from hookd.restrictions import Reader
from hookd.settings import load_configuration
from hookd.sources.discovery.walk import discover
from tests.support.claude_code import ClaudeCode, tool
from tests.support.home import write_files

PROJECT, LOCAL = "shop/.claude/settings.json", "shop/.claude/settings.local.json"
USER = ".claude/settings.json"

# Each rule, with files that it denies and files that it does not.
RULES = {
    "Read(./a.md)": (["a.md", "x/a.md"], ["aa.md"]),
    "Read(/b.md)": (["b.md"], ["x/b.md"]),
    "Read(./c/**)": (["c/1.md", "x/c/d/1.md"], ["cc/1.md"]),
    "Read(/e/**)": (["e/1.md"], ["x/e/1.md"]),
    "Read(f/**)": (["F/1.md"], []),
    "Read(g/h/**)": (["g/h/1.md"], ["x/g/h/1.md"]),
    "Read(!g/h/2.md)": (["g/h/2.md"], []),
    "Read(*.txt)": (["j.txt"], []),
    "Read(!keep.txt)": ([], ["keep.txt"]),
    "Read({k,l}.md)": ([], ["k.md"]),
    "Read(pay (2024)/**)": (["pay (2024)/1.md"], []),
    r"Read(m\\[1\\]\(2\).md)": (["m[1](2).md"], ["m1(2).md"]),
    "Read(#n.md)": (["#n.md"], []),
    "Read(~/shop/o/*.md)": (["o/1.md"], ["o/1.py"]),
    "Read(//**/p.md)": (["x/p.md"], []),
    "Read(~/link/q/**)": (["q/1.md"], []),
    "Edit(r/**)": ([], ["r/1.md"]),
    "Read(s/t/**/)": (["s/t/1.md", "s/t/u/1.md"], ["x/s/t/u/1.md"]),
    "Read(u//1.md)": (["u/1.md"], ["x/u/1.md"]),
    "Read(.//v/1.md)": (["v/1.md"], []),
    "Read(w//)": (["x/w/1.md"], []),
    "Read(/y//1.md)": (["y/1.md"], []),
    "Read(z/*/)": (["z/a/1.md"], ["z/1.md"]),
    "Rea*(aa.md)": ([], ["aa.md"]),
    "R?ad": ([], []),
}
DENIED, READABLE = ({path for sides in RULES.values() for path in sides[side]} for side in (0, 1))


def deny(*rules):
    return json.dumps({"permissions": {"deny": rules}})


@pytest.fixture
def user(tmp_path, state, monkeypatch):
    """A home directory with a project called shop."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(claude_files, "MANAGED_DIR", tmp_path / "managed")
    state.mkdir()
    (tmp_path / "shop/.git").mkdir(parents=True)
    return tmp_path


def access(user, root="shop", started_in=""):
    folder = bytes(user / root / started_in)
    return Access.of(user / root, Reader(folder, started_in=folder))


def read_by_claude(user, files, started_in=""):
    claude = ClaudeCode({"HOME": user, "CLAUDE_CONFIG_DIR": user / ".claude"}, user / "shop" / started_in)
    run = claude.prompt("read", [tool("Read", file_path=str(user / "shop" / path)) for path in sorted(files)])
    return {path for path in files if f"<{path}>" in run.last}


def create(user, files):
    write_files(user / "shop", {path: f"The text of <{path}>" for path in files})


@pytest.fixture
def every_rule(user):
    create(user, DENIED | READABLE)
    write_files(user, {PROJECT: deny(*RULES)})
    (user / "link").symlink_to("shop")


def test_every_form_of_pattern(user, every_rule):
    assert set(filter(access(user).allows, DENIED | READABLE)) == READABLE
    assert set(access(user).files()) == READABLE | {".claude/settings.json"}
    assert set(discover(access(user)).files) == {path for path in READABLE if path.endswith(".md")}


@pytest.mark.slow
def test_the_real_client_reads_the_patterns_in_the_same_way(user, every_rule):
    assert read_by_claude(user, DENIED | READABLE) == READABLE


@pytest.mark.slow
def test_rules_are_anchored_as_the_real_client_anchors_them_in_a_subfolder(user):
    files = {f"web/{name}.md" for name in "abcdef"}
    create(user, files)
    write_files(user, {LOCAL: deny("Read(/a.md)"), USER: deny("Read(/b.md)", "Read(c.md)")})
    write_files(user / "shop/web/.claude", {"settings.json": deny("Read(/d.md)")})
    write_files(user / "shop/web/.claude", {"settings.local.json": deny("Read(e.md)")})
    readable = set(filter(access(user, started_in="web").allows, files))
    assert readable == read_by_claude(user, files, "web") == {"web/b.md", "web/f.md"}


@pytest.mark.parametrize(
    "file",
    [
        PROJECT,
        LOCAL,
        USER,
        ".claude/remote-settings.json",
        "managed/managed-settings.json",
        "managed/managed-settings.d/10-team.json",
    ],
)
def test_a_rule_holds_from_every_settings_file_and_no_other_takes_it_back(user, file):
    write_files(user, {LOCAL: deny("Read(!pay.md)"), "shop/.hookd.toml": 'index.include = ["pay.md"]'})
    write_files(user, {file: deny("Read(pay.md)")})
    assert access(user).why_forbidden("pay.md") == f"denied by a Read rule in {user / file}"
    assert [access(user).allows(path) for path in ("pay.md", "cart.py")] == [False, True]


@pytest.mark.parametrize(
    "permissions",
    [
        *({"deny": [rule]} for rule in ("Read", "Read(./**)", "*", "Rea*", "*ead", "*(*)")),
        {"ask": ["Read(*.py)"]},
    ],
)
def test_a_rule_for_every_file_or_one_that_asks_first_holds_too(user, permissions):
    write_files(user, {PROJECT: json.dumps({"permissions": permissions})})
    assert not access(user).allows("src/cart.py")


def test_a_rule_holds_from_a_profile_of_macos(user, monkeypatch):
    monkeypatch.setattr(claude_files, "MANAGED_PROFILES_DIR", user / "profiles")
    profile = plistlib.dumps(json.loads(deny("Read(pay.md)")), fmt=plistlib.FMT_BINARY)
    write_files(user, {"profiles/com.anthropic.claudecode.plist": profile})
    assert [access(user).allows(path) for path in ("pay.md", "cart.py")] == [False, True]


def test_saved_plans_are_not_documents(user):
    create(user, ["docs/plans/brisk-otter.md", "docs/plans/agreed/launch.md", "docs/guide.md"])
    write_files(user, {PROJECT: json.dumps({"plansDirectory": "./docs/plans"})})
    assert set(discover(access(user)).files) == {"docs/plans/agreed/launch.md", "docs/guide.md"}


def test_a_backslash_in_an_exclusion_is_warned_of_and_still_excludes(user):
    write_files(user, {"shop/.hookd.toml": r"index.exclude = ['board\z.md', 'm\[1\].md']"})
    [warning] = load_configuration(user / "shop").problems
    assert "line 1: 'board\\z.md' has a backslash" in warning
    assert warning.endswith("write 'board/z.md'")
    assert [access(user).allows(path) for path in ("board/z.md", "m[1].md", "board/a.md")] == [
        False,
        False,
        True,
    ]


def test_a_linked_work_tree_obeys_the_local_settings_of_the_main_one(user):
    write_files(user, {LOCAL: deny("Read(/pay.md)"), "shop/.git/worktrees/fix/commondir": "../.."})
    write_files(user, {"fix/.git": f"gitdir: {user}/shop/.git/worktrees/fix"})
    assert access(user, "fix").why_forbidden("pay.md")


def test_no_spelling_of_a_path_gets_round_a_rule(user):
    create(user, ["private/pay.md", "src/cart.py"])
    write_files(user, {PROJECT: deny("Read(/private/**)"), "outside.md": ""})
    for link, target in {"pay.md": "private/pay.md", "p": "private", "out.md": "../outside.md"}.items():
        (user / "shop" / link).symlink_to(target)
    spellings = [
        "pay.md",
        "p/pay.md",
        "src/../private/pay.md",
        f"{user}/shop/private/pay.md",
        "./private//pay.md",
    ]
    assert not any(
        map(access(user).allows, [*spellings, "out.md", "../outside.md", ".git/config", "", "a\0"])
    )
    assert access(user).allows(f"{user}/shop/src/cart.py")
    assert not discover(access(user)).files


def test_broken_settings_keep_their_last_good_rules_and_no_key_is_copied(user, state):
    write_files(
        user, {PROJECT: json.dumps({"env": {"KEY": "zebra"}, "permissions": {"deny": ["Read(pay.md)"]}})}
    )
    access(user)
    write_files(user, {PROJECT: "<<<<<<< HEAD"})
    assert [access(user).allows(path) for path in ("pay.md", "cart.py")] == [False, True]
    assert "last good" in access(user).problems[0]
    assert [b"zebra" in copy.read_bytes() for copy in (state / "settings").iterdir()] == [False]


@pytest.mark.parametrize(
    ("text", "is_closed"),
    [
        ('{"permissions": {"deny": ["Read(pay.md)",]}}', True),
        ('{"permissions": {"deny": "Read(pay.md)"}}', True),
        ('{"permissions": {"deny": ["*",]}}', True),
        ('{"hooks": {"Stop": [{"matcher": "*"}]},}', False),
        ('{"model": "opus",}', False),
        ("", False),
    ],
)
def test_with_no_good_copy_nothing_is_read_if_the_file_may_hold_a_rule(user, text, is_closed):
    write_files(user, {PROJECT: text})
    assert access(user).allows("cart.py") is not is_closed


def test_validation_quotes_no_denied_file(user):
    write_files(
        user / "shop/specs/001-pay", {"spec.md": "# Pay\n\n[NEEDS CLARIFICATION: zebra]\n", "plan.md": "A"}
    )
    assert "zebra" in str(validate(user / "shop"))
    write_files(user, {PROJECT: deny("Read(spec.md)")})
    assert "spec.md" not in str(validate(user / "shop").findings)
    write_files(user, {PROJECT: deny("Read(specs/**)")})
    with pytest.raises(HookdError, match="denied by a Read rule"):
        validate(user / "shop", user / "shop/specs/001-pay")
