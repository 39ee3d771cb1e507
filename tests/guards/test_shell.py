"""What a shell command does to the files is checked as an edit, and nothing else is blamed on it."""

import os

import pytest

from tests.changes.project import commit, git
from tests.guards.shop import (
    CART,
    FILES,
    FLOAT,
    JOBS,
    Worker,
    fired,
    guard,
    guard_file,
    guarded_project,
)
from tests.support.documents import adr
from tests.support.home import eventually, write_files

ADD = "echo 'total: float = 0' >>"


@pytest.fixture
def root(hookd):
    keep = guard("keep-audit", "removes = 'audit\\('")
    files = {
        ".hookd/guards/audit.toml": guard_file(JOBS, keep),
        "src/log.py": "audit()\n",
        ".gitignore": "src/out.py\n",
    }
    return guarded_project(hookd, files)


@pytest.mark.parametrize(
    ("command", "guards"),
    [
        (f"cat > src/new.py <<'EOF'\n{FLOAT}EOF", ["no-float-money"]),
        (f"mkdir -p src/a/b && {ADD} 'src/a/b/c d.py'", ["no-float-money"]),
        ("sed -i 's/add(line)/add(price: float)/' src/cart.py", ["no-float-money"]),
        ("python3 -c \"open('src/cart.py', 'a').write('import celery')\"", ["only-rq"]),
        (f"{ADD} src/cart.py && false", ["no-float-money"]),
        (f"git checkout -qb work && {ADD} src/cart.py && git commit -qam Add", ["no-float-money"]),
        (f"{ADD} src/cart.py && git commit -qam 'Add a reset button'", ["no-float-money"]),
        ("git rm -q src/log.py", ["keep-audit"]),
        ("git mv src/log.py src/events.py", []),
        ("mv src lib", []),
        (f"{ADD} src/out.py", []),
        (
            f"mkdir -p src/a/node_modules src/build; {ADD} src/a/node_modules/a.py; {ADD} src/build/a.py",
            [],
        ),
    ],
)
def test_a_change_is_told_with_its_command_and_only_once(hookd, root, command, guards):
    agent = Worker(hookd, root)
    assert fired(agent.shell(command)) == guards
    assert fired(Worker(hookd, root).shell("touch .")) == fired(agent.shell("touch .")) == []


def test_what_the_person_has_not_committed_is_not_blamed(hookd, root):
    write_files(root, {"src/mine.py": FLOAT, CART: FLOAT})
    agent = Worker(hookd, root)
    assert agent.shell("echo 'x = 1' >> src/mine.py; echo 'x = 1' >> src/cart.py").stdout == ""
    write_files(root, {"src/between_turns.py": FLOAT})
    agent.prompt()
    assert agent.shell("git add . && git commit -qm All").stdout == ""
    assert agent.stop().stdout == ""
    assert "src/mine.py:3" in agent.shell(f"{ADD} src/mine.py").context


@pytest.mark.parametrize(
    "command",
    [
        "git checkout -q theirs",
        "git merge theirs",
        "git merge --no-commit --no-ff theirs",
        "git merge --squash theirs",
        "git merge clashing",
        "git pull -q --rebase . theirs",
        "git rebase theirs",
        "git cherry-pick -n theirs",
        "git checkout theirs -- src",
        "git -C src --no-pager restore --source theirs .",
        "git reset --hard theirs",
        "git stash pop",
        "sh sync.sh",
        "git stash pop && echo 'x = 1' >> src/stashed.py",
        "git merge --no-commit --no-ff theirs && echo 'x = 1' >> src/theirs.py",
        "git checkout theirs -- src && echo 'x = 1' >> src/theirs.py",
    ],
)
def test_what_git_brings_is_not_blamed(hookd, root, command):
    start = git(hookd, root, "branch", "--show-current")
    for branch, files in (
        ("theirs", {"src/theirs.py": FLOAT, "src/log.py": ""}),
        ("clashing", {CART: FLOAT}),
    ):
        git(hookd, root, "checkout", "-qb", branch, start)
        commit(hookd, root, files)
    git(hookd, root, "checkout", "-q", start)
    commit(hookd, root, {CART: "mine = 1\n", "sync.sh": "git stash pop\n"})
    write_files(root, {"src/stashed.py": FLOAT})
    git(hookd, root, "stash", "--include-untracked")
    agent = Worker(hookd, root)
    assert fired(agent.shell(command)) == []
    assert git(hookd, root, "grep", "--untracked", "-l", "total: float", "--", "src")
    assert fired(agent.shell("echo 'price: float' >> src/cart.py")) == ["no-float-money"]


@pytest.mark.parametrize(("is_made_first", "guards"), [(False, ["no-float-money"]), (True, [])])
def test_a_work_tree_that_is_made_during_a_turn_is_all_the_agents(hookd, root, is_made_first, guards):
    agent, linked = Worker(hookd, root), root.with_name(f"{root.name}-linked")
    agent.prompt()
    git(hookd, root, "worktree", "add", linked)
    write_files(linked, {CART: FLOAT})
    if is_made_first:
        agent.prompt()
    assert fired(agent.call("Bash", {"command": "make"}, cwd=str(linked))) == guards


@pytest.mark.parametrize(("newline", "new"), [("\r\n", "a = 3\nb = 4\n"), ("\n", "")])
def test_a_file_is_followed_after_an_edit_that_shows_only_a_part_of_it(hookd, root, newline, new):
    agent = Worker(hookd, root)
    write_files(root, {CART: f"import os\n{new}".replace("\n", newline)})
    agent.call("Edit", {"file_path": str(root / CART), "old_string": "a = 1\nb = 2\n", "new_string": new}, {})
    assert fired(agent.shell(f"{ADD} {CART}")) == ["no-float-money"]


def test_moving_the_persons_untracked_file_is_not_blamed(hookd, root):
    write_files(root, {"src/mine.py": FLOAT})
    agent = Worker(hookd, root)
    assert agent.shell("mv src/mine.py src/moved.py").stdout == agent.stop().stdout == ""


def test_words_that_change_places_are_no_layout(hookd):
    agent = Worker(hookd, guarded_project(hookd, {CART: "def f(total: int, size: float): ...\n"}))
    assert fired(agent.shell(f"sed -i 's/int, size: float/float, size: int/' {CART}")) == ["no-float-money"]


def test_the_end_of_a_turn_follows_a_moved_file_and_blames_no_line_of_anothers(hookd, root):
    agent = Worker(hookd, root)
    agent.shell(f"{ADD} {CART}")
    agent.shell(f"git mv {CART} src/basket.py")
    assert "src/basket.py:6 still breaks" in agent.stop().message
    agent.shell("sed -i /float/d src/basket.py")
    assert agent.stop().stdout == ""
    write_files(root, {"src/basket.py": "price: float = 9\n"})
    agent.prompt()
    assert agent.stop().stdout == ""
    agent.shell(f"{ADD} src/basket.py")
    assert "src/basket.py:2 still breaks" in agent.stop().message


def test_a_file_that_is_moved_to_a_forbidden_place_is_new_there(hookd):
    no_utils = guard_file(JOBS, guard("no-utils", 'files = ["utils.py"]\nnew_file = true'))
    root = guarded_project(hookd, {".hookd/guards/a.toml": no_utils, "lib/utils.py": "old = 1\n"})
    agent = Worker(hookd, root)
    assert fired(agent.shell("git mv lib tools")) == []
    assert fired(agent.shell(f"git mv {CART} src/utils.py")) == ["no-utils"]
    found = hookd.json("check", "--guards-only", cwd=root)
    assert [each["path"] for each in found] == ["src/utils.py"]


def test_a_conflict_is_still_there_after_a_formatter(hookd, root):
    agent = Worker(hookd, root)
    agent.save(CART, "total:float=0\n")
    assert agent.shell(f"echo 'total: float = 0' > {CART}").stdout == ""
    assert "still breaks" in agent.stop().message


def test_a_file_that_was_staged_earlier_is_checked_beside_a_git_command(hookd, root):
    agent = Worker(hookd, root)
    agent.shell(f"echo 'x = 1' >> {CART} && git add -A")
    assert fired(agent.shell(f"git restore src/log.py; {ADD} {CART}")) == ["no-float-money"]


def test_a_formatter_says_nothing(hookd):
    root = guarded_project(hookd, {f"src/m{n}.py": "def f(total:float='a'): ...\n" for n in range(2000)})
    agent = Worker(hookd, root)
    assert (
        agent.shell('sed -i "s/total:float=\'a\'/\\n    total: float = \\"a\\",\\n/" src/m*.py').stdout == ""
    )
    assert "1,995 more files" in agent.shell("sed -i s/total/price/ src/m*.py").context


def test_an_edit_is_not_told_again_to_whoever_runs_the_next_command(hookd, root):
    agent, other = Worker(hookd, root), Worker(hookd, root)
    assert fired(agent.save(CART, FLOAT)) == ["no-float-money"]
    assert other.shell("touch .").stdout == ""


def test_a_change_that_is_found_late_comes_with_a_later_event(hookd, root):
    agent = Worker(hookd, root)
    write_files(root, {CART: FLOAT})
    told = fired(agent.run("ls"))  # The hook does not wait for git after such a command.
    assert told or eventually(lambda: fired(agent.call("Read", {"file_path": str(root / "README.md")})))


def test_the_clients_own_diff_serves_where_there_is_no_git(hookd):
    write_files(root := hookd.path / "outside-git", FILES)
    files = [{"filePath": str(root / CART), "hunks": [{"newStart": 4, "lines": [" a", f"+{FLOAT[:-1]}"]}]}]
    said = Worker(hookd, root).call("Bash", {"command": "sh edit.sh"}, {"bashEditDiff": {"files": files}})
    assert "src/cart.py:5: total: float" in said.context


def test_nothing_is_written_locked_or_run(hookd, root):
    git(hookd, root, "config", "filter.x.clean", f"touch {hookd.path}/ran; cat")
    git(hookd, root, "config", "core.fsmonitor", f"touch {hookd.path}/ran")
    write_files(root, {".gitattributes": "* filter=x\n"})
    os.utime(root / CART, (1, 1))

    def stamps():
        return {path: path.stat().st_ctime_ns for path in (root / ".git", *(root / ".git").rglob("*"))}

    before = stamps()
    assert fired(Worker(hookd, root).shell(f"{ADD} src/new.py")) == ["no-float-money"]
    assert stamps() == before
    assert not (hookd.path / "ran").exists()


@pytest.mark.parametrize(
    ("command", "brings"),
    [
        ("cat src/cart.py", True),
        ("cd src && head -n 5 cart.py | wc", True),
        ("sed -n 1,9p src/cart.py", True),
        ("ls src/cart.py", False),
    ],
)
def test_reading_through_the_shell_brings_a_files_records(hookd, command, brings):
    root = guarded_project(
        hookd, {"docs/adr/0003-cart.md": adr("Keep carts pure", "`src/cart.py` does no input or output.")}
    )
    assert Worker(hookd, root).shell(command).sources == ["docs/adr/0003-cart.md"] * brings
