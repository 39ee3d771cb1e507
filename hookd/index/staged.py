"""Narrows a project's records to those that git has, for a result that others will read.

Git's index holds each file as it is staged, or else as it is committed.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from hookd.errors import HookdError
from hookd.files import inside
from hookd.git import GitError, ask_git
from hookd.index.corpus import Corpus
from hookd.index.reading import read_stamped
from hookd.index.reconcile import Reconciler
from hookd.index.segment import Segment, make_entry
from hookd.models.embedding import EmbeddingModel
from hookd.records import Record
from hookd.settings import StatusWords

_SHA_1_DIGITS = 40


def as_staged(
    corpus: Corpus, documents: Reconciler, words: StatusWords, model: EmbeddingModel | None
) -> Corpus:
    """Keep only the project's own documents that git has. One that has been edited is read from git."""
    root = documents.location.root
    by_source: dict[str, list[Record]] = {}
    for record in corpus.records:
        if not record.origin and not record.is_captured:
            by_source.setdefault(record.source, []).append(record)
    blobs = _staged_blobs(root)
    staged: list[Record] = []
    for source, records in by_source.items():
        # For a symlink, git has only the target's name, so it is the target that must be staged.
        if not (blob := blobs.get(inside(root, root / source) or "")):
            continue
        if _was_indexed_as(blob, documents, source):
            staged += records
        else:
            content = os.fsencode(_git(root, "cat-file", "blob", blob))
            staged += documents.location.read(source, content, words).records

    by_id = {record.id: record for record in staged}
    left_out = {record.id for record in corpus.records if by_id.get(record.id) != record}
    segments = [segment.without(left_out) for segment in corpus.segments]
    if others := [record for record in staged if record.id in left_out or record.id not in corpus.numbers]:
        segments.append(_embedded(others, model))
    return Corpus([segment for segment in segments if segment.size])


def _staged_blobs(root: Path) -> dict[str, str]:
    """Return git's id for the content of each file. A file with a merge conflict has none."""
    blobs = {}
    for line in filter(None, _git(root, "ls-files", "--stage", "-z").split("\0")):
        details, _, path = line.partition("\t")
        _, blob, stage = details.split()
        if stage == "0":
            blobs[path] = blob
    return blobs


def _was_indexed_as(blob: str, documents: Reconciler, source: str) -> bool:
    """Compare the content itself. Git may have been told to overlook a file's edits."""
    indexed = documents.files.get(source)
    with suppress(OSError):
        content, _ = read_stamped(documents.location.root / source)
        algorithm = "sha1" if len(blob) == _SHA_1_DIGITS else "sha256"
        if hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest() == blob:
            return indexed is not None and indexed.sha256 == hashlib.sha256(content).hexdigest()
    return False


def _embedded(records: list[Record], model: EmbeddingModel | None) -> Segment:
    segment = Segment.of([make_entry(record) for record in records])
    if model:
        texts = segment.texts_of(segment.unembedded(model.identity))
        vectors = np.array([model.embed(text) for text in texts.values()])
        segment.fill(model.identity, np.array(list(texts), np.int64), vectors)
    return segment


def _git(root: Path, *arguments: str) -> str:
    try:
        return ask_git(root, *arguments)
    except GitError:
        raise HookdError("git could not say which records are committed; try git status") from None
