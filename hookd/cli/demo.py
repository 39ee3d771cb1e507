"""The last step of install.sh: sends one prompt through the real hook, and prints what Claude would read."""

import json

from hookd.agents.setup.trial import try_example
from hookd.cli.terminal import complain, say, styled
from hookd.errors import HookdError

PROMPT = "Add a percentage discount to the order total. Can I store the money as floats?"


def main() -> int:
    say(styled("\nA prompt in the example project:", "bold"), PROMPT)
    try:
        trial = try_example(PROMPT)
        if not trial.output:
            raise HookdError("the hook had nothing to say about the example; run hookd doctor")
    except HookdError as error:
        complain(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    say(styled(f"The hook took {trial.milliseconds:.0f} ms, and gives Claude:\n", "bold"))
    say(json.loads(trial.output)["hookSpecificOutput"]["additionalContext"])
    say("\nhookd is installed. Start Claude Code in any project.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
