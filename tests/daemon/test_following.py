"""Which project answers when the working folder or the file is not where Claude Code was launched."""

import json
import os
import shutil

import pytest

from hookd.agents.claude.rewinds import Turns
from hookd.protocol.daemon import GetStatusLine
from tests.memories.support import git, repository
from tests.support.documents import MONEY, MONEY_PROMPT, QUEUE, SHOP
from tests.support.home import write_files

GOVERNING = {MONEY: f"---\napplies_to: '**/*.py'\n---\n{SHOP[MONEY]}"}


def read(home, root, file, **fields):
    return home.event(root, "PostToolUse", tool_name="Read", tool_input={"file_path": str(file)}, **fields)


def worktree_of(root):
    git(root, "add", "docs")
    git(root, "commit", "-m", "first")
    git(root, "worktree", "add", ".claude/worktrees/w")
    return root / ".claude/worktrees/w"


def test_a_file_decides_before_the_working_folder_and_a_folder_outside_git_decides_nothing(hookd):
    here, there, outside = hookd.project(GOVERNING), hookd.project({QUEUE: SHOP[QUEUE]}), hookd.path / "plain"
    outside.mkdir()
    assert read(hookd, there, here / "a.py").sources == [MONEY]
    assert read(hookd, here, here / "a.py", cwd=str(there)).sources == [MONEY]
    assert read(hookd, here, there / "a.py").sources == []
    assert hookd.ask(here, MONEY_PROMPT, cwd=str(there)).sources == []
    assert hookd.ask(here, MONEY_PROMPT, cwd=str(outside)).sources == [MONEY]


def test_a_submodule_belongs_to_the_project_around_it_unless_claude_was_launched_in_it(hookd, tmp_path):
    root = hookd.project(GOVERNING)
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", repository(tmp_path / "lib"), "lib")
    git(root, "submodule", "add", "../own", repository(root / "own").name)  # This one keeps its .git folder.
    for module in (root / "lib", root / "own"):
        assert hookd.ask(root, MONEY_PROMPT, cwd=str(module)).sources == [MONEY]
        assert read(hookd, root, module / "a.py").sources == [MONEY]
        assert read(hookd, module, module / "a.py").sources == []


def test_a_conversation_outlives_the_worktree_that_it_was_launched_in(hookd):
    root = hookd.project(SHOP)
    shutil.rmtree(tree := worktree_of(root))
    assert hookd.ask(tree, MONEY_PROMPT, cwd=str(root)).sources == [MONEY]


@pytest.mark.parametrize("way", ["pause", "mute", "exclude", "deny"])
def test_what_is_switched_off_or_private_stays_so_in_a_worktree(hookd, way):
    root = hookd.project(SHOP)
    tree = worktree_of(root)
    if way == "exclude":
        write_files(root, {".hookd.toml": '[index]\nexclude = ["*money*"]\n'})
    elif way == "deny":
        write_files(root, {".claude/settings.local.json": '{"permissions": {"deny": ["Read(./docs/**)"]}}'})
    else:
        hookd.run(way, *([MONEY] if way == "mute" else []), cwd=root)
    assert hookd.ask(root, MONEY_PROMPT, cwd=str(tree)).sources == []


def test_the_rules_of_the_launch_project_hold_in_another(hookd):
    there = hookd.project(SHOP)
    here = hookd.project(
        {".claude/settings.json": json.dumps({"permissions": {"deny": [f"Read(/{there}/**)"]}})}
    )
    assert hookd.ask(here, MONEY_PROMPT, cwd=str(there)).sources == []


def test_an_excluded_folder_stays_so_although_it_is_a_repository(hookd):
    root = hookd.project({".hookd.toml": '[index]\nexclude = ["private/"]\n'})
    for folder, expected in ((root / "private/shop", []), (root / "public/shop", [MONEY])):
        write_files(repository(folder), GOVERNING)
        hookd.run("sync", cwd=folder)
        assert read(hookd, root, folder / "a.py").sources == expected
        assert hookd.ask(root, MONEY_PROMPT, cwd=str(folder)).sources == expected


def test_the_status_line_follows(hookd):
    here, there = hookd.project(), hookd.project(SHOP)
    hookd.ask(here, MONEY_PROMPT, "moved", cwd=str(there))
    line = hookd.call(GetStatusLine(folder=os.fsencode(here), conversation="moved", cwd=os.fsencode(there)))
    assert line.last_surfaced == "Store money as integer cents"


def test_a_prompt_that_is_typed_again_and_again_is_taken_for_a_rewind_only_once(tmp_path):
    transcript, turns, rewound = tmp_path / "session.jsonl", Turns(), []
    for number in map(str, range(4)):
        rewound += turns.rewound_before_latest(transcript)
        rewound += turns.begin(transcript, "session", number, "run the tests")
        line = {"type": "user", "promptId": number, "promptSource": "typed", "parentUuid": number}
        with transcript.open("a") as file:
            print(json.dumps(line), "[", '{"type": 1}', '{"type": "assistant"}', sep="\n", file=file)
    assert [turn.prompt_id for turn in rewound] == ["0"]
