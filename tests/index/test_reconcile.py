import os
import time

import pytest

from hookd.index import reading
from hookd.index.location import Location
from hookd.index.reconcile import Reconciler
from hookd.index.record_index import RecordIndex
from hookd.store.table import COMPACT_AFTER_WRITES, StoreError
from tests.support.documents import DATES, MONEY, QUEUE, SHOP, access_to, adr
from tests.support.home import write_files


@pytest.fixture
def root(tmp_path, state):
    write_files(tmp_path / "shop", SHOP)
    return tmp_path / "shop"


def opened(root):
    index = RecordIndex("documents")
    reconciler = Reconciler(Location(root), index)
    reconciler.load()
    return reconciler, index


@pytest.fixture
def indexed(root):
    reconciler, _ = opened(root)
    reconciler.reconcile(access_to(reconciler.location.root))
    return reconciler


def versions(reconciler):
    return len(list(reconciler.table.table.path.glob("_versions/*.manifest")))


def test_touching_a_file_writes_no_rows(root, indexed):
    before = versions(indexed)
    os.utime(root / MONEY, (time.time() + 5, time.time() + 5))
    assert indexed.reconcile(access_to(indexed.location.root)).files == []
    assert versions(indexed) == before


def test_force_reads_unchanged_files(indexed):
    assert sorted(indexed.reconcile(access_to(indexed.location.root), force=True).files) == sorted(SHOP)


def test_an_edit_that_keeps_size_and_time_is_seen(root, indexed):
    before = (root / MONEY).stat()
    (root / MONEY).write_text(SHOP[MONEY].replace("64-bit", "32-bit"))
    os.utime(root / MONEY, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert indexed.reconcile(access_to(indexed.location.root)).files == [MONEY]


def test_a_restart_parses_nothing(root, indexed):
    reconciler, index = opened(root)
    assert index.get(MONEY).title == "Store money as integer cents"
    assert reconciler.reconcile(access_to(reconciler.location.root)).files == []


def test_a_release_that_reads_differently_reads_everything_again(root, indexed, monkeypatch):
    (root / DATES).unlink()
    monkeypatch.setattr(reading, "reader_version", lambda: "next")
    reconciler, index = opened(root)
    assert index.records() == []
    assert sorted(reconciler.reconcile(access_to(reconciler.location.root)).files) == sorted(SHOP)
    assert {record.source for record in index.records()} == {MONEY, QUEUE}


def test_copies_are_found_by_hash(root, indexed):
    write_files(root, {"copy.md": SHOP[MONEY]})
    indexed.reconcile(access_to(indexed.location.root))
    assert indexed.paths_by_hash[indexed.files[MONEY].sha256] == {MONEY, "copy.md"}


def test_a_file_name_stays_text_in_a_filter(root, indexed):
    name = "x') OR true OR path IN ('\\.md"
    write_files(root, {name: SHOP[MONEY]})
    indexed.reconcile(access_to(indexed.location.root))
    (root / name).unlink()
    indexed.reconcile(access_to(indexed.location.root))
    assert set(opened(root)[0].files) == set(SHOP)


@pytest.mark.parametrize("damaged", ["data/*", "_versions/*.manifest"])
def test_a_truncated_table_is_rebuilt_from_the_files(root, indexed, damaged, caplog):
    for file in indexed.table.table.path.glob(damaged):
        file.write_bytes(file.read_bytes()[:20])
    reconciler, _ = opened(root)
    reconciler.reconcile(access_to(reconciler.location.root), force=reconciler.discard_table_if_behind())
    assert "being rebuilt" in caplog.text
    assert {record.source for record in opened(root)[1].records()} == set(SHOP)


def test_silently_altered_text_is_not_served(root, indexed):
    for file in indexed.table.table.path.glob("data/*"):
        file.write_bytes(file.read_bytes().replace(b"RabbitMQ", b"Rubbish!"))
    reconciler, index = opened(root)
    assert "Rubbish" not in str(index.records())
    assert reconciler.discard_table_if_behind()


def test_a_table_that_cannot_be_written_does_not_make_files_count_as_changed(indexed):
    indexed.table_failed(StoreError("no space"))
    assert indexed.reconcile(access_to(indexed.location.root)).files == []


def test_old_versions_do_not_pile_up(root, indexed):
    for number in range(COMPACT_AFTER_WRITES + 5):
        write_files(root, {MONEY: adr("Money", f"Revision {number} of the rule on money.")})
        indexed.reconcile(access_to(indexed.location.root), [MONEY])
        indexed.compact()
    assert versions(indexed) < 12
    assert f"Revision {number} " in opened(root)[1].get(MONEY).passages[-1].text


def test_full_text_search_follows_changes_from_an_empty_table_on(root, indexed):
    assert indexed.table.search("rabbitmq", 5) == [QUEUE]
    for path in SHOP:
        (root / path).unlink()
    indexed.reconcile(access_to(indexed.location.root))
    assert indexed.table.search("rabbitmq", 5) == []
    write_files(root, {"new.md": adr("Kafka", "Events go through Kafka."), "empty.md": ""})
    indexed.reconcile(access_to(indexed.location.root))
    assert indexed.table.search("kafka", 5) == ["new.md"]
    assert indexed.table.search("", 5) == indexed.table.search("rabbitmq", 5) == []
