"""The process that parses a new project's documents while the daemon starts."""

import subprocess
import sys

import pytest

from hookd import paths
from hookd.access.policy import Access
from hookd.index import reading
from hookd.index.location import Location
from hookd.index.reconcile import Reconciler
from hookd.index.record_index import RecordIndex
from tests.support.documents import DATES, MONEY, QUEUE, SHOP, adr
from tests.support.home import write_files


@pytest.fixture
def root(tmp_path):
    write_files(root := tmp_path / "shop", SHOP | {".git/keep": ""})
    paths.index_dir(root).mkdir(parents=True)
    paths.read_ahead_file(root).touch()
    subprocess.run([sys.executable, "-m", "hookd.index.reading", root], check=True)
    return root


def scan(root, monkeypatch):
    """Return the titles that a first scan finds, and the paths that it had to parse itself."""
    index, own, read = RecordIndex("documents"), [], Location.read
    monkeypatch.setattr(
        Location, "read", lambda self, path, *rest: own.append(path) or read(self, path, *rest)
    )
    Reconciler(Location(root), index).reconcile(Access.of(root))
    return {record.source: record.title for record in index.records()}, own


def test_the_first_scan_takes_what_is_ready_unless_the_file_has_changed(root, monkeypatch):
    write_files(root, {QUEUE: adr("Changed since", "It is new.")})
    titles, parsed_again = scan(root, monkeypatch)
    assert (titles.keys(), titles[QUEUE], parsed_again) == (SHOP.keys(), "Changed since", [QUEUE])
    assert not paths.read_ahead_file(root).exists()


def test_a_row_that_is_cut_short_is_parsed_by_the_scan(root, monkeypatch):
    file = paths.read_ahead_file(root)
    file.write_bytes(file.read_bytes()[:-5])
    titles, parsed_again = scan(root, monkeypatch)
    assert (titles.keys(), parsed_again) == (SHOP.keys(), [MONEY])


def test_the_rows_of_another_version_are_not_used(root, monkeypatch):
    monkeypatch.setattr(reading, "reader_version", lambda: "next")
    assert scan(root, monkeypatch)[1] == [MONEY, QUEUE, DATES]
