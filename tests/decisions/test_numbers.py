"""No two decisions get one number, and a label means the same record in every command."""

import pytest

from hookd.decisions.writing.decide import Decider
from hookd.errors import HookdError
from tests.changes.project import commit, git
from tests.support.documents import adr
from tests.support.home import write_files


def records(*names):
    return {f"{name}.md": adr(f"Choice {name[-1]}", f"We do {name[-1]}.") for name in names}


def decide(folder, **options):
    return Decider(bytes(folder), "Use cents", **options).write("We will use cents.")


def numbers_found(hookd, root):
    return [(f["kind"], f["source"]) for f in hookd.json("audit", cwd=root) if "number" in f["kind"]]


@pytest.fixture
def root(home):
    return with_two_branches(home)


def with_two_branches(home):
    """The branch main has taken 0002 since the present one, work, was started."""
    root = home.project()
    git(home, root, "checkout", "-qb", "main")
    commit(home, root, records("docs/adr/0001-a"))
    git(home, root, "branch", "work")
    commit(home, root, records("docs/adr/0002-b"))
    git(home, root, "checkout", "-q", "work")
    return root


@pytest.mark.parametrize(
    ("names", "here", "expected"),
    [
        ("adr/deck/0001-a adr/office/0002-b adr/deck/0003-c adr/office/0004-d", "adr/deck", "adr/deck/0005"),
        ("docs/deck/0001-a docs/office/0002-b docs/deck/0003-c docs/office/0004-d", "", "docs/deck/0005"),
        ("adr/0001-a adr/0002-b adr/office/old/0003-c", "", "adr/0004"),
        ("docs/adr/0001-a web/adr/0002-b docs/adr/0003-c web/adr/0004-d", "", "docs/adr/0005"),
        ("adr/deck/0001-a adr/office/0001-b adr/office/0002-c", "adr/deck", "adr/deck/0002"),
        ("docs/adr/0001-a web/adr/0001-b web/adr/0002-c", "", "docs/adr/0002"),
        ("adr/0001-a rfcs/0002-b adr/minutes/2024-03-c", "adr", "adr/0002"),
        ("adr/SHOP-ADR-0001-a adr/SHOP-ADR-0002-b", "", "adr/SHOP-ADR-0003"),
    ],
)
def test_folders_share_a_sequence_unless_their_numbers_repeat(home, names, here, expected):
    root = home.project(records(*names.split()))
    assert decide(root / here).source == f"{expected}-use-cents.md"


def test_the_top_folder_continues_the_sequence_of_its_topics(home):
    root = home.project(records("log/deck/0001-a", "log/office/0002-b") | {".adr-dir": "log"})
    assert decide(root).source == "log/0003-use-cents.md"


def test_audit_finds_a_number_that_two_topic_folders_have(hookd):
    shared = records("adr/deck/0001-a", "adr/office/0002-b", "adr/deck/0003-c", "adr/office/0004-d")
    root = hookd.project(shared | records("adr/deck/0004-e", "web/adr/0001-f", "web/adr/0002-g"))
    assert [path for _, path in numbers_found(hookd, root)] == ["adr/deck/0004-e.md", "adr/office/0004-d.md"]


def test_a_number_on_a_local_branch_is_passed_over(home, root):
    done = home.run("decide", "Use cents", "--text=Cents.", cwd=root)
    assert "docs/adr/0003-use-cents.md" in done.stdout
    assert "number 3, because the branch main has a decision 2" in done.stderr


def test_a_number_on_a_fetched_branch_is_passed_over(home, root):
    git(home, root, "clone", "-q", ".", "../clone")
    decided = decide(root.parent / "clone")
    assert (decided.label, "origin/main" in decided.notes[0]) == ("ADR-3", True)


def test_a_number_in_another_work_tree_is_passed_over_before_it_is_committed(home, root):
    git(home, root, "worktree", "add", "-q", "../other", "main")
    assert decide(root.parent / "other").label == "ADR-3"
    decided = decide(root)
    assert (decided.label, "the work tree" in decided.notes[0]) == ("ADR-4", True)


def test_a_number_in_a_topic_folder_that_only_another_branch_has_is_passed_over(home, root):
    git(home, root, "checkout", "-qb", "topic", "main")
    commit(home, root, records("docs/adr/deck/0003-c", "docs/adr/9999-d"))
    git(home, root, "checkout", "-q", "work")
    assert decide(root).label == "ADR-4"


def test_a_number_can_be_chosen(home, root):
    decided = home.json("decide", "Use cents", "--text=Cents.", "--number=2", cwd=root)
    assert (decided["label"], decided["notes"]) == ("ADR-2", ["the branch main also has a decision 2"])


@pytest.mark.parametrize("arguments", [[], ["--staged"], ["main"], ["main..work"]])
def test_check_reports_a_collision_without_failing(home, root, arguments):
    write_files(root, records("docs/adr/0002-c"))
    git(home, root, "add", ".")
    if arguments == ["main..work"]:
        commit(home, root)
    [finding] = home.json("check", "--guards-only", "--strict", *arguments, cwd=root)
    assert (finding["source"], finding["path"]) == ("docs/adr/0002-b.md", "docs/adr/0002-c.md")
    assert (finding["kind"], finding["conflict"]) == ("rule-change", False)
    assert "a second ADR-2" in finding["reason"]


def test_check_finds_no_collision_in_a_free_number_a_translation_or_a_new_name(home, root):
    git(home, root, "mv", "docs/adr/0001-a.md", "docs/adr/0001-z.md")
    commit(home, root, records("docs/adr/0003-c", "docs/adr/0003-c.de", "web/adr/0001-d", "web/adr/0002-e"))
    findings = home.json("check", "--guards-only", "main", cwd=root)
    assert [finding for finding in findings if "second" in finding["reason"]] == []


def test_a_partial_clone_finds_a_collision_without_fetching(home, root):
    git(home, root, "config", "uploadpack.allowFilter", "true")
    git(home, root, "clone", "-q", "--filter=blob:none", root.as_uri(), "../partial")
    clone = root.parent / "partial"
    write_files(clone, records("docs/adr/0002-c"))
    [finding] = home.json("check", "--guards-only", cwd=clone)
    assert "on the branch origin/main" in finding["reason"]
    assert git(home, clone, "rev-list", "--objects", "--all", "--missing=print").count("?") == 1


def test_audit_fails_only_the_branch_that_would_bring_the_collision(hookd):
    root = with_two_branches(hookd)
    commit(hookd, root, records("docs/adr/0002-c"))
    assert numbers_found(hookd, root) == [("duplicate-number", "docs/adr/0002-c.md")]
    git(hookd, root, "checkout", "-q", "main")
    hookd.run("sync", cwd=root)
    assert numbers_found(hookd, root) == [("duplicate-number-on-branch", "docs/adr/0002-b.md")]
    hookd.run("audit", "--strict", cwd=root)


def test_audit_does_not_take_an_old_name_on_a_branch_for_a_rival(hookd):
    root = with_two_branches(hookd)
    git(hookd, root, "mv", "docs/adr/0001-a.md", "docs/adr/0001-z.md")
    commit(hookd, root)
    assert numbers_found(hookd, root) == []


@pytest.mark.parametrize(("here", "meant"), [("", "docs/adr/0001-a.md"), ("web", "web/docs/adr/0001-b.md")])
def test_a_label_means_the_same_record_in_every_command(hookd, here, meant):
    review = {"docs/qa/adr-001-review.md": "# Review of ADR-001\n\nThe printer jammed.\n"}
    root = hookd.project(records("docs/adr/0001-a", "docs/adr/0001-a.de", "web/docs/adr/0001-b") | review)
    for name in ("ADR-1", "adr-001", "1"):
        assert hookd.json("show", name, cwd=root / here)["source"] == meant
        assert f'- "{meant}"' in hookd.run("guards", "draft", name, cwd=root / here).stdout
    decided = decide(root / here, supersedes=["ADR-1"])
    assert (decided.superseded, decided.source) == ([meant], f"{meant[:-9]}0002-use-cents.md")


@pytest.mark.parametrize("other", ["docs/adr/0001-b", "docs/later/adr-001-b", "docs/adr/deck/0001-b"])
def test_a_label_that_two_decisions_have_is_refused(home, other):
    root = home.project(records("docs/adr/0001-a", other))
    with pytest.raises(HookdError, match="could be 2 records"):
        decide(root, supersedes=["ADR-1"])


NOTE = "# Notes\n\nWe looked at all the records.\n"
LOG = "# Decisions\n\n## ADR-1: Redis\n\nUse Redis.\n\n## ADR-2: Go\n\nUse Go.\n"


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"docs/adr/2024-review.md": NOTE}, "0002"),
        ({"docs/adr/2024-05-01-meeting-notes.md": NOTE}, "0002"),
        (records("docs/adr/1899-b", "docs/adr/1900-c"), "1901"),
        (records("docs/adr-archive/0002-b"), "0003"),
        (records("docs/old-adr/0002-b"), "0003"),
        (records("docs/adr-archive/0002-b", "docs/adr-archive/0003-c"), "0004"),
        (records("docs/archive/adr/0002-b"), "0003"),
        ({"DECISIONS.md": LOG}, "0002"),
    ],
)
def test_an_archive_takes_numbers_and_a_dated_note_does_not(home, others, expected):
    root = home.project(records("docs/adr/0001-a") | others)
    assert decide(root).source == f"docs/adr/{expected}-use-cents.md"


def test_the_first_file_follows_the_numbers_of_a_log(home):
    decided = decide(home.project({"DECISIONS.md": LOG}))
    assert decided.source == "docs/decisions/0003-use-cents.md"
    assert decided.notes == ["this is number 3, because DECISIONS.md has a decision 2"]


def test_the_first_decision_joins_the_folder_that_another_branch_started(home):
    root = home.project()
    git(home, root, "checkout", "-qb", "main")
    commit(home, root, {"README.md": NOTE})
    git(home, root, "checkout", "-qb", "other")
    commit(home, root, records("docs/adr/0001-b"))
    git(home, root, "checkout", "-q", "main")
    decided = decide(root)
    assert decided.source == "docs/adr/0002-use-cents.md"
    assert decided.notes == ["this is number 2, because the branch other has a decision 1"]
