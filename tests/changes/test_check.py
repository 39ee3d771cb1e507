"""`hookd check`, on real repositories."""

import json

import pytest

from tests.changes.project import JOBS, commit, committed_project, git
from tests.support.documents import adr
from tests.support.home import KEYWORDS_ONLY, write_files

CELERY = "import os\nimport celery\n"


@pytest.fixture
def root(hookd):
    return committed_project(hookd)


def flagged(home, root, *arguments):
    found = home.json("check", *arguments, cwd=root)
    return [(each["path"], each["line"]) for each in found if "may rule" in each["reason"]]


def test_a_guess_quotes_its_sentence_and_never_fails_a_strict_check(hookd, root):
    assert hookd.json("check", "--strict", cwd=root) == []
    write_files(root, {"shop/tasks.py": CELERY})
    [found] = hookd.json("check", "--strict", cwd=root / "shop")
    assert "`celery`" in found["reason"]
    assert {
        key: found[key] for key in ("source", "path", "line", "conflict", "guard", "waived", "quote")
    } == {
        "source": JOBS,
        "path": "shop/tasks.py",
        "line": 2,
        "conflict": False,
        "guard": None,
        "waived": False,
        "quote": "Celery: it needs a broker that we would have to operate.",
    }
    assert "shop/tasks.py:2: see: Run background jobs with RQ" in hookd.run("check", cwd=root).stdout
    assert hookd.json("check", "--guards-only", cwd=root) == []


def test_staged_a_revision_and_a_range_each_select_their_changes(hookd, root):
    start = git(hookd, root, "rev-parse", "HEAD")
    git(hookd, root, "checkout", "-qb", "other")
    commit(hookd, root, {"other.py": CELERY})
    git(hookd, root, "checkout", "-qb", "work", start)
    commit(hookd, root, {"committed.py": CELERY})
    write_files(root, {"staged.py": CELERY, "untracked.py": CELERY})
    git(hookd, root, "add", "staged.py")

    def paths(*arguments):
        return sorted(path for path, _ in flagged(hookd, root, *arguments))

    assert paths() == ["staged.py", "untracked.py"]
    assert paths("--staged") == ["staged.py"]
    assert paths("other") == ["committed.py", "staged.py", "untracked.py"]
    assert paths(f"{start}..other") == ["other.py"]


def test_a_change_cannot_make_its_own_name_widely_used(hookd, root):
    write_files(root, {f"shop/task{number}.py": CELERY for number in range(8)})
    assert len(flagged(hookd, root)) == 8


def test_a_file_that_is_kept_from_claude_is_not_checked(hookd, root):
    denied = json.dumps({"permissions": {"deny": ["Read(./private/**)"]}})
    write_files(root, {".claude/settings.json": denied, "private/a.py": CELERY, "b.py": CELERY})
    assert flagged(hookd, root) == [("b.py", 2)]


def test_a_title_and_a_path_stay_text_in_markdown_and_annotations(hookd):
    record = adr("No <img src=x> [a](http://b) @team ::error", "We will not use pendulum.")
    root = committed_project(hookd, {"docs/adr/0009-x.md": record})
    write_files(root, {"a,b:`c%.py": "import pendulum\n"})
    markdown = hookd.run("check", "--format", "markdown", cwd=root).stdout
    assert "`pendulum`" in markdown
    assert "<img" not in markdown
    assert "@team" not in markdown
    assert "`` a,b:`c%.py:1 ``" in markdown
    (annotation,) = hookd.run("check", "--format", "github", cwd=root).stdout.splitlines()
    assert annotation.startswith("::notice file=a%2Cb%3A`c%25.py,line=1,title=No ")
    assert annotation.count("::") == 2


def published(home, root, *arguments):
    """What the markdown format prints, and what the github format does."""
    return [
        home.run("check", "--format", name, *arguments, cwd=root).stdout for name in ("markdown", "github")
    ]


def test_what_is_published_has_only_records_that_are_committed_or_staged(home):
    def rejecting_celery(title):
        return adr(title, "We will not use Celery.")

    write_files(home.path, {"org/adr/0001-a.md": rejecting_celery("Unseen shared")})
    write_files(home.path, {"auto/a.md": rejecting_celery("Unseen auto")})
    write_files(home.path, {".claude/settings.json": json.dumps({"autoMemoryDirectory": "~/auto"})})
    home.configure(f'[index]\nauto_memory = true\n[[shared]]\npath = "{home.path}/org"\n')
    root = committed_project(home, {".gitignore": "docs/decisions/\n"})
    write_files(root, {"docs/decisions/0007-a.md": rejecting_celery("Unseen ignored"), "a.py": CELERY})
    for number, title in ((10, "Unseen untracked"), (11, "Unseen intended"), (12, "Staged")):
        write_files(root, {f"docs/adr/00{number}-a.md": rejecting_celery(title)})
    git(home, root, "add", "a.py", "docs/adr/0012-a.md")
    git(home, root, "add", "--intent-to-add", "docs/adr/0011-a.md")
    for scope in ("project", "user"):
        text = f"Unseen {scope}: we will not use Celery."
        home.run("remember", "--type=decision", f"--scope={scope}", "--applies-to=*.py", text, cwd=root)

    own = home.run("check", cwd=root).stdout
    for kind in ("shared", "ignored", "untracked", "intended", "project", "user"):
        assert f"Unseen {kind}" in own
    assert "Unseen auto" in home.run("list", cwd=root).stdout
    markdown, annotations = published(home, root)
    assert "Unseen" not in markdown + annotations
    assert markdown.startswith("**hookd:** This change touches 2 records, with 0 conflicts.")
    assert markdown.count("- See") == annotations.count("::notice") == 2
    assert JOBS in annotations and "0012-a.md" in annotations


@pytest.mark.parametrize("flag", ["--no-assume-unchanged", "--assume-unchanged", "--skip-worktree"])
def test_an_edited_record_is_published_as_git_has_it(hookd, root, flag):
    commit(hookd, root, {"a.py": CELERY, "b.py": "def send_receipts_in_background(queue, jobs): ...\n"})
    before = published(hookd, root, "HEAD~1..HEAD")
    assert "it needs a broker" in before[1]
    git(hookd, root, "update-index", flag, JOBS)
    write_files(root, {JOBS: (root / JOBS).read_text().replace("a broker", "an unseen vendor")})
    assert "unseen vendor" in hookd.run("check", "HEAD~1..HEAD", cwd=root).stdout
    assert published(hookd, root, "HEAD~1..HEAD") == before


def test_a_record_that_is_not_published_supersedes_nothing_and_is_not_named(hookd, root):
    write_files(root, {"a.py": CELERY + "import pendulum\n"})
    hookd.run("decide", "Unseen", "--text=We will not use pendulum.", "--supersedes", JOBS, cwd=root)
    assert "Unseen" in hookd.run("check", cwd=root).stdout
    markdown, annotations = published(hookd, root)
    assert JOBS in annotations
    assert "unseen" not in (markdown + annotations).lower()


def test_a_bad_revision_and_a_shallow_clone_name_their_remedy(hookd, root):
    start = git(hookd, root, "rev-parse", "HEAD")
    commit(hookd, root, {"a.py": CELERY})
    git(hookd, root, "clone", "--quiet", "--depth", "1", f"file://{root}", f"{root}-shallow")
    for folder, revision, remedy in [
        (root, "nope", "name a branch"),
        (root, "--output=x", "name a branch"),
        (f"{root}-shallow", start, "git fetch --unshallow"),
        (hookd.path, "HEAD", "inside a repository"),
    ]:
        done = hookd.run("check", "--", revision, cwd=folder, check=False)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert remedy in done.stderr


def test_it_runs_from_nothing_without_the_model_and_leaves_no_daemon(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project({JOBS: adr("Jobs", "We will not use Celery."), "tasks.py": CELERY})
    assert flagged(home, root) == [("tasks.py", 2)]
    assert not home.socket.exists()


def test_a_daemon_that_was_running_is_left_running(hookd, root):
    pid = hookd.json("status")["pid"]
    write_files(root, {"a.py": CELERY})
    hookd.run("check", cwd=root)
    assert hookd.json("status")["pid"] == pid
