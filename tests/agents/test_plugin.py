"""OpenCode's plugin under Node, with a script in the place of the hook."""

import json
import shutil
import subprocess

import pytest

from tests.support.claude_code import require
from tests.support.home import KEYWORDS_ONLY

DRIVER = """
import { Hookd } from "./plugin.mjs"
const client = { tui: { showToast: async () => { throw new Error("no terminal") } } }
const hooks = await Hookd({ directory: "/", client })
const parts = [{ id: "p", type: "text", text: "hello" }]
await hooks.event({ event: { type: "session.created", properties: {} } })
await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts })
const results = [{ output: "1" }, { output: "2" }, { content: [] }]
await hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } })
for (const each of results) await hooks["tool.execute.after"]({ tool: "read", sessionID: "s" }, each)
console.log(JSON.stringify([parts.map((part) => part.text), results.map((result) => result.output)]))
"""
REPLY = """printf '{"systemMessage": "m", "hookSpecificOutput": {"additionalContext": "%s"}}' "$1" """
UNTOUCHED = [["hello"], ["1", "2", None]]


@pytest.mark.parametrize(
    ("script", "deadline", "expected"),
    [
        (REPLY, "60000", [["hello", "SessionStart\nPrompt"], ["1\n\nSessionStart\nTool", "2\n\nTool", None]]),
        ("echo '{broken'; exit 2", "60000", UNTOUCHED),
        (f'[ "$1" = SessionStart ] || {{ sleep 20; {REPLY}; }}', "", UNTOUCHED),
    ],
    ids=["answers", "fails", "hangs"],
)
def test_it_adds_what_the_hook_says_and_survives_the_rest(home, script, deadline, expected):
    require("" if shutil.which("node") else "node is not on PATH")
    home.configure(KEYWORDS_ONLY)
    home.run("install", "--agent", "opencode")
    shutil.copy(home.path / ".config/opencode/plugins/hookd.js", home.path / "plugin.mjs")
    (home.path / "driver.mjs").write_text(DRIVER)
    (home.state / "hook.sh").write_text(script)
    environment = home.env | {"HOOKD_DEADLINE_MS": deadline}
    done = subprocess.run(
        ["node", "driver.mjs"], cwd=home.path, env=environment, capture_output=True, check=True
    )
    assert json.loads(done.stdout) == expected
