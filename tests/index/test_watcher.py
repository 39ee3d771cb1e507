"""These poll and never sync: a rescan would hide a dead watcher."""

import errno
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from hookd.errors import HookdError
from hookd.index import folder as folder_module
from hookd.index import watcher
from hookd.index.folder import IndexedFolder
from hookd.index.location import Location
from hookd.index.record_index import RecordIndex
from hookd.index.watcher import MAX_WATCHES, folders_to_watch
from tests.support.documents import DATES, MONEY, QUEUE, SHOP, access_to, adr, many
from tests.support.home import eventually, write_files

with_inotify = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")


@pytest.fixture
def root(tmp_path, state):
    write_files(tmp_path / "shop", SHOP | {"src/app.py": ""})
    return (tmp_path / "shop").resolve()


@pytest.fixture
def watch(root):
    opened = []

    def start(expected="watching"):
        folder = IndexedFolder(
            Location(root),
            access_to(root),
            RecordIndex("documents"),
            lambda: None,
        )
        opened.append(folder)
        eventually(lambda: folder.watcher_state == expected and not folder.is_busy)
        return folder

    yield start
    for folder in opened:
        folder.close()


def comes_to_hold(folder, sources):
    eventually(lambda: {record.source for record in folder.index.records()} == set(sources))


def comes_to_be_titled(folder, source, title):
    eventually(lambda: getattr(folder.index.get(source), "title", "") == title)


def test_an_atomic_save_indexes_that_file_alone(root, watch):
    folder = watch()
    before = dict(folder.reconciler.indexed_at)
    write_files(root, {"docs/adr/.draft": adr("Store money as decimals", "Use decimals.")})
    os.replace(root / "docs/adr/.draft", root / MONEY)
    comes_to_be_titled(folder, MONEY, "Store money as decimals")
    assert [folder.reconciler.indexed_at[path] for path in (QUEUE, DATES)] == [before[QUEUE], before[DATES]]


def test_a_renamed_folder_is_followed_and_still_watched(root, watch):
    folder = watch()
    (root / "docs").rename(root / "manual")
    moved = [path.replace("docs", "manual") for path in SHOP]
    comes_to_hold(folder, moved)
    eventually(lambda: not folder.is_busy)
    (root / moved[0]).unlink()
    comes_to_hold(folder, moved[1:])


def test_new_folders_and_folders_of_code_are_noticed(root, watch):
    folder = watch()
    new = many(1, "a/b/c") | many(1, "src")
    write_files(root, new)
    comes_to_hold(folder, SHOP | new)


def test_a_folder_deleted_and_made_again_is_still_watched(root, watch):
    folder = watch()
    shutil.rmtree(root / "docs")
    write_files(root, SHOP)
    for title in ("Once", "Twice"):
        write_files(root, {MONEY: adr(title, "Changed.")})
        comes_to_be_titled(folder, MONEY, title)
        eventually(lambda: not folder.is_busy)


def test_a_root_deleted_and_made_again_is_still_watched(root, watch):
    shutil.rmtree(root)
    write_files(root, {"a.md": SHOP[MONEY]})
    folder = watch()
    shutil.rmtree(root)
    write_files(root, {"b.md": SHOP[MONEY]})
    comes_to_hold(folder, ["b.md"])
    eventually(lambda: folder.watcher_state == "watching" and not folder.is_busy)
    write_files(root, {"c.md": SHOP[QUEUE]})
    comes_to_hold(folder, ["b.md", "c.md"])


def test_a_scan_of_a_closed_folder_fails_instead_of_hanging(watch):
    folder = watch()
    folder.close()
    with pytest.raises(HookdError, match="moved, deleted or closed"):
        folder.rescan("sync").result(timeout=60)


def test_a_branch_switch_is_followed(root, watch):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments], cwd=root, check=True
        )

    git("init", "-qb", "main")
    git("add", ".")
    git("commit", "-qm", "first")
    git("checkout", "-qb", "other")
    write_files(root, many(150))
    git("rm", "-q", MONEY)
    git("add", ".")
    git("commit", "-qm", "second")
    folder = watch()
    git("checkout", "-q", "main")
    comes_to_hold(folder, SHOP)
    git("checkout", "-q", "other")
    comes_to_hold(folder, {QUEUE, DATES, *many(150)})


def test_the_watcher_obeys_the_ignore_rules_of_the_scan(root, watch):
    folder = watch()
    write_files(
        root, {".gitignore": "private/\n", **many(1, "private"), **many(1, "node_modules/x"), **many(1)}
    )
    comes_to_hold(folder, SHOP | many(1))
    write_files(root, {".gitignore": ""})
    comes_to_hold(folder, SHOP | many(1) | many(1, "private"))


def test_an_undecodable_name_does_not_end_the_watching(root, watch):
    folder = watch()
    try:
        (root / "docs" / os.fsdecode(b"caf\xe9.md")).write_text("# Coffee\n\nBeans.\n")
    except OSError:
        pytest.skip("this file system refuses such names")
    eventually(folder.reconciler.warnings)
    eventually(lambda: not folder.is_busy)
    write_files(root, many(1))
    comes_to_hold(folder, SHOP | many(1))


def allow_watches(monkeypatch, is_allowed):
    """Refuse the other folders a watch, as the kernel does at its limit. Return the paths that got one."""
    add_watch, placed = watcher.INotify.add_watch, []

    def limited(inotify, path, mask):
        if not is_allowed(Path(path)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        placed.append(Path(path))
        return add_watch(inotify, path, mask)

    monkeypatch.setattr(watcher.INotify, "add_watch", limited)
    return placed


@with_inotify
def test_with_few_watches_left_the_folders_with_documents_get_them(root, watch, monkeypatch):
    allow_watches(monkeypatch, lambda path: "src" not in path.parts)
    folder = watch()
    write_files(root, many(1, "docs/new"))
    comes_to_hold(folder, SHOP | many(1, "docs/new"))
    assert folder.watcher_state == "watching"


@with_inotify
def test_a_change_of_folders_lists_and_watches_no_others(root, watch, monkeypatch):
    folder = watch()
    placed, listed, scandir = allow_watches(monkeypatch, bool), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(Path(path)) or scandir(path))
    (root / "src/new").mkdir()
    eventually(lambda: placed and not folder.is_busy)
    (root / "src/new").rename(root / "src/newer")
    eventually(lambda: root / "src/newer" in placed and not folder.is_busy)
    (root / "src/newer").rmdir()
    eventually(lambda: folder.reconciler.folders.keys() == {"", "docs", "docs/adr", "src"})
    assert set(placed) == {root / "src/new", root / "src/newer"}
    assert {path for path in listed if path.is_relative_to(root)} == set(placed)


@with_inotify
def test_past_the_most_watches_new_folders_are_still_followed(root, watch, monkeypatch):
    for module in (watcher, folder_module):
        monkeypatch.setattr(module, "MAX_WATCHES", 4)
    monkeypatch.setattr(folder_module, "_SPARE_WATCHES", 2)
    folder, expected = watch(), dict(SHOP)
    for number in range(5):
        write_files(root, new := many(1, f"docs/part{number}"))
        comes_to_hold(folder, expected := expected | new)
    eventually(lambda: not folder.is_busy)
    for path in expected.keys() - SHOP.keys():
        (root / path).unlink()
    comes_to_hold(folder, SHOP)


@with_inotify
def test_a_change_that_is_lost_in_an_overflow_is_found(root, watch, monkeypatch):
    queue_length = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue_length > 100_000:
        pytest.skip("this system's queue takes too long to fill")
    folder, is_held, released = watch(), threading.Event(), threading.Event()
    monkeypatch.setattr(folder_module, "affects_discovery", lambda _: is_held.set() or not released.wait())
    (root / "src/app.py").touch()
    assert is_held.wait(30)
    for number in range(queue_length + 1):  # The kernel would merge events for the same file.
        os.utime(root / (MONEY if number % 2 else QUEUE))
    write_files(root, many(1, "src"))
    released.set()
    comes_to_hold(folder, SHOP | many(1, "src"))


@with_inotify
def test_a_closed_folder_leaves_no_watcher_behind(watch):
    before = set(threading.enumerate())
    folder = watch()
    [thread] = [each for each in set(threading.enumerate()) - before if each.name == "watcher"]
    folder.close()
    eventually(lambda: not thread.is_alive())


@with_inotify
def test_it_polls_when_watches_run_out(root, watch, monkeypatch, caplog):
    allow_watches(monkeypatch, lambda path: False)
    folder = watch("polling")
    write_files(root, many(1))
    comes_to_hold(folder, SHOP | many(1))
    assert "watch limit reached" in caplog.text


def test_a_mute_watcher_is_found_out_and_polling_takes_over(root, watch, monkeypatch, caplog):
    monkeypatch.setattr(IndexedFolder, "_hint", lambda *_: None)
    monkeypatch.setattr(folder_module, "_EVENT_DELAY_SECONDS", 0)
    folder = watch()
    write_files(root, {MONEY: adr("Missed", "Changed.")})
    folder.rescan("timer")
    eventually(lambda: folder.watcher_state == "polling")
    write_files(root, many(1))
    comes_to_hold(folder, SHOP | many(1))
    assert "missed changes" in caplog.text


def test_in_a_huge_tree_the_folders_with_documents_come_first():
    walked = [f"src/{number}" for number in range(20_000)]
    generous, essential = folders_to_watch(walked, ["src/19999/deep/a.md"])
    assert essential == {"", "src", "src/19999", "src/19999/deep"}
    assert essential < generous
    assert len(generous) == MAX_WATCHES


def test_under_wsl_a_second_save_with_the_same_time_is_seen(root, watch, monkeypatch):
    wsl = platform.uname()._replace(system="Linux", release="5.15.0-microsoft-standard-WSL2")
    monkeypatch.setattr(platform, "uname", lambda: wsl)
    folder, saved = watch(), time.time()
    for title in ("Store money as strings", "Store money as doubles"):
        write_files(root, {"docs/adr/.draft": adr(title, "Yes.")})
        os.utime(root / "docs/adr/.draft", (saved, saved))
        os.replace(root / "docs/adr/.draft", root / MONEY)
        comes_to_be_titled(folder, MONEY, title)


def test_a_windows_drive_under_wsl_is_polled(root, watch, tmp_path, monkeypatch, caplog):
    (tmp_path / "mounts").write_text(f"/dev/sdc / ext4 rw 0 0\nC: {root.parent} 9p rw,aname=drvfs 0 0\n")
    monkeypatch.setattr("hookd.files._MOUNTS", tmp_path / "mounts")
    folder = watch("polling")
    write_files(root, {MONEY: adr("Store money as decimals", "Use decimals.")})
    comes_to_be_titled(folder, MONEY, "Store money as decimals")
    assert "9p" in caplog.text


def test_a_watch_of_the_whole_tree_as_on_macos_starts_no_scan_for_an_ignored_folder(root, watch, monkeypatch):
    monkeypatch.setattr(watcher, "_WATCHES_WHOLE_TREE", True)
    write_files(root, {"node_modules/left-pad/index.js": ""})
    folder = watch()
    last_scan = folder.last_scan
    write_files(root, {"node_modules/left-pad/.gitignore": "x", "node_modules/left-pad/README.md": "# Pad"})
    write_files(root, {"docs/new/deep/note.md": adr("Ship on Tuesdays", "Always.")})
    comes_to_be_titled(folder, "docs/new/deep/note.md", "Ship on Tuesdays")
    assert folder.last_scan == last_scan
