"""Labelled corpora, read and embedded as the product does it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from hookd.access.policy import Access
from hookd.agents import agent_named
from hookd.index.segment import Segment, make_entry, row_texts, vector_key
from hookd.memories.scope import to_record
from hookd.memory_format.model import Memory
from hookd.models.embedding import EmbeddingModel, Floats
from hookd.protocol.recall import LabelledPrompt
from hookd.records import Record
from hookd.settings import Settings
from hookd.sources.discovery.walk import discover
from hookd.sources.reader import read_document
from hookd.store.index_rows import Entry
from hookd.text.terms import words

PROMPTS = Path(__file__).with_name("prompts")
WRITTEN = Path(__file__).with_name("written")


@dataclass(frozen=True)
class Labelled:
    name: str
    entries: list[Entry]
    prompts: list[LabelledPrompt]


class _Written(msgspec.Struct):
    """A record and the prompts that it answers. If it has no text, nothing answers these prompts."""

    prompts: list[str]
    title: str = ""
    text: str = ""


class Embeddings:
    """Embeds texts and caches the vectors in a file, because the first run takes minutes."""

    def __init__(self, model: EmbeddingModel, file: Path) -> None:
        self.identity = model.identity
        self._model, self._file = model, file
        self._row = np.dtype([("key", "<i8"), ("vector", "<f4", model.dimensions)])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        with file.open("r+b") as stream:  # an interrupted run may have left part of a row
            stream.truncate(file.stat().st_size // self._row.itemsize * self._row.itemsize)
        rows = np.fromfile(file, self._row)
        self._known: dict[int, Floats] = dict(zip(rows["key"].tolist(), rows["vector"], strict=True))

    def of(self, text: str) -> Floats:
        if (key := vector_key(text)) not in self._known:
            self._known[key] = self._model.embed(text)
            with self._file.open("ab") as stream:
                stream.write(np.array([(key, self._known[key])], self._row).tobytes())
        return self._known[key]

    def segment(self, entries: Sequence[Entry]) -> Segment:
        segment = Segment.of(entries)
        matrix = np.array([self.of(text) for entry in entries for text in row_texts(entry.record)])
        segment.fill(self.identity, segment.keys, matrix)
        return segment


def real_corpora(folders: Sequence[Path], settings: Settings) -> Iterator[Labelled]:
    """Yield the labelled corpora whose documents are at NAME/project in one of the folders."""
    for file in sorted(PROMPTS.glob("*.jsonl")):
        if (entries := read_entries(file.stem, folders, settings)) is not None:
            prompts = msgspec.json.Decoder(LabelledPrompt).decode_lines(file.read_bytes())
            yield Labelled(file.stem, entries, prompts)


def read_entries(name: str, folders: Sequence[Path], settings: Settings) -> list[Entry] | None:
    """Read the documents at NAME/project in the first folder that has them."""
    if (root := next(filter(Path.is_dir, (folder / name / "project" for folder in folders)), None)) is None:
        return None
    paths = sorted(discover(Access.of(root, settings=settings.index)).files_shown_to(agent_named().name))
    documents = [read_document(path, (root / path).read_bytes()) for path in paths]
    return [make_entry(record) for document in documents for record in document.records]


def written_corpora() -> Iterator[Labelled]:
    """Yield corpora of one-line memories and three-line decisions, which no public corpus has."""
    for file in sorted(WRITTEN.glob("*.jsonl")):
        corpus = Labelled(file.stem, [], [])
        for number, line in enumerate(msgspec.json.Decoder(_Written).decode_lines(file.read_bytes()), 1):
            records = [_record(number, line)] if line.text else []
            corpus.entries.extend(map(make_entry, records))
            relevant = [record.source for record in records]
            corpus.prompts.extend(LabelledPrompt(prompt=prompt, relevant=relevant) for prompt in line.prompts)
        yield corpus


def unrelated_prompts() -> list[LabelledPrompt]:
    lines = (WRITTEN / "unrelated.txt").read_text("utf-8").splitlines()
    return [LabelledPrompt(prompt=line, relevant=[]) for line in lines]


def _record(number: int, line: _Written) -> Record:
    if not line.title:
        return to_record(Memory(id=str(number), text=line.text))
    text = f"# {number}. {line.title}\n\n## Status\n\nAccepted\n\n## Decision\n\n{line.text}\n"
    return read_document(f"docs/adr/{number:04}-{'-'.join(words(line.title))}.md", text.encode()).records[0]
