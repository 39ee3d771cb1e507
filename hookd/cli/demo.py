"""The last step of install.sh: one prompt through the real hook, on a copy of the example project.

It has a daemon and a state folder of its own, so the example never shows up among the user's projects.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hookd import paths
from hookd.cli.terminal import complain, say, styled
from hookd.errors import HookdError
from hookd.install.registration import hook_command
from hookd.install.trial import Trial, send_prompt

PROMPT = "Add a percentage discount to the order total. Can I store the money as floats?"


def try_example() -> Trial:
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
            return send_prompt(hook_command("UserPromptSubmit"), PROMPT, project, private)
        finally:
            hookd("stop")


def main() -> int:
    say(styled("\nA prompt in the example project:", "bold"), PROMPT)
    try:
        trial = try_example()
        if not trial.output:
            raise HookdError("the hook had nothing to say about the example; run hookd doctor")
    except HookdError as error:
        complain(str(error))
        return 1
    say(styled(f"The hook took {trial.milliseconds:.0f} ms, and gives Claude:\n", "bold"))
    say(json.loads(trial.output)["hookSpecificOutput"]["additionalContext"])
    say("\nhookd is installed. Start Claude Code in any project.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
