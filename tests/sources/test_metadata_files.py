"""A kep.yaml is followed, and kept private, as a document is."""

import json
import subprocess

import pytest

from hookd.checks.guards.repository import Repository
from hookd.index.corpus import Corpus
from hookd.index.staged import as_staged
from hookd.paths import PROJECT_CONFIG
from hookd.settings import StatusWords
from tests.index.test_reconcile import opened
from tests.support.documents import access_to, adr
from tests.support.home import eventually, write_files

KEP, YAML = "keps/pay/41-cents/README.md", "keps/pay/41-cents/kep.yaml"
FILES = {KEP: "## Summary\n\nAmounts are whole cents.\n", YAML: "title: Zanzibar\nstatus: implemented\n"}


def git(root, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture
def root(tmp_path, state):
    write_files(tmp_path / "shop", FILES)
    git(tmp_path / "shop", "init")
    return tmp_path / "shop"


def indexed(root, **settings):
    """Return what a daemon that has just started makes of the record, and the files that it read anew."""
    reconciler, index = opened(root)
    changed = reconciler.reconcile(access_to(root, **settings)).files
    return index.get(KEP).status, changed


def test_a_record_is_read_again_only_when_its_metadata_changes(root):
    assert indexed(root) == ("accepted", [KEP])
    assert indexed(root) == ("accepted", [])
    (root / YAML).write_text("status: withdrawn")
    assert indexed(root) == ("rejected", [KEP])
    (root / YAML).unlink()
    assert indexed(root) == (None, [KEP])


def test_metadata_that_becomes_private_leaves_no_trace(root, state):
    def is_stored():
        return any(b"Zanzibar" in file.read_bytes() for file in state.rglob("*") if file.is_file())

    indexed(root)
    assert is_stored()
    assert indexed(root, exclude=["*.yaml"]) == (None, [KEP])
    assert not is_stored()


@pytest.mark.parametrize("how", ["ignored", "excluded", "linked"])
def test_metadata_that_may_not_be_read_gives_no_status_with_or_without_the_daemon(root, how):
    if how == "linked":
        (root / YAML).symlink_to((root / YAML).rename(root.parent / "outside.yaml"))
    elif how == "ignored":
        write_files(root, {".gitignore": "kep.yaml"})
    else:
        write_files(root, {PROJECT_CONFIG: '[index]\nexclude = ["kep.yaml"]'})
    repository = Repository(root)
    assert indexed(root, exclude=repository.settings.exclude)[0] is None
    assert repository.records_in(KEP)[0].status is None


def test_what_is_staged_counts_for_a_result_that_others_will_read(root):
    git(root, "add", ".")
    (root / YAML).write_text("status: withdrawn")
    reconciler, index = opened(root)
    reconciler.reconcile(access_to(root))
    (staged,) = as_staged(Corpus(index.segments), reconciler, StatusWords(), None).records
    assert staged.status == Repository(root, is_staged=True).records_in(KEP)[0].status == "accepted"
    assert Repository(root).records_in(KEP)[0].status == "rejected"


def test_a_check_without_the_daemon_finds_successors_in_other_folders(root):
    old = "docs/adr/0001-floats.md"
    files = {
        "keps/web/52-decimals/README.md": "# Decimals\n\nUse them.",
        "keps/web/52-decimals/kep.yaml": "status: implemented\nreplaces: [/keps/pay/41-cents]",
        old: adr("Floats", "Use floats."),
        "notes/ADR-002-cents.md": adr("Cents", "Use cents.", "Accepted\n\nSupersedes ADR-1"),
    }
    write_files(root, files)
    repository = Repository(root)
    assert [repository.status(repository.records_in(path)[0]) for path in (KEP, old)] == ["superseded"] * 2


def test_a_check_reports_a_status_that_is_changed_in_the_metadata(home):
    root = home.project(FILES)
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    (root / YAML).write_text("title: Zanzibar\nstatus: withdrawn\n")
    assert (
        "turns this record from accepted to rejected" in home.run("check", "--guards-only", cwd=root).stdout
    )


def test_the_daemon_follows_the_metadata_and_the_agents_rules_about_it(home):
    root = home.project(FILES)
    assert home.json("show", KEP, cwd=root)["status"] == "accepted"
    (root / YAML).write_text("title: Zanzibar\nstatus: withdrawn\n")
    eventually(lambda: home.json("show", KEP, cwd=root)["status"] == "rejected")
    write_files(root, {".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(kep.yaml)"]}})})
    assert "Zanzibar" not in home.run("show", KEP, cwd=root, check=False).stdout
