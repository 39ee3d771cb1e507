"""Sending an event through a hook command, the way Claude Code does."""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

# A trial asks whether the hook works, which a busy machine should not decide.
_DEADLINE_MS = 10_000


@dataclass(frozen=True)
class Trial:
    output: bytes
    milliseconds: float


def send_prompt(command: str, prompt: str, project: Path, environment: Mapping[str, str]) -> Trial:
    event = {
        "session_id": str(uuid.uuid4()),
        "transcript_path": "",
        "cwd": str(project),
        "hook_event_name": "UserPromptSubmit",
        "prompt": prompt,
    }
    own = {"CLAUDE_PROJECT_DIR": str(project), "HOOKD_DEADLINE_MS": str(_DEADLINE_MS)}
    inherited = {name: value for name, value in os.environ.items() if name != "CLAUDE_PID"}
    started = time.monotonic()
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        input=json.dumps(event).encode() + b"\n",
        env={**inherited, **own, **environment},
        capture_output=True,
        check=False,
    )
    return Trial(done.stdout, (time.monotonic() - started) * 1000)
