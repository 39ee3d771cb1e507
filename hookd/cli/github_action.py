"""The GitHub Action's one step: `python -m hookd.cli.github_action`, with the variables of action.yml.

It works out which commits are the author's own, checks them, and writes annotations and a summary.
"""

import json
import os
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from hookd import client, paths
from hookd.checks import formats
from hookd.checks.check import CheckResult, check
from hookd.checks.diff import SHALLOW, commit_named, explaining_git, find_commit, find_merge_base, is_shallow
from hookd.cli.parser import EXIT_BAD_USAGE
from hookd.cli.terminal import say
from hookd.errors import HookdError

_NO_RANGE = (
    "Nothing was checked, because this run has no range of commits, as after a force push to the default "
    "branch. To name one, set the input `base`."
)


def main() -> int:
    strict, guards_only = (os.environ.get(name, "").lower() == "true" for name in ("STRICT", "GUARDS_ONLY"))
    try:
        with explaining_git(root := paths.project_root(client.here())):
            base = os.environ.get("BASE", "").strip()
            if base and not find_commit(root, base):  # A checkout has other branches only as origin/NAME.
                base = _remote_branch(root, base) or base
            revisions = f"{base}..HEAD" if base.strip("0") else own_commits(root, _event())
        result = CheckResult(notes=[_NO_RANGE])
        if revisions:
            with nullcontext() if guards_only else client.leaving_no_daemon():
                result = check(
                    client.here(), revisions, guards_only=guards_only, strict=strict, to_publish=True
                )
    except (HookdError, OSError) as error:
        say(formats.annotation("error", str(error)))
        return EXIT_BAD_USAGE
    for line in formats.as_annotations(result):
        say(line)
    with open(os.environ.get("GITHUB_STEP_SUMMARY") or os.devnull, "a", encoding="utf-8") as summary:
        summary.writelines(f"{line}\n" for line in formats.as_markdown(result))
    return result.exit_code(strict)


def own_commits(root: Path, event: dict[str, Any]) -> str:
    """Return the range that an event is about, or "" if it has none."""
    if pull_request := event.get("pull_request"):
        return _of_pull_request(root, pull_request["base"], pull_request["head"]["sha"])
    if group := event.get("merge_group"):
        return f"{group['base_sha']}..HEAD"
    head = commit_named(root, "HEAD")
    default = _remote_branch(root, (event.get("repository") or {}).get("default_branch", ""))
    fork_point = default and find_merge_base(root, default, head)
    is_on_default = fork_point == head
    # A new branch has no earlier commit, and after a force push the clone may lack it.
    before = find_commit(root, event.get("before") or "")
    if before and (is_on_default or _adds_only_its_own(root, before, head, fork_point)):
        return f"{before}..{head}"
    if (not fork_point or is_on_default) and "before" in event and is_shallow(root):
        raise HookdError(f"the pushed commits cannot be told apart; {SHALLOW}")
    return f"{fork_point}..{head}" if fork_point and not is_on_default else ""


def _of_pull_request(root: Path, base: dict[str, str], head: str) -> str:
    """The event's `base.sha` is frozen, while the branch and the merge that GitHub checks out move on."""
    if find_commit(root, "HEAD^2") == head:
        has_history = find_merge_base(root, "HEAD^1", head)
        return f"HEAD^1..{head if has_history else 'HEAD'}"
    return f"{_remote_branch(root, base.get('ref', '')) or base['sha']}..{head}"


def _adds_only_its_own(root: Path, before: str, head: str, fork_point: str) -> bool:
    """Tell whether a push neither rewrote its branch nor merged the default branch into it."""
    is_rewritten = find_merge_base(root, before, head) != before
    return not is_rewritten and (not fork_point or find_merge_base(root, fork_point, before) == fork_point)


def _remote_branch(root: Path, name: str) -> str:
    names = (f"refs/remotes/origin/{name}", f"refs/heads/{name}") if name else ("refs/remotes/origin/HEAD",)
    return next(filter(None, (find_commit(root, each) for each in names)), "")


def _event() -> dict[str, Any]:
    with suppress(KeyError, OSError, ValueError):
        event: dict[str, Any] = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        return event
    return {}


if __name__ == "__main__":
    sys.exit(main())
