"""What the import contracts cannot check of the package's layout."""

import ast
import re
from pathlib import Path

import hookd

PACKAGE = Path(hookd.__file__).parent
CLAUDES_WORDS = re.compile(
    r"CLAUDE_[A-Z]|CLAUDE\.md|\.claude/|hook_event_name|tool_input|hookSpecificOutput|transcript_path"
    r"|^(?:UserPromptSubmit|P(?:re|ost)ToolUse|SubagentStart|Bash|MultiEdit|NotebookEdit)$"
)


def strings_in(file):
    """The string constants of a module that are not docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_only_the_agents_name_claude_codes_tools_fields_and_files():
    naming = {
        file.relative_to(PACKAGE).as_posix()
        for file in PACKAGE.rglob("*.py")
        if any(map(CLAUDES_WORDS.search, strings_in(file)))
    }
    assert "agents/claude/payloads.py" in naming
    # The hook cannot import the agents, so it lists the variables that it passes on. The help is prose.
    assert {name for name in naming if not name.startswith("agents/")} == {
        "hook/relay.py",
        "hook/launch.py",
        "cli/details.py",
    }
