"""An installed hookd in a scratch home, driven only from outside, so that any release can be measured."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

from bench.speed import rig


class Installation:
    def __init__(self, python: str, home: Path) -> None:
        self.home = home
        home.mkdir()
        self._python = python
        places = {"HOME": home, "HOOKD_HOME": home / "state", "CLAUDE_CONFIG_DIR": home / "claude"}
        self._environment = os.environ | {name: str(path) for name, path in places.items()}
        self.run("install")
        hooks = json.loads((home / "claude/settings.json").read_text())["hooks"]
        self._commands = {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}

    def run(self, *arguments: object, cwd: Path | None = None) -> str:
        command = [self._python, "-m", "hookd", *map(str, arguments)]
        return subprocess.check_output(command, cwd=cwd or self.home, env=self._environment, text=True)

    def seconds_for(self, *arguments: object, cwd: Path) -> float:
        started = time.perf_counter()
        self.run(*arguments, cwd=cwd)
        return time.perf_counter() - started

    def hook(self, root: Path, name: str, **fields: object) -> tuple[float, bytes]:
        """Return the milliseconds that the registered command took, and what it printed."""
        command = ["/bin/sh", "-c", self._commands[name]]
        return rig.timed(command, rig.event(root, name, **fields), root, self._environment)

    def ask(self, root: Path, prompt: str) -> tuple[float, bytes]:
        return self.hook(root, "UserPromptSubmit", prompt=prompt)

    def status(self) -> Any:
        return json.loads(self.run("status", "--json"))

    def daemon(self) -> psutil.Process:
        return psutil.Process(self.status()["pid"])
