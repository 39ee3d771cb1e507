"""A store only ever moves forward, and only by gaining columns."""

import pytest

from hookd.errors import HookdError
from hookd.memory_format.model import Memory
from hookd.store.memory_table import FORMAT, MEMORY_SCHEMA
from tests.memories.support import become_next_release, contents


def test_a_migration_adds_columns_and_keeps_every_memory(memories, root, state, monkeypatch, caplog):
    before = memories.remember(root, "Written by this release.", tags=("a", "b")).memory
    (state / "exports").rename(state / "out of reach")
    become_next_release(monkeypatch.setattr)
    memories.restart()
    assert memories.service.get(root, before.id) == before
    assert (state / "store" / "format").read_text() == f"{FORMAT + 1}\n"
    memories.remember(root, "Written by the next.")
    memories.restart()
    assert memories.texts(root) == ["Written by the next.", "Written by this release."]
    assert caplog.text == ""


@pytest.mark.parametrize("format_file", ["kept", "lost"])
def test_a_store_from_a_newer_release_is_refused_untouched(memories, root, state, format_file):
    with pytest.MonkeyPatch.context() as patch:
        become_next_release(patch.setattr)
        memories.restart()
        memories.remember(root, "Written by the next release.")
    if format_file == "lost":
        (state / "store" / "format").unlink()
    before = contents(state)
    with pytest.raises(HookdError, match=r"newer release.*upgrade hookd"):
        memories.restart()
    assert contents(state) == before


def test_the_schema_has_a_column_for_every_field():
    assert tuple(MEMORY_SCHEMA.names) == Memory.__struct_fields__
