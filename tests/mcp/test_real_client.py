"""The server as `hookd install` registers it, inside the real Claude Code client."""

from tests.support.claude_code import ClaudeCode, tool

RULE = "Refunds above 500 euros need approval from the finance team."


def test_what_one_conversation_remembers_surfaces_in_the_next(home):
    root = home.project({"README.md": "# Shop\n\nA small web shop.\n"})
    claude = ClaudeCode(home.env, root)
    home.run("install", cwd=root)
    home.run("sync", cwd=root)

    first = claude.prompt(
        "note this down for later", tool("mcp__hookd__remember", text=RULE, type="decision")
    )
    assert '"outcome":"stored"' in first.last

    second = claude.prompt("who has to approve refunds above 500 euros?")
    assert '<memory source="memory:' in second.last
    assert RULE in second.last
