import os
import time

import pytest

from hookd.recall.spec_folders import active_spec, chosen_spec
from hookd.sources.reader import read_document
from tests.support.home import write_files

LOGIN, SEARCH = "specs/001-login", "specs/002-search"
TASKS = {f"{LOGIN}/tasks.md": "- [ ] Add the form", f"{SEARCH}/tasks.md": "- [ ] Add the box"}
TASKS["specs/003-done/tasks.md"] = "- [x] All of it"


@pytest.fixture
def records(tmp_path):
    write_files(tmp_path, TASKS)
    return [record for path, text in TASKS.items() for record in read_document(path, text.encode()).records]


def test_a_fresh_checkout_says_nothing(tmp_path, records):
    write_files(tmp_path, {".git/HEAD": "ref: refs/heads/main\n", ".specify/feature.json": "[1"})
    assert active_spec(tmp_path, records, "") == ""


def test_the_environment_comes_before_the_feature_file_and_that_before_the_branch(tmp_path, records):
    write_files(tmp_path, {".git/HEAD": "ref: refs/heads/feature/login\n"})
    assert active_spec(tmp_path, records, "") == LOGIN
    write_files(tmp_path, {".specify/feature.json": f'{{"feature_directory": "{tmp_path}/{SEARCH}/"}}'})
    assert active_spec(tmp_path, records, "") == SEARCH
    assert active_spec(tmp_path, records, "003-done") == "specs/003-done"


def test_a_linked_work_tree_has_its_own_branch(tmp_path, records):
    write_files(tmp_path, {".git": "gitdir: elsewhere\n", "elsewhere/HEAD": "ref: refs/heads/002-search\n"})
    assert active_spec(tmp_path, records, "") == SEARCH


@pytest.mark.parametrize(("hours", "expected"), [(1, SEARCH), (24 * 10, "")])
def test_unfinished_work_edited_lately_is_a_guess_and_no_choice(tmp_path, records, hours, expected):
    for folder, age in ((LOGIN, hours + 5), (SEARCH, hours)):
        os.utime(tmp_path / folder / "tasks.md", (time.time() - age * 3600,) * 2)
    assert (active_spec(tmp_path, records, ""), chosen_spec(tmp_path, records, "")) == (expected, "")
