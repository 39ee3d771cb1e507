"""Only damage to a table's files counts as damage, since a damaged table is thrown out."""

import pyarrow as pa
import pytest

from hookd.store.table import DamagedTableError, StoreError, Table


@pytest.fixture
def table(tmp_path):
    made = Table(tmp_path, "things", pa.schema([("key", pa.string()), ("count", pa.int64())]))
    made.upsert("key", [{"key": "a", "count": 1}])
    return made


def raising(error):
    def call(table):
        with table.use():
            raise error

    return call


@pytest.mark.parametrize(
    "mistake",
    [
        *map(
            raising, (TypeError(), MemoryError(), KeyError(), ValueError(), RuntimeError(), OSError(12, "x"))
        ),
        raising(RuntimeError("lance error: Cannot allocate memory (os error 12)")),
        lambda table: table.upsert("key", [{"key": "a", "count": "one"}]),
        lambda table: table.upsert("key", [{"key": "\ud800", "count": 1}]),
        lambda table: table.delete("nothing = 1"),
        lambda table: table.delete("key = '"),
    ],
)
def test_a_failed_call_on_a_sound_table_is_not_damage(table, mistake):
    with pytest.raises(StoreError) as failure:
        mistake(table)
    assert not isinstance(failure.value, DamagedTableError)
    assert table.rows() == [{"key": "a", "count": 1}]


@pytest.mark.parametrize("files", ["data/*", "_versions/*.manifest"])
def test_a_garbled_file_is_damage(table, files):
    for file in table.path.glob(files):
        file.write_bytes(b"garbled" * 100)
    with pytest.raises(DamagedTableError):
        Table(table.path.parent, "things", table.schema).rows()
