"""These poll and never sync: a rescan would hide a dead watcher."""

import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import watchfiles

from hookd.agents.claude.agent import AGENT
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

    def start(expected="watching", root=root):
        folder = IndexedFolder(
            Location(root),
            access_to(root),
            RecordIndex("documents"),
            lambda: None,
        )
        opened.append(folder)
        eventually(lambda: folder.watch.state == expected)
        folder.rescan("start").result()  # This includes the scan that follows the start of a watch.
        eventually(lambda: not folder.is_busy)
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
    eventually(lambda: folder.watch.state == "watching" and not folder.is_busy)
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
    eventually(lambda: folder.reconciler.warnings(AGENT))
    eventually(lambda: not folder.is_busy)
    write_files(root, many(1))
    comes_to_hold(folder, SHOP | many(1))


def allow_watches(monkeypatch, is_allowed):
    """Refuse a stream that has any other folder, as the kernel does at its limit. Return those allowed."""
    real_watch, streams = watchfiles.watch, []

    def limited(*paths, **options):
        if not all(is_allowed(Path(path)) for path in paths):
            raise OSError("OS file watch limit reached")
        streams.append(set(map(Path, paths)))
        return real_watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", limited)
    return streams


@pytest.fixture
def other_root(tmp_path):
    write_files(tmp_path / "other", SHOP)
    return (tmp_path / "other").resolve()


@with_inotify
def test_with_few_watches_left_the_folders_with_documents_get_them(root, watch, monkeypatch):
    allow_watches(monkeypatch, lambda path: "src" not in path.parts)
    folder = watch()
    write_files(root, many(1, "docs/new"))
    comes_to_hold(folder, SHOP | many(1, "docs/new"))
    assert folder.watch.state == "watching"


@with_inotify
def test_an_ignored_tree_uses_no_watches_and_a_closed_folder_gives_its_own_back(
    root, other_root, watch, monkeypatch
):
    write_files(root, {"node_modules/left-pad/README.md": "# Pad"})
    streams = allow_watches(monkeypatch, bool)
    other = watch(root=other_root)
    watch()
    other.close()
    eventually(lambda: streams[-1] == {root, root / "docs", root / "docs/adr", root / "src"})


def test_new_folders_in_one_project_cost_another_no_change_and_no_scan(root, other_root, watch):
    folder, other = watch(), watch(root=other_root)
    last_scan = other.last_scan
    for number in range(20):
        write_files(root, many(1, f"part{number}"))
        write_files(other_root, {f"docs/{number}.md": adr(f"Rule {number}", "Keep it.")})
        time.sleep(0.03)
    comes_to_hold(folder, [*SHOP, *(f"part{number}/0.md" for number in range(20))])
    comes_to_hold(other, [*SHOP, *(f"docs/{number}.md" for number in range(20))])
    assert other.last_scan == last_scan
    assert [thread.name for thread in threading.enumerate()].count("watcher") == 1


def test_a_project_inside_another_is_watched_for_both(root, watch):
    outer, inner = watch(), watch(root=root / "docs")
    write_files(root, {MONEY: adr("Store money as decimals", "Use decimals.")})
    comes_to_be_titled(outer, MONEY, "Store money as decimals")
    comes_to_be_titled(inner, MONEY.removeprefix("docs/"), "Store money as decimals")


@with_inotify
def test_past_the_most_watches_new_folders_are_still_followed(root, watch, monkeypatch):
    monkeypatch.setattr(watcher, "MAX_WATCHES", 4)
    folder, expected = watch(), dict(SHOP)
    for number in range(5):
        (root / "draft").mkdir()
        write_files(root / "draft", many(1, "notes"))
        (root / "draft").rename(root / f"docs/part{number}")
        comes_to_hold(folder, expected := expected | many(1, f"docs/part{number}/notes"))
    for path in expected.keys() - SHOP.keys():
        (root / path).unlink()
    comes_to_hold(folder, SHOP)


@with_inotify
def test_only_the_project_for_which_watches_run_out_is_polled(root, other_root, watch, monkeypatch, caplog):
    allow_watches(monkeypatch, lambda path: path.is_relative_to(other_root))
    other, folder = watch(root=other_root), watch("polling")
    for each in (folder, other):
        write_files(each.location.root, many(1, "docs"))
        comes_to_hold(each, SHOP | many(1, "docs"))
    assert other.watch.state == "watching"
    assert "watch limit reached" in caplog.text


def test_a_root_whose_name_is_not_utf8_is_polled(tmp_path, watch):
    try:
        write_files(odd := tmp_path / os.fsdecode(b"caf\xe9"), SHOP)
    except OSError:
        pytest.skip("this file system refuses such names")
    folder = watch("polling", root=odd)
    write_files(odd, many(1))
    comes_to_hold(folder, SHOP | many(1))


def test_a_mute_watcher_is_found_out_and_polling_takes_over(root, watch, monkeypatch, caplog):
    monkeypatch.setattr(watcher._Watcher, "_report", lambda *_: None)
    monkeypatch.setattr(folder_module, "_EVENT_DELAY_SECONDS", 0)
    folder = watch()
    write_files(root, {MONEY: adr("Missed", "Changed.")})
    folder.rescan("timer")
    eventually(lambda: folder.watch.state == "polling")
    write_files(root, many(1))
    comes_to_hold(folder, SHOP | many(1))
    assert "missed changes" in caplog.text


def test_in_a_huge_tree_the_folders_with_documents_come_first():
    walked = ["", "src/19999/deep/new", *(f"vendor/{number}" for number in range(20_000))]
    essential, spare = folders_to_watch(walked, ["src/19999/deep/a.md"])
    assert essential == {"", "src", "src/19999", "src/19999/deep"}
    assert spare[0] == "src/19999/deep/new"
    assert len(spare) == (MAX_WATCHES if sys.platform == "linux" else 20_001)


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
