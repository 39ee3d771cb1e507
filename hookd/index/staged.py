"""Narrows a project's records to those that git has, for a result that others will read.

Git's index holds each file as it is staged, or else as it is committed.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from hookd.files import inside, read_start
from hookd.git import blob_ids, run_git, staged_blobs
from hookd.index.corpus import Corpus
from hookd.index.reading import read_stamped
from hookd.index.reconcile import Reconciler
from hookd.index.segment import Segment, make_entry
from hookd.models.embedding import EmbeddingModel
from hookd.records import Record
from hookd.settings import StatusWords
from hookd.sources.reader import MetadataFile


def as_staged(
    corpus: Corpus, documents: Reconciler, words: StatusWords, model: EmbeddingModel | None
) -> Corpus:
    """Keep only the project's own documents that git has. One that has been edited is read from git.

    Raise GitError if git fails.
    """
    root = documents.location.root
    by_source: dict[str, list[Record]] = {}
    for record in corpus.records:
        if not record.origin and not record.is_captured:
            by_source.setdefault(record.source, []).append(record)
    blobs = staged_blobs(root)
    staged: list[Record] = []
    for source, records in by_source.items():
        # For a symlink, git has only the target's name, so it is the target that must be staged.
        if not (blob := blobs.get(inside(root, root / source) or "")):
            continue
        name = documents.metadata.get(source, "")
        if _was_indexed_as(blob, documents, source) and (
            not name or _is_as_staged(root / name, blobs.get(name))
        ):
            staged += records
        else:
            content = run_git(root, "cat-file", "blob", blob)
            metadata = (
                MetadataFile(name, run_git(root, "cat-file", "blob", blobs[name])) if name in blobs else None
            )
            staged += documents.location.read(source, content, words, metadata).records

    by_id = {record.id: record for record in staged}
    left_out = {record.id for record in corpus.records if by_id.get(record.id) != record}
    segments = [segment.without(left_out) for segment in corpus.segments]
    if others := [record for record in staged if record.id in left_out or record.id not in corpus.numbers]:
        segments.append(_embedded(others, model))
    return Corpus([segment for segment in segments if segment.size])


def _was_indexed_as(blob: str, documents: Reconciler, source: str) -> bool:
    """Compare the content itself. Git may have been told to overlook a file's edits."""
    indexed = documents.files.get(source)
    with suppress(OSError):
        content, _ = read_stamped(documents.location.root / source)
        if blob in blob_ids(content, like=blob):
            return indexed is not None and indexed.sha256 == hashlib.sha256(content).hexdigest()
    return False


def _is_as_staged(file: Path, blob: str | None) -> bool:
    return blob is not None and blob in blob_ids(read_start(file), like=blob)


def _embedded(records: list[Record], model: EmbeddingModel | None) -> Segment:
    segment = Segment.of([make_entry(record) for record in records])
    if model:
        texts = segment.texts_of(segment.unembedded(model.identity))
        vectors = np.array([model.embed(text) for text in texts.values()])
        segment.fill(model.identity, np.array(list(texts), np.int64), vectors)
    return segment
