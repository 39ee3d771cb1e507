"""The last step of install.sh: sends one prompt through the real hook, and prints what Claude would read."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path

from hookd import paths
from hookd.agents.setup.command import hook_command
from hookd.agents.setup.trial import HookRun, run_hook
from hookd.errors import HookdError

PROMPT = "Add a percentage discount to the order total. Can I store the money as floats?"


def send_prompt(command: str, prompt: str, project: Path, environment: Mapping[str, str]) -> HookRun:
    session = {"session_id": str(uuid.uuid4()), "cwd": str(project)}
    event = json.dumps(session | {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    own = {"CLAUDE_PROJECT_DIR": str(project), "CLAUDE_PID": ""}
    return run_hook(command, event.encode(), {**own, **environment})


def try_example(prompt: str) -> HookRun:
    """Send a prompt through the real hook, in a copy of the example project.

    The copy gets its own daemon and state folder, so the example never shows up among the user's projects.
    """
    with tempfile.TemporaryDirectory(prefix="hookd-") as scratch:
        project = Path(shutil.copytree(paths.bundled("examples/shop"), Path(scratch, "shop")))
        private = {"HOOKD_HOME": str(Path(scratch, "state"))}

        def hookd(command: str) -> None:
            arguments = [sys.executable, "-I", "-m", "hookd", command]
            done = subprocess.run(arguments, cwd=project, env=os.environ | private, capture_output=True)
            if done.returncode:
                raise HookdError(done.stderr.decode(errors="replace").strip().removeprefix("hookd: "))

        try:
            hookd("sync")
            return send_prompt(hook_command("UserPromptSubmit"), prompt, project, private)
        finally:
            hookd("stop")


def main() -> int:
    print("\nA prompt in the example project:", PROMPT)
    try:
        run = try_example(PROMPT)
        if not run.output:
            raise HookdError("the hook had nothing to say about the example; run hookd doctor")
    except HookdError as error:
        print(f"hookd: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(f"The hook took {run.milliseconds:.0f} ms, and gives Claude:\n")
    print(json.loads(run.output)["hookSpecificOutput"]["additionalContext"])
    print("\nhookd is installed. Start Claude Code in any project.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
