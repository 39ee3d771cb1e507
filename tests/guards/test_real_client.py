"""Guards inside the real Claude Code client."""

import pytest

from tests.changes.project import git
from tests.guards.shop import (
    CART,
    FILES,
    FLOAT,
    MONEY,
    NO_FLOAT,
    guarded_project,
)
from tests.support.claude_code import ClaudeCode, tool
from tests.support.home import write_files

CAUGHT = 'guard="no-float-money" conflict="true"'


def test_a_guard_that_one_conversation_saves_catches_an_edit_in_the_next(home):
    root = home.project({MONEY: FILES[MONEY], CART: FILES[CART]})
    claude = ClaudeCode(home.env, root)
    home.run("install", cwd=root)
    first = claude.prompt(
        "Write hookd guards for this project",
        tool("mcp__hookd__draft_guards"),
        tool("mcp__hookd__save_guards", source=MONEY, toml=NO_FLOAT),
    )
    assert "Picture a competent newcomer" in first.texts[1]
    assert '"outcome":"saved"' in first.last

    file = str(root / CART)
    edit = tool("Edit", file_path=file, old_string="add(line)", new_string="add(price: float)")
    second = claude.prompt("go on", tool("Read", file_path=file), edit)
    assert [text.count(CAUGHT) for text in second.texts] == [0, 0, 1]  # No further turn is forced.
    assert "src/cart.py:4 still breaks guard no-float-money" in second.stdout


@pytest.mark.parametrize("mode", ["default", "auto"])
def test_a_here_document_a_sed_and_a_script_are_caught(installed, mode):
    root = guarded_project(installed, {"edit.sh": "#!/bin/sh\necho 'price: float' >src/c.py\n"})
    (root / "edit.sh").chmod(0o755)
    installed.run("sync", cwd=root)
    commands = [
        f"cat > src/a.py <<'EOF'\n{FLOAT}EOF",
        "sed -i 's/add(line)/add(price: float)/' src/cart.py",
        "./edit.sh",
    ]
    calls = [tool("Bash", command=command) for command in commands]
    # Auto mode runs a script only under a rule that names it.
    arguments = ["--permission-mode", mode, "--allowedTools", "Bash(./edit.sh)"]
    run = ClaudeCode(installed.env, root).prompt("go on", *calls, arguments=arguments)
    assert f'"permissionMode":"{mode}"' in run.stdout
    assert [text.count(CAUGHT) for text in run.texts] == [0, 1, 2, 3], run.last[-1500:]


def test_the_diff_that_the_client_gives_in_auto_mode_is_understood(installed):
    root = guarded_project(installed)
    git(
        installed, root, "config", "filter.a=b.clean", "cat"
    )  # hookd cannot switch this off, so it asks git nothing.
    installed.run("sync", cwd=root)
    call = tool("Bash", command="sed -i 's/add(line)/add(price: float)/' src/cart.py")
    for mode, is_told in (("auto", True), ("default", False)):
        write_files(root, FILES)
        run = ClaudeCode(installed.env, root).prompt("go on", call, arguments=["--permission-mode", mode])
        assert ("src/cart.py:4: def add(price: float)" in run.last) == is_told


def test_the_client_asks_before_a_conflict_if_the_user_wants_that(home):
    home.configure("[surface]\nask_before_conflict = true\n")
    root = guarded_project(home)
    home.run("install", cwd=root)
    (home.path / ".claude/.claude.json").unlink()
    calls = [
        tool("Write", file_path=str(root / f"src/{name}.py"), content=text)
        for name, text in (("a", FLOAT), ("b", "x"))
    ]
    run = ClaudeCode(home.env, root).prompt("go on", *calls)  # With nobody there to ask, the call is refused.
    assert "would break guard no-float-money" in run.last
    assert [(root / f"src/{name}.py").exists() for name in "ab"] == [False, True]
