"""A restore gives back exactly what was saved, or changes nothing."""

import hashlib
import shutil

import pytest
from msgspec import structs

from hookd.errors import HookdError
from hookd.memories import checkpoints
from hookd.memories.checkpoints import Checkpoint, Checkpoints
from hookd.models.embedding import EmbeddingModel
from hookd.protocol.memories import Edit
from tests.memories.support import NO_MODEL, contents


def create(memories, root, name):
    return memories.service.create_checkpoint(root, name)


def restore(memories, root, name):
    return memories.service.restore_checkpoint(root, name)


def test_restore_goes_back_and_its_safety_checkpoint_goes_forward(memories, root, tmp_path):
    (other := tmp_path / "other").mkdir()
    edited, gone = (memories.remember(root, text).memory for text in ("Alpha.", "Bravo."))
    create(memories, root, "v1.0 größe")
    memories.service.edit(root, Edit(folder=b"", id=edited.id, text="Alpha, edited."))
    memories.forget(root, gone.id)
    memories.remember(root, "Charlie.")
    memories.remember(root, "Mine.", scope="user")
    memories.remember(other, "Elsewhere.")

    done = restore(memories, root, "v1.0 größe")

    memories.restart()
    assert (done.memories, done.brought_back, done.forgotten) == (2, 2, 1)
    assert set(memories.service.project_scope(root).live()) == {edited, gone}
    assert memories.texts(other) == ["Elsewhere.", "Mine."]
    assert memories.service.list_checkpoints(other) == []
    restore(memories, root, done.safety)
    assert memories.texts(root) == ["Alpha, edited.", "Charlie.", "Mine."]


def test_a_restore_needs_no_embedding(memories, root, state, model, monkeypatch):
    memories.restart(model)
    memory = memories.remember(root, "Invoices are immutable.")
    create(memories, root, "saved")
    memories.forget(root, memory.id)
    shutil.rmtree(state / "index")
    memories.restart()
    identity = memories.embedder.loader.wait().identity
    monkeypatch.setattr(EmbeddingModel, "embed", lambda *_: pytest.fail("it was embedded again"))
    restore(memories, root, "saved")
    assert memories.texts(root) == ["Invoices are immutable."]
    assert memories.service.project_scope(root).index.pending_embeddings(identity) == 0


@pytest.mark.parametrize("made_by", [{}, {"model": "another"}, {"dimensions": 2}])
def test_vectors_that_are_missing_or_of_another_model_are_made_again(memories, root, state, model, made_by):
    memories.restart(model if made_by else NO_MODEL)
    memory = memories.remember(root, "Invoices are immutable.")
    create(memories, root, "saved")
    memories.forget(root, memory.id)
    files = Checkpoints(memories.service.project_scope(root).key)
    saved = files.read("saved")
    zeroed = [
        structs.replace(i, vectors={k: bytes(len(v)) for k, v in i.vectors.items()}) for i in saved.entries
    ]
    files.write("foreign", Checkpoint(structs.replace(saved.header, **made_by), zeroed))
    shutil.rmtree(state / "index", ignore_errors=True)
    memories.restart(model)

    restore(memories, root, "foreign")

    in_use = memories.embedder.loader.model
    (segment,) = memories.service.project_scope(root).index.segments
    assert min(segment.embedded(in_use.identity).matrix @ in_use.embed("A bill cannot be changed")) > 0.2


def test_a_file_with_any_damage_is_refused(memories, root, state):
    memories.remember(root, "Alpha.")
    create(memories, root, "saved")
    memories.remember(root, "Bravo.")
    (path,) = state.glob("checkpoints/*/*")
    sound, before = path.read_bytes(), contents(state / "store")
    for position in range(len(sound)):
        for damaged in (sound[:position], sound[:position] + b"\xff" + sound[position + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(HookdError, match="damaged"):
                restore(memories, root, "saved")
    assert contents(state / "store") == before
    assert [info.problem for info in memories.service.list_checkpoints(root)] == ["damaged"]
    memories.service.delete_checkpoint(root, "saved")
    assert not path.exists()


@pytest.mark.parametrize("version", [1, 2])
def test_the_first_format_stays_readable_and_a_newer_one_is_refused(memories, root, state, version):
    lines = (
        b'{"created":"2026-01-02T03:04:05.000000Z"}\n{"memory":{"id":"abcd","text":"Alpha."},"vectors":{}}\n'
    )
    create(memories, root, "saved")
    (path,) = state.glob("checkpoints/*/saved.checkpoint")
    path.write_bytes(f"hookd-checkpoint {version} {hashlib.sha256(lines).hexdigest()}\n".encode() + lines)
    if version == 1:
        restore(memories, root, "saved")
    else:
        with pytest.raises(HookdError, match="upgrade hookd"):
            restore(memories, root, "saved")
    assert memories.texts(root) == ["Alpha."] * (version == 1)


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../up", "/etc/x", "a/b", "a\0b", "a\n", "-x", "*", "é" * 101]
)
def test_a_name_is_never_a_path(memories, root, state, name):
    for action in (create, restore):
        with pytest.raises(HookdError, match="cannot name a checkpoint"):
            action(memories, root, name)
    assert not (state / "checkpoints").exists()


def test_a_checkpoint_is_never_overwritten_and_only_safety_ones_expire(memories, root, monkeypatch):
    monkeypatch.setattr(checkpoints, "SAFETY_CHECKPOINTS_KEPT", 2)
    create(memories, root, "saved")
    with pytest.raises(HookdError, match="exists"):
        create(memories, root, "saved")
    safeties = [restore(memories, root, "saved").safety for _ in range(3)]
    assert [info.name for info in memories.service.list_checkpoints(root)] == [
        *safeties[:0:-1],
        "saved",
    ]
