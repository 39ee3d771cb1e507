"""Memories follow their project, and reach no other."""

import json
import shutil
import subprocess

import pytest

from hookd.memories import project_folder
from tests.memories.support import contents, git, repository

NOTE = ["Invoices are immutable."]


def plain(folder, content="first"):
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(content)
    return folder


def uncommitted(folder, content="first"):
    git(plain(folder, content), "init")
    return folder


every_kind = pytest.mark.parametrize("make", [repository, uncommitted, plain])


@pytest.fixture(params=["running", "restarted"])
def seen_from(request, memories):
    def texts(root):
        if request.param == "restarted":
            memories.restart()
        return memories.texts(root)

    return texts


@every_kind
def test_memories_follow_a_move_and_not_the_path(memories, seen_from, tmp_path, make):
    memories.remember(make(tmp_path / "app"), *NOTE)
    (tmp_path / "app").rename(tmp_path / "renamed")
    assert seen_from(make(tmp_path / "app", "another")) == []
    assert seen_from(tmp_path / "renamed") == NOTE


@every_kind
def test_a_folder_made_on_the_inode_of_a_deleted_one_is_new(memories, seen_from, tmp_path, make, caplog):
    memories.remember(make(tmp_path / "app"), *NOTE)
    shutil.rmtree(tmp_path / "app")
    assert seen_from(make(tmp_path / "app", "another")) == []
    assert "hookd adopt" in caplog.text


@every_kind
def test_a_namesake_and_a_copy_are_other_projects(memories, seen_from, tmp_path, make):
    memories.remember(make(tmp_path / "one" / "app"), *NOTE)
    assert seen_from(make(tmp_path / "two" / "app")) == []
    assert seen_from(shutil.copytree(tmp_path / "one" / "app", tmp_path / "copy")) == []


@every_kind
def test_a_backup_put_back_in_place_has_its_memories(memories, seen_from, tmp_path, make):
    memories.remember(make(tmp_path / "app"), *NOTE)
    shutil.copytree(tmp_path / "app", tmp_path / "backup")
    shutil.rmtree(tmp_path / "app")
    assert seen_from(shutil.copytree(tmp_path / "backup", tmp_path / "app")) == NOTE


def test_worktrees_share_memories_and_nothing_is_written_in_them(memories, seen_from, tmp_path):
    main, linked = repository(tmp_path / "main"), tmp_path / "linked"
    git(main, "worktree", "add", linked)
    before = contents(main), contents(linked)
    assert memories.texts(main) == []
    memories.remember(linked, *NOTE)
    memories.service.update_record(linked, always=True)
    assert (contents(main), contents(linked)) == before
    git(main, "worktree", "remove", linked)
    assert seen_from(main) == NOTE


def test_git_init_and_a_rewritten_history_keep_the_memories(memories, seen_from, tmp_path):
    folder = plain(tmp_path / "app")
    memories.remember(folder, *NOTE)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "one")
    assert seen_from(folder) == NOTE
    memories.service.update_record(folder, always=True)
    git(folder, "commit", "--allow-empty", "--amend", "-m", "two")
    assert seen_from(folder) == NOTE


def test_a_second_clone_is_apart_even_once_the_first_is_gone(memories, seen_from, tmp_path):
    remote = repository(tmp_path / "remote")
    for name in ("first", "second"):
        git(tmp_path, "clone", remote, name)
    memories.remember(tmp_path / "first", *NOTE)
    assert seen_from(tmp_path / "second") == []
    shutil.rmtree(tmp_path / "first")
    assert seen_from(tmp_path / "second") == []


@pytest.mark.parametrize("again", ["app", "elsewhere"])
def test_cloning_again_after_deleting_keeps_the_memories(memories, seen_from, tmp_path, again):
    remote = repository(tmp_path / "remote")
    git(tmp_path, "clone", remote, "app")
    memories.remember(tmp_path / "app", *NOTE)
    shutil.rmtree(tmp_path / "app")
    git(remote, "commit", "--allow-empty", "-m", "later")
    git(tmp_path, "clone", remote, again)
    assert seen_from(tmp_path / again) == NOTE


def test_a_clone_that_was_seen_half_made_is_recognised_once_it_is_whole(memories, tmp_path):
    remote = repository(tmp_path / "remote")
    git(tmp_path, "clone", remote, "app")
    memories.remember(tmp_path / "app", *NOTE)
    shutil.rmtree(tmp_path / "app")
    git(tmp_path, "init", "app")
    assert memories.texts(tmp_path / "app") == []
    git(tmp_path / "app", "remote", "add", "origin", remote)
    git(tmp_path / "app", "pull", "origin", "HEAD")
    assert memories.texts(tmp_path / "app") == NOTE


def test_another_project_from_the_same_template_is_new(memories, seen_from, tmp_path):
    shutil.copytree(repository(tmp_path / "shop"), tmp_path / "blog")
    git(tmp_path, "clone", tmp_path / "shop", "app")
    memories.remember(tmp_path / "app", *NOTE)
    shutil.rmtree(tmp_path / "app")
    git(tmp_path, "clone", tmp_path / "blog", "app")
    assert seen_from(tmp_path / "app") == []


def as_the_first_release_recorded_it(memories, state):
    for file in state.rglob("project.json"):
        record = json.loads(file.read_text())
        del record["remote"]
        file.write_text(json.dumps(record))
    memories.restart()


@pytest.mark.parametrize("is_old_record", [False, True])
@pytest.mark.parametrize("place", ["api", "elsewhere"])
def test_another_clients_repository_with_the_same_name_and_template_is_new(
    memories, seen_from, tmp_path, state, place, is_old_record
):
    template = repository(tmp_path / "template")
    for client in ("a", "b"):
        git(shutil.copytree(template, tmp_path / client / "api"), "commit", "--allow-empty", "-m", client)
    git(tmp_path, "clone", "a/api", "api")
    memories.remember(tmp_path / "api", *NOTE)
    shutil.rmtree(tmp_path / "api")
    if is_old_record:
        as_the_first_release_recorded_it(memories, state)
    git(tmp_path, "clone", "b/api", place)
    assert seen_from(tmp_path / place) == []


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://user:secret@git.example/Team/api/", NOTE),
        ("ssh://git@git.example:2222/team/api.git", NOTE),
        ("git@git.example:other/api.git", []),
        ("git@other.example:team/api.git", []),
    ],
)
def test_a_remote_is_its_host_and_path(memories, tmp_path, address, expected):
    git(repository(tmp_path / "api"), "remote", "add", "origin", "git@git.example:team/api.git")
    memories.remember(tmp_path / "api", *NOTE)
    shutil.rmtree(tmp_path / "api/.git")
    git(tmp_path / "api", "init")
    git(tmp_path / "api", "remote", "add", "upstream", address)
    assert memories.texts(tmp_path / "api") == expected


@pytest.mark.parametrize(
    "steps",
    [
        "rm -rf app; git clone --depth 1 file://$PWD/remote app",
        "rm -rf app/.git; echo rewritten > app/README.md; git init app",
        "cp -r app backup; rm -rf app; cp -r backup app; git -C app remote remove origin",
        "cp -r app backup; rm -rf app backup/.git; cp -r backup app",
    ],
)
def test_the_same_path_keeps_its_memories(memories, seen_from, tmp_path, steps):
    remote = repository(tmp_path / "remote")
    git(tmp_path, "clone", remote, "app")
    memories.remember(tmp_path / "app", *NOTE)
    git(remote, "commit", "--allow-empty", "-m", "later")
    subprocess.run(["sh", "-ec", steps], cwd=tmp_path, check=True, capture_output=True)
    assert seen_from(tmp_path / "app") == NOTE


@pytest.mark.parametrize("again", ["app", "second"])
def test_a_renamed_project_keeps_its_memories_from_a_clone_beside_it(
    memories, seen_from, tmp_path, again, caplog
):
    git(tmp_path, "clone", repository(tmp_path / "remote"), "app")
    memories.remember(tmp_path / "app", *NOTE)
    (tmp_path / "app").rename(tmp_path / "renamed")
    assert seen_from(tmp_path / "app") == []  # The daemon still has the old path open.
    git(tmp_path, "clone", "remote", again)
    assert (seen_from(tmp_path / again), seen_from(tmp_path / "renamed")) == ([], NOTE)
    assert "hookd adopt" not in caplog.text


@pytest.mark.parametrize("is_old_record", [False, True])
def test_two_folders_that_came_to_share_memories_each_keep_them_and_then_part(
    memories, seen_from, tmp_path, state, is_old_record
):
    clone, original = tmp_path / "app", plain(tmp_path / "archive") / "app"
    git(tmp_path, "clone", repository(tmp_path / "remote"), clone)
    memories.remember(clone, "Before.")
    clone.rename(original)
    git(tmp_path, "clone", "remote", clone)
    memories.remember(clone, "Meanwhile.")
    if is_old_record:
        as_the_first_release_recorded_it(memories, state)
    memories.remember(original, "Original's.")
    memories.remember(clone, "Clone's.")
    assert seen_from(original) == ["Before.", "Meanwhile.", "Original's."]
    assert seen_from(clone) == ["Before.", "Clone's.", "Meanwhile."]


@every_kind
def test_a_move_is_followed_on_a_disk_without_birth_times(memories, tmp_path, monkeypatch, make):
    monkeypatch.setattr(project_folder, "_STATX", None)
    memories.remember(make(tmp_path / "app"), *NOTE)
    assert memories.texts((tmp_path / "app").rename(tmp_path / "moved")) == NOTE
    shutil.rmtree(tmp_path / "moved")
    assert memories.texts(make(tmp_path / "next", "another")) == []


def test_an_unrecognised_project_can_be_adopted(memories, tmp_path):
    memories.remember(plain(tmp_path / "old"), *NOTE)
    memories.forget(tmp_path / "old", memories.remember(tmp_path / "old", "Forgotten.").id)
    shutil.rmtree(tmp_path / "old")
    new = plain(tmp_path / "new", "another")
    (other,) = memories.service.other_projects(new)
    assert (other.path, other.present, other.memories) == (str(tmp_path / "old"), False, 1)
    assert memories.service.adopt(new, other.key).added == 1
    assert memories.texts(new) == NOTE
