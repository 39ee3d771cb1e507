"""hookd ignores what git ignores. Git itself is the reference."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.sources.discovery.walk import discover
from hookd.text.wildcards import Patterns
from tests.support.documents import access_to
from tests.support.home import write_files


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    (tmp_path / "me").mkdir()
    return tmp_path / "me"


@pytest.fixture
def root(tmp_path, user):
    git(tmp_path, "init", "-q", "shop")
    return tmp_path / "shop"


def git(root, *arguments):
    return subprocess.check_output(["git", *map(str, arguments)], cwd=root, text=True)


def create(root, *paths):
    write_files(root, dict.fromkeys(paths, "Text."))


def documents(root):
    return set(discover(access_to(root)).files)


NAMES = ["a", "b", "Ab", "a b", "a.md", "B.md", "ab.py", "[a]", "#a", "!a", "1"]
FILES = [f"{folder}{name}.x" for folder in ("", "a/", "Ab/", "a/b/", "a/b/a/", "a b/1/") for name in NAMES]
PIECES = st.sampled_from(
    [
        *NAMES,
        "*",
        "*",
        "**",
        "?",
        "*.x",
        ".x",
        "[ab]",
        "[!a]",
        "[a-c]",
        "[[:digit:]]",
        r"\[",
        r"\#",
        r"\!",
        "A",
    ]
)
PATTERNS = st.builds(
    lambda start, names, end: start + "/".join(names) + end,
    st.sampled_from(["", "", "/", "!", "!/"]),
    st.lists(PIECES | st.builds("{}*{}".format, st.sampled_from(NAMES), PIECES), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", "/**", " ", ".x"]),
)
IGNORE_FILES = st.sampled_from([".gitignore", "a/.gitignore", ".git/info/exclude", "../everywhere"])


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.dictionaries(IGNORE_FILES, st.lists(PATTERNS, min_size=1, max_size=4).map("\n".join), min_size=1),
    st.lists(st.sampled_from(FILES), max_size=3),
    st.booleans(),
)
def test_the_readable_files_are_those_that_git_lists(ignore_files, tracked, ignore_case):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shop")
        git(folder, "init", "-q", root)
        create(root, *FILES)
        write_files(root, ignore_files)
        git(root, "config", "core.excludesFile", root.parent / "everywhere")
        git(root, "config", "core.ignoreCase", ignore_case)
        git(root, "--literal-pathspecs", "update-index", "--add", "--", *tracked)
        listed = set(git(root, "ls-files", "-zco", "--exclude-standard").split("\0")[:-1])
        access = access_to(root)
        assert set(access.files()) == listed
        assert set(filter(access.allows, FILES)) == listed & set(FILES)


@pytest.mark.parametrize(
    "files",
    [
        {".config/git/ignore": "mine.md"},
        {".gitconfig": "[core]\nexcludesFile = ~/my ignores", "my ignores": "mine.md"},
        {".gitconfig": "[core]\nexcludesFile = :(optional)~/x", "x": "mine.md"},
        {
            ".gitconfig": '[includeIf "gitdir:shop/"]\npath = work',
            "work": "[CORE]\nexcludesfile=~/x",
            "x": "mi*",
        },
    ],
)
def test_the_users_own_ignore_file_holds(root, user, files):
    create(root, "ours.md", "mine.md", "docs/adr/mine.md")
    write_files(user, files)
    assert documents(root) == {"ours.md"}


def test_letter_case_counts_as_git_is_set(root):
    write_files(root, {".gitignore": "private/", "Private/a.md": ""})
    git(root, "config", "core.ignoreCase", "false")
    assert documents(root) == {"Private/a.md"}
    git(root, "config", "core.ignoreCase", "true")
    assert documents(root) == set()


def test_a_tracked_file_is_read_and_opens_nothing_beside_it(root):
    tracked = {"private/ours.md", "private/docs/adr/1.md"}
    create(root, *tracked, "private/mine.md", "private/adr/1.md", "private/docs/adr/2.md")
    write_files(root, {".gitignore": "private/"})
    git(root, "add", "-f", *tracked)
    assert documents(root) == tracked


def test_files_that_are_singled_out_stay_hidden_in_an_ignored_spec_folder(root):
    create(root, "specs/a/spec.md", "specs/a/pay.private.md", "specs/mine/spec.md", "specs/b/spec.md")
    write_files(root, {".gitignore": "specs/\n*.private.md\nmine/", "specs/b/.gitignore": "*"})
    assert documents(root) == {"specs/a/spec.md"}


def test_a_symlink_does_not_bring_back_an_ignored_file(root):
    write_files(root, {".gitignore": "private/", "private/pay.md": "", "docs/adr/1.md": ""})
    (root / "docs/adr/2.md").symlink_to("../../private/pay.md")
    (root / "notes").symlink_to("private")
    assert documents(root) == {"docs/adr/1.md"}
    assert not any(map(access_to(root).allows, ["docs/adr/2.md", "notes/pay.md"]))


def test_a_repositorys_settings_run_nothing(root, tmp_path):
    write_files(tmp_path, {"monitor": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    (tmp_path / "monitor").chmod(0o755)
    write_files(root, {".gitignore": "a.md", "a.md": ""})
    git(root, "add", "-f", "a.md")
    git(root, "config", "core.fsmonitor", tmp_path / "monitor")
    assert documents(root) == {"a.md"}
    assert not (tmp_path / "ran").exists()
    git(root, "ls-files")
    assert (tmp_path / "ran").exists()  # Git would have run it.


def test_asking_about_a_path_starts_no_process(root, monkeypatch):
    write_files(root, {"web/.gitignore": "*.key"})
    access = access_to(root)
    monkeypatch.delattr(subprocess, "Popen")
    assert [access.allows(path) for path in ("web/a.key", "web/a.py")] == [False, True]


def test_while_gits_settings_are_broken_the_last_good_ones_hold_or_nothing_is_read(root, user):
    create(root, "ours.md", "mine.md")
    write_files(user, {".gitconfig": "[core]\nexcludesFile = ~/x", "x": "mine.md"})
    earlier = access_to(root)
    write_files(user, {".gitconfig": "<<<<<<< HEAD"})
    assert set(discover(earlier).files) == {"ours.md"}
    found = discover(access_to(root))
    assert not found.files
    assert "git config --list" in found.warnings["./"]


def test_without_git_the_usual_ignore_files_hold(root, user, monkeypatch):
    create(root, "ours.md", "mine.md", "draft.md")
    write_files(user, {".config/git/ignore": "mine.md"})
    write_files(root, {".gitignore": "draft.md"})
    monkeypatch.setenv("PATH", str(user))
    assert documents(root) == {"ours.md"}


def test_without_git_nothing_is_read_if_its_settings_may_name_more_rules(root, user, monkeypatch):
    create(root, "ours.md", "mine.md")
    write_files(user, {".gitconfig": "[core]\nexcludesFile = ~/x", "x": "mine.md"})
    monkeypatch.setenv("PATH", str(user))
    assert documents(root) == set()


@pytest.mark.parametrize("code", [1, 69])
def test_nothing_is_read_until_a_git_that_fails_works_again(root, user, monkeypatch, code):
    create(root, "ours.md", "mine.md")
    write_files(user, {".gitconfig": "[core]\nexcludesFile = ~/x", "x": "mine.md"})
    write_files(user, {"bin/git": f"#!/bin/sh\nexit {code}\n"})
    (user / "bin/git").chmod(0o755)
    with monkeypatch.context() as broken:
        broken.setenv("PATH", str(user / "bin"))
        access = access_to(root)
        found = discover(access)
    assert (found.files, "cannot run" in found.warnings["./"]) == ({}, True)
    assert set(discover(access).files) == {"ours.md"}


def test_a_pattern_with_many_wildcards_is_obeyed():
    """A matcher that backtracks would not finish."""
    patterns = Patterns(["*a" * 40 + "b", "**/a/" * 40 + "b"])
    assert [patterns.match("a" * 200 + "ba" + end) for end in "bc"] == [True, None]
    assert [patterns.match("a/" * 200 + "b/a/" + end) for end in "bc"] == [True, None]
