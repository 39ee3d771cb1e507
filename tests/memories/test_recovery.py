"""Whatever happens to one copy, no acknowledged memory is lost, and no forgotten one comes back."""

import resource
import shutil
from contextlib import contextmanager

import pytest

from hookd.errors import HookdError
from hookd.index.segment import row_texts
from hookd.protocol.memories import Edit
from hookd.store.table import COMPACT_AFTER_WRITES
from tests.memories.support import contents, holders

KEPT = ["Alpha is kept.", "Bravo was edited.", "Delta is for every project."]


@pytest.fixture
def table(memories, root, state):
    memories.remember(root, KEPT[0])
    bravo = memories.remember(root, "Bravo as first written.")
    charlie = memories.remember(root, "Charlie is forgotten.")
    memories.remember(root, KEPT[2], scope="user")
    memories.service.edit(root, Edit(folder=b"", id=bravo.id, text=KEPT[1]))
    memories.forget(root, charlie.id)
    return state / "store" / "memories.lance"


def newest_manifest(table):
    return min(table.glob("_versions/*.manifest"))


def overwrite(paths, content):
    for path in filter(lambda path: path.is_file(), list(paths)):
        path.write_bytes(content)


def change_a_letter(table):
    for path in table.glob("data/*"):
        path.write_bytes(path.read_bytes().replace(b"Alpha", b"Aloha"))


DAMAGE = {
    "garbage everywhere": lambda table: overwrite(table.rglob("*"), b"garbage" * 50),
    "empty data files": lambda table: overwrite(table.glob("data/*"), b""),
    "no data files": lambda table: shutil.rmtree(table / "data"),
    "no versions": lambda table: shutil.rmtree(table / "_versions"),
    "newest version torn": lambda table: overwrite([newest_manifest(table)], b"torn"),
    "newest version lost": lambda table: newest_manifest(table).unlink(),
    "one letter changed": change_a_letter,
    "table deleted": shutil.rmtree,
    "store deleted": lambda table: shutil.rmtree(table.parent),
    "a file in its place": lambda table: (shutil.rmtree(table), table.write_text("x")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_table_is_recovered_at_start(memories, root, state, table, damage, caplog):
    DAMAGE[damage](table)
    memories.restart()
    assert memories.texts(root) == KEPT
    assert "recovered" in caplog.text

    shutil.rmtree(state / "exports")  # the table alone must be whole again
    memories.restart()
    assert memories.texts(root) == KEPT


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_table_damaged_under_a_running_daemon_takes_the_next_write(memories, root, table, damage):
    DAMAGE[damage](table)
    memories.remember(root, "Echo came later.")
    memories.restart()
    assert memories.texts(root) == [*KEPT, "Echo came later."]


def test_a_damaged_table_is_set_aside_as_it_was(memories, state, table):
    DAMAGE["newest version torn"](table)
    before = contents(table)
    memories.restart()
    (aside,) = state.glob("store/damaged-*/memories.lance")
    assert contents(aside) == before


def test_without_the_export_an_earlier_version_is_used(memories, root, state, table):
    memories.remember(root, "Echo was in the torn version alone.")
    DAMAGE["newest version torn"](table)
    shutil.rmtree(state / "exports")
    memories.restart()
    assert memories.texts(root) == KEPT


def test_a_damaged_export_is_mended_by_upkeep(memories, state, table):
    before = contents(state / "exports")
    first, second, *_ = state.glob("exports/*/*.md")
    first.unlink()
    second.write_bytes(b"\0garbage")
    memories.service.maintain()
    assert all(contents(state / "exports")[name] == before[name] for name in before if name.endswith(".md"))


def test_a_backup_file_that_is_not_utf_8_is_not_read_as_another_encoding(memories, root, state, caplog):
    memories.remember(root, "Die Größe zählt.")
    (path,) = state.glob("exports/*/*.md")
    path.write_bytes(path.read_bytes().replace(b"Die", b"D\xe9e"))
    shutil.rmtree(state / "store" / "memories.lance")
    memories.restart()
    assert memories.texts(root) == []
    assert "cannot be read as a memory" in caplog.text


def test_a_daemon_that_started_before_the_export_was_rewritten_picks_it_up(memories, root, state, table):
    old = memories.service
    shutil.rmtree(state)
    memories.restart()
    assert memories.texts(root) == []
    old.close()
    memories.service.maintain()
    assert memories.texts(root) == KEPT


@contextmanager
def files_limited_to(size):
    """As on a full disk, and for root too."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 1000], ids=["for nothing", "for the export but not the table"])
def test_a_full_disk_refuses_the_write_and_loses_nothing(memories, root, state, table, room):
    with pytest.raises(HookdError, match="free some space"), files_limited_to(room):
        memories.remember(root, "Echo did not fit.")
    assert memories.texts(root) == KEPT
    memories.remember(root, "Foxtrot did.")
    memories.restart()
    assert memories.texts(root) == [*KEPT, "Foxtrot did."]
    assert not list(state.glob("store/damaged-*"))


def test_compaction_bounds_the_table_and_spares_checkpoints(memories, root, table):
    memories.service.create_checkpoint(root, "early")
    for number in range(COMPACT_AFTER_WRITES):
        memories.remember(root, f"Note {number}")
    assert len(list(table.glob("_versions/*.manifest"))) < COMPACT_AFTER_WRITES / 2
    memories.service.restore_checkpoint(root, "early")
    assert memories.texts(root) == KEPT


def test_a_purge_leaves_no_byte_of_the_memory(memories, root, state, table, model):
    memories.restart(model)
    earlier = memories.remember(root, "The zanzibar merger is off.")
    memories.forget(root, earlier.id)
    secret = memories.remember(root, "The zanzibar merger closes in May.", tags=("zanzibar",))
    scope = memories.service.project_scope(root)
    model = memories.embedder.loader.model
    vectors = [model.embed(text).tobytes() for record in scope.index.records() for text in row_texts(record)]
    for name in ("sound", "torn"):
        memories.service.create_checkpoint(root, name)
    (torn,) = state.glob("checkpoints/*/torn.*")
    torn.write_bytes(torn.read_bytes()[:-9])
    DAMAGE["newest version torn"](table)
    memories.restart()
    memories.service.edit(root, Edit(folder=b"", id=secret.id, text=earlier.memory.text))
    places = {name.split("/")[0 if "store" not in name else 1][:7] for name in holders(state, b"zanzibar")}
    assert places == {"checkpo", "exports", "damaged", "memorie"}
    stored_vectors = [vector for vector in vectors if holders(state, vector)]

    memories.forget(root, secret.id, purge=True)

    assert holders(state, b"zanzibar") == []
    assert len(stored_vectors) == 6  # a card and a passage for each of the project's three
    assert len([vector for vector in vectors if holders(state, vector)]) == 4
    memories.restart()
    memories.service.restore_checkpoint(root, "sound")
    assert memories.texts(root) == KEPT
    with pytest.raises(HookdError, match="purged"):
        memories.service.undo_forget(root, secret.id)


def test_a_purge_finds_a_memory_in_a_large_set_aside_table(memories, root, state):
    """LanceDB compresses a column once it is large, which would hide the text from a search of the bytes."""
    secret = memories.remember(root, "The zanzibar merger closes in May.").memory
    scope = memories.service.project_scope(root)
    scope.write(
        [
            secret.changed(id=f"{n:016x}", text=f"The merger number {n} closes in May. " * 9 + "End.")
            for n in range(300)
        ]
    )
    scope.store.erase_history()
    DAMAGE["no versions"](state / "store" / "memories.lance")
    memories.restart()
    assert holders(next(state.glob("store/damaged-*")), secret.text.encode())
    memories.forget(root, secret.id, purge=True)
    assert not list(state.glob("store/damaged-*/*/data/*"))
    assert len(memories.texts(root)) == 300
