"""Giving back the disk space of what no folder needs any more."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from hookd.index.embedder import Embedder, tolerating_faults
from hookd.store import layout
from hookd.store.documents import vector_keys
from hookd.store.table import StoreError

# Unused vectors up to this share are kept: switching back to a branch then embeds nothing.
_SPARE_SHARE = 0.25


def sweep(embedder: Embedder, open_roots: Collection[Path]) -> None:
    closed = [root for root in layout.registered_folders() if root not in open_roots]
    for root in [root for root in closed if not root.exists()]:
        shutil.rmtree(layout.folder_dir(root), ignore_errors=True)
    if not (model := embedder.slot.model):
        return
    vectors = embedder.table(model, "documents")
    with tolerating_faults(vectors):
        stored = vectors.keys()  # read first: a vector stored after this is never taken for unused
        needed = [
            segment.keys[segment.live_rows] for shelf in embedder.shelves() for segment in shelf.segments
        ]
        unused = np.setdiff1d(stored, np.concatenate([stored[:0], *needed]))
        for root in closed:
            if len(unused) > len(stored) * _SPARE_SHARE:
                with suppress(StoreError):  # a damaged table is rebuilt when it is next opened
                    unused = np.setdiff1d(unused, vector_keys(root))
        if len(unused) > len(stored) * _SPARE_SHARE:
            vectors.delete(unused)
        vectors.table.compact()
