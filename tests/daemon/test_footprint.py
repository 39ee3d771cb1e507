"""Letting go of the store's code makes the process smaller, and the store still works."""

import sys

import psutil
import pyarrow as pa
import pytest

from hookd.daemon import footprint
from hookd.store.table import Table


def mapped_store_bytes():
    return sum(each.rss for each in psutil.Process().memory_maps() if "/lancedb/" in each.path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's mappings")
def test_the_store_works_after_its_code_was_let_go(tmp_path):
    table = Table(tmp_path, "numbers", pa.schema([("key", pa.int64())]))
    table.upsert("key", [{"key": 1}])
    before = mapped_store_bytes()
    footprint.let_go_of_store_code()
    assert mapped_store_bytes() < before / 2
    table.upsert("key", [{"key": 2}])
    assert sorted(row["key"] for row in table.rows()) == [1, 2]
