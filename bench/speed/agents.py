"""The other agents' hooks beside Claude Code's, on the same prompts and edits, taken in turn."""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from bench.speed import rig, workload
from bench.speed.results import Row, at_most
from hookd.agents import NAMES, agent_named
from hookd.agents.setup.command import guest_hook_command, hook_command, write_launcher

_OLD, _NEW = "limit = 1", "limit = 2"

Call = tuple[str, dict[str, object]]  # An event's name, and its own fields.


def measure_agents(home: Path, documents: int = 300, runs: int = 150) -> Iterator[Row]:
    root = rig.make_project(home, "agents", documents)
    (file := root / "limits.py").write_text(f"{_NEW}\n")
    rig.sync(root)
    rig.wait_until(lambda: not rig.project_status(root).pending_embeddings, seconds=600, pause=0.2)
    write_launcher()
    prompts = list(islice(workload.typed_prompts(documents, "agents"), runs))
    kinds: dict[str, Callable[[int], dict[str, Call]]] = {
        "a prompt": lambda number: _prompt(prompts[number]),
        "an edit": lambda number: _edit(str(file)),
    }
    for kind, calls_for in kinds.items():
        times: dict[str, rig.Series] = defaultdict(rig.Series)
        for number in range(runs):
            calls, turn = calls_for(number), number % len(NAMES)
            for name in (*NAMES[turn:], *NAMES[:turn]):  # Whoever comes first pays for a cold cache.
                milliseconds, printed = _run(root, name, *calls[name])
                times[name].hook.append(milliseconds)
                times[name].spoke += b"memory source" in printed
        usual = times.pop(NAMES[0])
        yield Row(f"Hook p50, {kind}, in Claude Code", "", f"{usual.ms(50):.1f} ms ({usual.spoke} answered)")
        for name, series in times.items():
            measure = f"Hook p50, {kind}, in {agent_named(name).title}"
            yield at_most(
                measure,
                series.ms(50) / usual.ms(50),
                1.1,
                "x",
                f"{series.ms(50):.1f} ms, {series.spoke} answered",
            )


def _run(root: Path, agent: str, event: str, fields: dict[str, object]) -> tuple[float, bytes]:
    """Each agent ignores the fields that are another's."""
    common = {
        **dict.fromkeys(("session_id", "sessionId", "session", "conversation_id"), str(uuid.uuid4())),
        **dict.fromkeys(("cwd", "directory"), str(root)),
        "hook_event_name": event,
    }
    command = hook_command(event) if agent == NAMES[0] else guest_hook_command(event, agent)
    return rig.timed(["/bin/sh", "-c", command], json.dumps(common | fields).encode(), root)


def _prompt(text: str) -> dict[str, Call]:
    """Cursor's records are only looked for at its next tool call, so its time here leaves that out."""
    events = (
        "UserPromptSubmit",
        "UserPromptSubmit",
        "BeforeAgent",
        "userPromptTransformed",
        "Prompt",
        "beforeSubmitPrompt",
    )
    return {name: (event, {"prompt": text}) for name, event in zip(NAMES, events, strict=True)}


def _edit(path: str) -> dict[str, Call]:
    replacement = {"file_path": path, "old_string": _OLD, "new_string": _NEW}
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{_OLD}\n+{_NEW}\n*** End Patch\n"
    return {
        "claude": ("PostToolUse", {"tool_name": "Edit", "tool_input": replacement}),
        "codex": ("PostToolUse", {"tool_name": "apply_patch", "tool_input": {"command": patch}}),
        "gemini": ("AfterTool", {"tool_name": "replace", "tool_input": replacement}),
        "copilot": ("postToolUse", {"toolName": "apply_patch", "toolArgs": patch}),
        "opencode": ("Tool", {"tool": "apply_patch", "args": {"patchText": patch}}),
        "cursor": ("postToolUse", {"tool_name": "Write", "tool_input": replacement}),
    }
