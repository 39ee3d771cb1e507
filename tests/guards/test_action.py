"""The GitHub Action, in a real clone in the state that each kind of event leaves it."""

import importlib.metadata
import json
import re
import subprocess
import sys

import pytest
import yaml
from packaging.utils import canonicalize_name

from tests.changes.project import commit, git
from tests.guards.shop import (
    FLOAT,
    guarded_project,
)
from tests.support.packages import REPOSITORY

SCRIPT = REPOSITORY / "scripts/github-action.sh"
NO_COMMIT = "0" * 40


class Hub:
    """A repository whose main branch has moved on, with someone else's conflict, since `work` left it."""

    def __init__(self, home):
        self.home, self.origin = home, guarded_project(home)
        self.git("branch", "-M", "main")
        self.start = self.git("rev-parse", "HEAD")
        self.git("checkout", "-qb", "work")
        self.first = commit(home, self.origin, {"src/first.py": FLOAT})
        self.second = commit(home, self.origin, {"src/second.py": FLOAT})
        self.git("checkout", "-q", "main")
        self.theirs = commit(home, self.origin, {"src/theirs.py": FLOAT})

    def git(self, *arguments):
        return git(self.home, self.origin, *arguments)

    def merged(self, into, other):
        self.git("checkout", "-qb", "merged", into)
        self.git("merge", "-q", "--no-ff", "-m", "Merge", other)
        return "merged"

    def run(self, branch, event, depth=(), **inputs):
        """Return the exit code, the files that are blamed, and all that was printed."""
        clone, temporary = self.home.path / "clone", self.home.path / "runner"
        self.git("clone", "-q", *depth, "--branch", branch, f"file://{self.origin}", str(clone))
        # The packaging tests cover installing.
        (temporary / "hookd-guards-venv").mkdir(parents=True)
        (temporary / "hookd-guards-venv/installed").touch()
        (temporary / "hookd-guards-venv/bin").mkdir()
        (python := temporary / "hookd-guards-venv/bin/python").write_text(
            f'#!/bin/sh\nexec {sys.executable} "$@"\n'
        )
        python.chmod(0o755)
        (temporary / "hookd-venv").symlink_to(sys.prefix)
        (temporary / "event.json").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
        variables = {
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "GITHUB_EVENT_PATH": f"{temporary}/event.json",
            "GITHUB_STEP_SUMMARY": f"{temporary}/summary.md",
            "RUNNER_TEMP": str(temporary),
        } | {"BASE": "", "STRICT": "true", "GUARDS_ONLY": "true", "MODEL": "true"}
        done = subprocess.run(
            ["sh", SCRIPT], cwd=clone, env=self.home.env | variables | inputs, capture_output=True, text=True
        )
        return (
            done.returncode,
            re.findall(r"::warning file=src/(\w+)", done.stdout),
            done.stdout + done.stderr,
        )

    def pull_request(self):
        return {"pull_request": {"base": {"ref": "main", "sha": self.start}, "head": {"sha": self.second}}}


OWN = ["first", "second"]
STATES = {
    "a pull request whose base has moved": (lambda h: (h.merged("main", "work"), h.pull_request()), OWN),
    "the same in a shallow clone": (
        lambda h: (h.merged("main", "work"), h.pull_request(), ["--depth=2"]),
        OWN,
    ),
    "a pull request's own head": (lambda h: ("work", h.pull_request()), OWN),
    "a push": (lambda h: ("work", {"before": h.first}), ["second"]),
    "a push to the default branch": (lambda h: ("main", {"before": h.start}), ["theirs"]),
    "a push that merges the default branch": (
        lambda h: (h.merged("work", "main"), {"before": h.second}),
        OWN,
    ),
    "a new branch": (lambda h: ("work", {"before": NO_COMMIT}), OWN),
    "a force push": (lambda h: ("work", {"before": "1" * 40}), OWN),
    "a merge queue": (lambda h: (h.merged("main", "work"), {"merge_group": {"base_sha": h.theirs}}), OWN),
    "a manual run on a branch": (lambda h: ("work", {}), OWN),
}


@pytest.mark.parametrize("state", STATES)
def test_only_the_authors_commits_are_checked(home, state):
    arrange, files = STATES[state]
    hub = Hub(home)
    code, blamed, printed = hub.run(*arrange(hub))
    assert (code, blamed) == (1, files), printed


def test_a_base_may_be_a_branch_that_the_clone_has_only_fetched(home):
    assert Hub(home).run("work", {}, BASE="main")[:2] == (1, OWN)


def test_a_run_with_no_range_says_so(home):
    code, blamed, printed = Hub(home).run("main", {"schedule": "0 0 * * *"})
    assert (code, blamed) == (0, [])
    assert "Nothing was checked" in printed
    assert "Nothing was checked" in (home.path / "runner/summary.md").read_text()


def test_a_shallow_push_names_its_remedy(home):
    hub = Hub(home)
    code, _, printed = hub.run("work", {"before": hub.first}, ["--depth=1"])
    assert code == 2
    assert "fetch-depth: 0" in printed


def test_the_full_check_takes_a_base_writes_a_summary_and_leaves_no_daemon(home):
    hub = Hub(home)
    assert hub.run("work", {}, BASE=hub.first, GUARDS_ONLY="false", STRICT="false")[:2] == (0, ["second"])
    assert "**Conflict** with **Store money as cents**" in (home.path / "runner/summary.md").read_text()
    assert not (home.path / "runner/hookd/run/hookd.sock").exists()


def test_the_guards_import_only_what_the_action_installs_for_them(home):
    forbidding = "---\nforbids: [moment]\n---\n# Dates\n\nNone.\n"
    root = guarded_project(home, {"docs/adr/0003-a.md": forbidding})
    files = {
        "src/a.py": FLOAT,
        "requirements.txt": "celery\n",
        "pubspec.yaml": "a: b\n",
        "docs/adr/0004-b.rst": "B\n=\n\nCafé.\n",
    }
    commit(home, root, files)
    script = (
        "import sys; from hookd.cli.github_action import main; main(); print(*sys.modules, file=sys.stderr)"
    )
    variables = home.env | {"BASE": "HEAD~1", "GUARDS_ONLY": "true"}
    done = subprocess.run(
        [sys.executable, "-I", "-c", script], cwd=root, env=variables, capture_output=True, text=True
    )
    assert done.stdout.count("::warning") == 2, done.stderr
    owners = importlib.metadata.packages_distributions()
    used = {canonicalize_name(owner) for module in done.stderr.split() for owner in owners.get(module, ())}
    optional = {"pygments", "setuptools", "typing-extensions"}  # These are imported only if they are there.
    assert used - {"hookd", *optional} == set(
        re.search(r'GUARD_PACKAGES="(.*)"', SCRIPT.read_text())[1].split()
    )


def test_the_pre_commit_hook_runs_only_the_guards(home):
    [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert hook["minimum_pre_commit_version"] == "3.2.0"
    root = guarded_project(home)
    (root / ".git/hooks").mkdir(exist_ok=True)
    (root / ".git/hooks/pre-commit").write_text(f"#!/bin/sh\nexec {sys.executable} -m {hook['entry']}\n")
    (root / ".git/hooks/pre-commit").chmod(0o755)
    commit(home, root, {"src/a.py": "total: int\n"})
    (root / "src/a.py").write_text(FLOAT)
    with pytest.raises(AssertionError, match="no-float-money"):
        git(home, root, "commit", "--all", "--message", "Float")
    assert not home.state.exists()
