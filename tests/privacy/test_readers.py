"""Each reader has its own rules, and the rules of a project hold in the projects inside it."""

import json
import threading

import pytest

from hookd.daemon import projects
from hookd.daemon.services import Services
from hookd.protocol.records import ListRecords
from tests.mcp.test_server import connected
from tests.memories.support import git, repository
from tests.support.claude_code import ClaudeCode, tool
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP, adr
from tests.support.home import KEYWORDS_ONLY, eventually, write_files

SETTINGS = ".claude/settings.json"
CONFINED = {"blockReadsOutsideWorkingDirectories": True}


def permissions(**values):
    return json.dumps({"permissions": values})


def governing(name):
    """An ADR that is shown when `NAME.py` is read. Its mark is in no path and no request."""
    return f"---\napplies_to: '**/{name}.py'\n---\n" + adr(f"On {name}", f"We keep to mark-{name} here.")


def found(home, folder, query="mark"):
    return {hit["source"] for hit in home.json("search", query, cwd=folder)}


# Where each decision is kept. The code that brings it up is in the same repository, in web/.
DECISIONS = {
    "top": "shop/docs/adr/0001-top.md",
    "near": "shop/web/docs/adr/0002-near.md",
    "inner": "shop/web/docs/adr/private/0003-inner.md",
    "open": "org/docs/adr/0004-open.md",
    "secret": "org/docs/adr/private/0005-secret.md",
}
DENY_PRIVATE = permissions(deny=["Read(docs/adr/private/**)"])
# Where Claude Code starts, its arguments, a first command, its user's settings, and what it is refused.
SESSIONS = {
    "no rules": ("shop", [], "", "{}", set()),
    "an added folder": ("shop", [], "", permissions(deny=["Read(**/private/**)"]), {"inner", "secret"}),
    "a path in each folder": ("shop", [], "", DENY_PRIVATE, {"secret"}),
    "a change of folder": ("shop", [], "cd web", DENY_PRIVATE, {"inner", "secret"}),
    "confined": ("shop/web", [], "", permissions(**CONFINED), {"top"}),
    "confined, and let out": ("shop/web", ["--add-dir", "../docs"], "", permissions(**CONFINED), set()),
    "denied tools": (
        "shop",
        ["--disallowedTools", "Edit Read(*-top.md),Read(*-open.md)"],
        "",
        "{}",
        {"top", "open"},
    ),
    "settings as text": ("shop", ["--settings", permissions(deny=["Read(*-near.md)"])], "", "{}", {"near"}),
    "settings twice": (
        "shop",
        ["--settings", "{}", "--settings", permissions(deny=["Read(*-near.md)"])],
        "",
        "{}",
        {"near"},
    ),
    "a settings file": ("shop", ["--settings=../org/strict.json"], "", "{}", {"open"}),
}


@pytest.fixture(scope="module")
def code(installed):
    code = installed.path / "code"
    for name, path in DECISIONS.items():
        write_files(code, {path: governing(name), f"{path.partition('/')[0]}/web/{name}.py": "x = 1\n"})
    write_files(code, {"org/strict.json": permissions(deny=["Read(/docs/adr/*-open.md)"])})
    for name in ("shop", "org"):
        installed.run("sync", cwd=installed.project(name=name))
    return code


@pytest.mark.parametrize("session", SESSIONS)
def test_hookd_shows_exactly_what_the_real_client_may_read(installed, code, session):
    start, arguments, command, settings, refused = SESSIONS[session]
    file = installed.path / SETTINGS
    registered = {"hooks": json.loads(file.read_text())["hooks"]}
    file.write_text(json.dumps(registered | json.loads(settings)))
    for name in ("shop", "org"):
        installed.run("sync", cwd=code / name)

    def marks_after_reading(paths):
        reads = [tool("Read", file_path=str(code / path)) for path in paths]
        run = ClaudeCode(installed.env, code / start).prompt(
            "go on",
            tool("Bash", command=command or "true"),
            reads,
            arguments=["--add-dir", str(code / "org"), *arguments],
        )
        # The list comes first, and rightly names a decision that only the command puts out of reach.
        before = run.texts[0] if command else ""
        return {name for name in DECISIONS if run.last.count(f"mark-{name}") > before.count(f"mark-{name}")}

    read_by_claude = marks_after_reading(DECISIONS.values())
    shown_by_hookd = marks_after_reading(
        f"{path.partition('/')[0]}/web/{n}.py" for n, path in DECISIONS.items()
    )
    assert shown_by_hookd == read_by_claude == DECISIONS.keys() - refused


def test_one_readers_rules_hide_nothing_from_another(hookd):
    root = hookd.project(SHOP | {f"web/{SETTINGS}": permissions(**CONFINED)})
    hookd.run("sync", cwd=root)
    assert hookd.ask(root / "web", MONEY_PROMPT).sources == []
    assert hookd.ask(root, MONEY_PROMPT).sources == [MONEY]
    assert MONEY in found(hookd, root / "web", "money")  # A person at a terminal is not confined.
    for start, sources in ((root / "web", []), (root, [MONEY])):
        with connected(hookd, start, CLAUDE_PROJECT_DIR=str(start)) as server:
            hits = server.call("search", query="cents", limit=1)["results"]
        assert [hit["source"] for hit in hits] == sources


def test_a_readers_rule_holds_through_a_symlink(hookd):
    root = hookd.project({".hr/pay.md": SHOP[MONEY], f"web/{SETTINGS}": permissions(deny=["Read(.hr/**)"])})
    (root / "pay.md").symlink_to(".hr/pay.md")
    assert (found(hookd, root, "money"), found(hookd, root / "web", "money")) == ({"pay.md"}, set())


def test_why_explains_a_prompt_from_any_folder_unless_its_answer_is_private_there(hookd):
    rules = {SETTINGS: permissions(deny=["Read(./secrets/keys/**)"]), "src/a.py": ""}
    root = hookd.project(SHOP | rules | {f"web/{SETTINGS}": permissions(deny=["Read(*money*)"])})
    hookd.run("sync", cwd=root)
    hookd.ask(root, MONEY_PROMPT)
    refusal = hookd.run("why", cwd=root / "web", check=False)
    assert (refusal.stdout, "may not be read from here" in refusal.stderr) == ("", True)
    assert [hookd.json("why", cwd=folder)["subject"] for folder in (root / "src", root)] == [MONEY_PROMPT] * 2


def test_the_log_does_not_name_what_has_become_private(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    hookd.ask(root, MONEY_PROMPT)
    assert MONEY in hookd.run("log", "--json", cwd=root).stdout
    write_files(root, {SETTINGS: permissions(deny=["Read(*money*)"])})
    assert hookd.json("log", cwd=root) == []


@pytest.mark.parametrize("kind", ["clone", "submodule", "clone in a plain folder", "plain folder"])
@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ({".hookd.toml": 'index.exclude = ["legal/private/"]'}, {"adr/0001-open.md"}),
        ({SETTINGS: permissions(deny=["Read(/legal/private/**)"])}, {"adr/0001-open.md"}),
        ({".hookd.toml": 'index.exclude = ["legal/"]'}, set()),
        ({".hookd.toml": "index.exclude = [ # broken"}, set()),
    ],
)
def test_an_enclosing_projects_rules_hold_inside_it(hookd, kind, rule, left):
    root = hookd.project()
    legal = root / "legal"
    if "plain" in kind:
        (root / ".git").rename(root / "not-git")
    if kind != "plain folder":
        (repository(legal) / "README.md").unlink()
    if kind == "submodule":
        git(root, "submodule", "add", "../legal", "legal")
    write_files(legal, {"adr/0001-open.md": governing("open"), "private/0002-deal.md": governing("deal")})
    assert len(found(hookd, legal)) == 2
    write_files(root, rule)
    for start in (root, legal):
        read = {"tool_name": "Read", "tool_input": {"file_path": str(legal / "deal.py")}}
        assert "mark-deal" not in hookd.event(start, "PostToolUse", **read).context
        assert "mark-deal" not in hookd.ask(start, "what is mark-deal?", cwd=str(legal)).context
    assert {each.source for each in hookd.call(ListRecords(folder=bytes(legal)))} == left


def test_excluding_the_folder_of_work_trees_does_not_silence_them(hookd):
    root = hookd.project(SHOP | {".hookd.toml": 'index.exclude = [".claude/"]'})
    git(root, "add", "docs")
    git(root, "commit", "-m", "first")
    git(root, "worktree", "add", ".claude/worktrees/w")
    assert MONEY in found(hookd, root / ".claude/worktrees/w", "money")


def test_a_shared_folder_obeys_relative_rules_and_the_project_that_it_is_in(home):
    names = ["open", "private/pay", "drafts/plan"]
    org = home.project({f"docs/{name}.md": f"# {name}\n\nThe mark.\n" for name in names})
    home.configure(f'{KEYWORDS_ONLY}[[shared]]\npath = "{org}/docs"\n')
    root = home.project({SETTINGS: permissions(deny=["Read(**/private/**)"])})
    assert found(home, root) == {f"{org}/docs/open.md", f"{org}/docs/drafts/plan.md"}
    write_files(org, {".hookd.toml": 'index.exclude = ["docs/drafts/"]'})
    eventually(lambda: found(home, root) == {f"{org}/docs/open.md"}, seconds=20)  # A timed scan comes later.


@pytest.mark.slow
def test_newer_settings_are_never_replaced_by_older(state, tmp_path, monkeypatch):
    write_files(state, {"config.toml": KEYWORDS_ONLY})
    root = repository(tmp_path / "shop")
    services = Services(stop=print)
    shared = services.projects.open_at(str(root)).shared
    shared.monitor.stop()
    shared.monitor.identified.wait()  # Its one check is over.
    has_read, may_go_on = threading.Event(), threading.Event()
    locations_of = projects.locations_of

    def pause_the_slow_thread(*arguments):
        if threading.current_thread() is slow:
            has_read.set()
            may_go_on.wait()
        return locations_of(*arguments)

    slow = threading.Thread(target=services.projects.open_at, args=[str(root)])
    monkeypatch.setattr(projects, "locations_of", pause_the_slow_thread)
    write_files(root, {SETTINGS: permissions(deny=["Read(other.md)"])})
    slow.start()
    assert has_read.wait(30)
    write_files(root, {SETTINGS: permissions(deny=["Read(pay.md)"])})
    assert services.projects.open_at(str(root)).access.why_forbidden("pay.md")
    may_go_on.set()
    slow.join()
    assert shared.state.view.access.why_forbidden("pay.md")
    services.close()
