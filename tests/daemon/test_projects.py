import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from hookd.daemon.projects import MAX_OPEN_PROJECTS
from hookd.protocol.daemon import GetStatus, Mute
from hookd.protocol.records import ListRecords
from tests.support.documents import MONEY, MONEY_PROMPT, QUEUE, SHOP, adr, many
from tests.support.home import eventually, write_files
from tests.support.processes import incidents


def open_roots(home):
    return [project.root for project in home.call(GetStatus()).projects]


def test_projects_with_one_name_stay_apart_and_a_subfolder_belongs_to_its_root(hookd):
    ours, theirs = hookd.project(SHOP, "ours/shop"), hookd.project({QUEUE: SHOP[QUEUE]}, "theirs/shop")
    (hookd.path / "link").symlink_to(ours)
    assert hookd.ask(hookd.path / "link/docs", MONEY_PROMPT).sources == [MONEY]
    assert hookd.ask(theirs, MONEY_PROMPT).sources == []
    assert [root for root in open_roots(hookd) if "ours" in root or "link" in root] == [str(ours)]


def test_each_work_tree_answers_from_its_own_files(hookd):
    root = hookd.project(SHOP)
    tree = root / ".claude/worktrees/feature"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (["add", "."], ["commit", "-qm", "first"], ["worktree", "add", "-q", tree]):
        subprocess.run([*git, *command], cwd=root, check=True)
    write_files(tree, {MONEY: adr("Store money as decimals", "Money amounts are decimals.")})
    assert hookd.json("show", MONEY, cwd=tree)["title"] == "Store money as decimals"
    assert hookd.json("show", MONEY, cwd=root)["title"] == "Store money as integer cents"
    assert [record["source"] for record in hookd.json("list", cwd=root)] == list(SHOP)


def test_a_home_directory_is_never_indexed(hookd):
    hookd.project(SHOP)
    done = hookd.run("sync", cwd=hookd.path)
    assert done.stdout.startswith("0 indexed")
    assert "home directory is never indexed" in done.stderr


def test_indexing_leaves_the_project_as_it_was(hookd):
    root = hookd.project(SHOP, "it's a café $(x)")
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    hookd.run("sync", cwd=root)
    assert hookd.ask(root, MONEY_PROMPT).sources == [MONEY]
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


def test_a_deleted_project_is_dropped_and_can_come_back(hookd):
    root = hookd.project(SHOP, "fleeting")
    hookd.run("sync", cwd=root)
    shutil.rmtree(root)
    eventually(lambda: str(root) not in open_roots(hookd))
    hookd.project({MONEY: SHOP[MONEY]}, "fleeting")
    assert [record["source"] for record in hookd.json("list", cwd=root)] == [MONEY]


def test_renaming_an_open_project_keeps_its_memories_and_is_no_incident(hookd):
    root = hookd.project(SHOP)
    hookd.run("remember", "Deploys happen on Tuesdays.", cwd=root)
    renamed = root.rename(root.with_name(f"{root.name}-renamed"))
    eventually(lambda: str(root) not in open_roots(hookd))
    assert len(hookd.json("list", "--memories", cwd=renamed)) == 1
    assert str(root) not in incidents(hookd)


def test_only_so_many_projects_stay_open(home):
    home.run("start")
    roots = [home.project() for _ in range(MAX_OPEN_PROJECTS + 2)]
    for root in roots:
        home.call(ListRecords(folder=bytes(root)))
    eventually(lambda: open_roots(home) == list(map(str, roots[2:])))


def test_a_change_of_settings_applies_without_a_restart(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    write_files(root, {".hookd.toml": '[index]\nexclude = ["*money*"]\n'})
    eventually(lambda: len(hookd.call(ListRecords(folder=bytes(root)))) == 2)


def test_a_wrong_setting_is_told_once_and_prompts_are_still_answered(hookd):
    root = hookd.project(SHOP | {".hookd.toml": "[recall]\neagerness = 9\n"})
    assert ["line 2: recall.eagerness" in hookd.start(root).message for _ in range(2)] == [True, False]
    assert hookd.ask(root, MONEY_PROMPT).sources == [MONEY]
    done = hookd.run("sync", cwd=root, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "3 unchanged" in done.stdout


def test_a_setting_that_a_clone_may_not_make_does_not_fail_the_sync(hookd):
    done = hookd.run("sync", cwd=hookd.project(SHOP | {".hookd.toml": 'model.name = "someone/model"'}))
    assert "cannot be set by a project" in done.stderr
    assert hookd.json("status")["model"]["name"] == "Xenova/all-MiniLM-L6-v2"


def test_mutes_made_at_once_are_all_kept(hookd):
    root = hookd.project(many(12))
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda name: hookd.call(Mute(folder=bytes(root), names=(name,))), many(12)))
    assert hookd.json("mute", cwd=root) == sorted(many(12))


def test_state_kept_inside_a_project_is_not_part_of_it(home):
    root = home.project(SHOP | {"our state/notes.md": SHOP[MONEY]})
    home.env["HOOKD_HOME"] = str(root / "our state")
    assert [record["source"] for record in home.json("list", cwd=root)] == list(SHOP)


def test_muting_one_decision_of_a_log_leaves_the_others(hookd):
    log = "".join(f"## ADR-{n}: Choice {n}\n\nStatus: accepted\n\nWe chose {n}.\n\n" for n in (101, 102, 103))
    root = hookd.project({"DECISIONS.md": f"# Decisions\n\n{log}"})

    def muted_after(command, name):
        hookd.run(command, name, cwd=root)
        return [each.id[-3:] for each in hookd.call(ListRecords(folder=bytes(root))) if each.muted]

    assert muted_after("mute", "ADR-101") == ["101"]
    assert muted_after("mute", "DECISIONS.md") == ["101", "102", "103"]
    assert muted_after("unmute", "adr-102") == ["101", "103"]
    assert muted_after("unmute", "DECISIONS.md") == []
