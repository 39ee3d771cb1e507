"""Whatever happens to the files, the index ends as a fresh build of them would."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from hookd import paths
from hookd.index.corpus import Corpus
from hookd.index.location import Location
from hookd.index.reconcile import Reconciler
from hookd.index.record_index import RecordIndex
from hookd.index.segment import make_entry
from hookd.sources.discovery.walk import affects_discovery, discover
from hookd.store.index_rows import Vectors
from hookd.text.terms import terms
from tests.support.documents import access_to
from tests.support.home import write_files

WORDS = ["ledger", "invoice", "queue", "retry", "tenant", "cache"]

folders = st.sampled_from(["docs", "docs/adr", "it's 100%", "specs/001-cart"])
files = st.builds("{}/{}".format, folders, st.sampled_from(["a.md", "b.md", "spec.md"]))
sections = st.lists(st.sampled_from(WORDS), min_size=3, max_size=40).map(
    lambda w: f"## {w[0]}\n\n{' '.join(w * 3)}.\n\n"
)
texts = st.lists(sections, max_size=4).map(lambda parts: "# Title\n\n" + "".join(parts))


def vectors_for(keys):
    return Vectors(keys, np.array([[key % 97, key % 89] for key in keys.tolist()], np.float32).reshape(-1, 2))


def embed(index):
    for segment in index.segments:
        index.fill("m", vectors_for(segment.keys[segment.unembedded("m")]))


def contents(index):
    """All that a query could see, free of the order in which records arrived."""
    embed(index)
    corpus = Corpus(index.segments)
    rows = [(record.id, row) for record in corpus.records for row in range(len(record.passages) + 1)]
    postings = corpus.postings(terms(" ".join(WORDS)))
    similar = corpus.similarities("m", np.array([1, 2], np.float32))
    return {
        "records": {record.id: record for record in corpus.records},
        "postings": sorted((term, rows[row], times) for term, row, times in zip(*postings, strict=True)),
        "rows": dict(zip(rows, zip(corpus.row_lengths, similar.rows, strict=True), strict=True)),
        "means": {
            record.id: round(float(c), 4) for record, c in zip(corpus.records, similar.records, strict=True)
        },
        "topics": {topic: {r.id for r in index.on_topic(topic)} for topic in index.topic_counts()},
        "in spec folder": {record.id for record in index.in_spec_folder("specs/001-cart")},
    }


def fresh_build(root):
    index, location = RecordIndex("documents"), Location(root)
    documents = [location.read(path, (root / path).read_bytes()) for path in discover(access_to(root)).files]
    index.update([make_entry(record) for document in documents for record in document.records])
    return index


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.restart()

    def hint(self, *paths):
        self.reconciler.reconcile(access_to(self.root), () if any(map(affects_discovery, paths)) else paths)

    @rule(path=files, text=texts)
    def save(self, path, text):
        write_files(self.root, {path: text})
        self.hint(path)

    @rule(path=files)
    def delete(self, path):
        (self.root / path).unlink(missing_ok=True)
        self.hint(path)

    @rule(old=files, new=files)
    def rename(self, old, new):
        if (self.root / old).exists():
            (self.root / new).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self.root / old, self.root / new)
            self.hint(old, new)

    @rule(old=folders, new=folders)
    def rename_folder(self, old, new):
        if (self.root / old).exists() and not (self.root / new).exists() and not new.startswith(old):
            shutil.move(self.root / old, self.root / new)
            self.hint(old, new)

    @rule(folder=folders)
    def delete_folder(self, folder):
        shutil.rmtree(self.root / folder, ignore_errors=True)
        self.hint(folder)

    @rule(pattern=st.sampled_from(["", "a.md", "it*/"]))
    def ignore(self, pattern):
        write_files(self.root, {".gitignore": pattern})
        self.hint(".gitignore")

    @rule(path=files, text=texts)
    def save_unnoticed(self, path, text):
        write_files(self.root, {path: text})
        self.hint()

    @rule()
    def compact(self):
        self.reconciler.compact(after_writes=1)

    @rule()
    def restart(self):
        """With no scan after it, so the table alone has to be right."""
        self.index = RecordIndex("documents")
        self.reconciler = Reconciler(Location(self.root), self.index)
        self.reconciler.load()

    @invariant()
    def matches_a_fresh_build(self):
        assert contents(self.index) == contents(fresh_build(self.root))

    def teardown(self):
        shutil.rmtree(paths.index_dir(self.root), ignore_errors=True)
        shutil.rmtree(self.root)


@pytest.mark.usefixtures("state")
def test_any_edits_renames_and_deletes_leave_the_index_of_a_fresh_build():
    run_state_machine_as_test(Edits, settings=settings(max_examples=25, stateful_step_count=25))
