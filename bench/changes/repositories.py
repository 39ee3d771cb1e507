"""Repositories with labelled edits, read from their clones as the product would read a checkout."""

import io
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from bench.quality.corpora import Embeddings
from hookd.checks.change import added_lines
from hookd.checks.guesses import scan
from hookd.checks.guesses.additions import Additions, additions_of, additions_of_command
from hookd.checks.guesses.code_files import is_checked
from hookd.checks.guesses.scan import NameCounts
from hookd.events import Change
from hookd.index.corpus import Corpus
from hookd.index.segment import make_entry
from hookd.recall.catalog import Catalog
from hookd.settings import load_configuration
from hookd.sources.reader import read_document

LABELS = Path(__file__).with_name("labels")
_FEW_RECORDS = 4

# A line that was written for the label, or a blob with a range of its lines.
Piece = str | tuple[str, int, int]


class _Header(msgspec.Struct):
    name: str
    repo: str
    commit: str
    paths: tuple[str, ...]  # Where the decisions are.


class Label(msgspec.Struct):
    id: str
    kind: Literal["breaks", "bears", "routine"]
    tool: Literal["Bash", "Edit", "Write"]
    relevant: list[str]
    also_ok: list[str]
    command: str = ""
    path: str = ""
    old: list[Piece] = []
    new: list[Piece] = []


class Clone:
    def __init__(self, folder: Path, name: str, commit: str) -> None:
        """Find the clone under `folder`, bare or not, that has the commit."""
        self.commit = commit
        for self._path in (*folder.glob("*"), *folder.glob("*/*")):
            asked = ["git", "-C", str(self._path), "cat-file", "-e", commit]
            is_named = name.partition("/")[2].lower() in str(self._path).lower()
            if is_named and subprocess.run(asked, capture_output=True).returncode == 0:
                return
        raise SystemExit(f"{folder} has no clone of {name} with commit {commit}; clone it there")

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        return subprocess.run(["git", *arguments], cwd=self._path, input=given, capture_output=True).stdout

    def paths(self) -> list[str]:
        return self.git("ls-tree", "-rz", "--name-only", self.commit).decode().split("\0")[:-1]

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        asked = "".join(f"{self.commit}:{path}\n" for path in paths)
        stream = io.BytesIO(self.git("cat-file", "--batch", given=asked.encode()))
        for path in paths:
            if (size := stream.readline().split()[-1]).isdigit():
                yield path, stream.read(int(size) + 1)[:-1]

    def text(self, pieces: Sequence[Piece]) -> str:
        return "\n".join(piece if isinstance(piece, str) else self._lines(*piece) for piece in pieces)

    def _lines(self, blob: str, first: int, end: int) -> str:
        text = self.git("cat-file", "blob", blob).decode(errors="replace").replace("\r\n", "\n")
        return "\n".join(text.split("\n")[first:end])


@dataclass(frozen=True)
class Repository:
    name: str
    clone: Clone
    catalog: Catalog
    small_catalogs: list[Catalog]  # The same records, as several projects that each have only a few.
    counts: NameCounts
    events: list[tuple[Label, Additions | None]]  # An event that hookd does not check has no additions.


def load(labels: Path, clones: Path, embeddings: Embeddings, cache: Path) -> Repository:
    first, *rest = labels.read_bytes().splitlines()
    header = msgspec.json.decode(first, type=_Header)
    clone = Clone(clones, header.repo, header.commit)
    paths = clone.paths()
    documents = clone.read([path for path in paths if path.startswith(header.paths) and path.endswith(".md")])
    entries = [make_entry(record) for file in documents for record in read_document(*file).records]
    settings, parts = load_configuration().settings.recall, max(len(entries) // _FEW_RECORDS, 1)
    catalog, *small = (
        Catalog(Path("/"), Corpus([embeddings.segment(own)]), settings)
        for own in (entries, *(entries[start::parts] for start in range(parts)))
    )
    saved = cache / f"names-{header.commit}.npz"
    if not saved.exists():
        NameCounts.of(clone.read(scan.sample(paths))).save(saved)
    counts = NameCounts.load(saved)
    events = [msgspec.json.decode(line, type=Label) for line in rest]
    return Repository(
        header.name, clone, catalog, small, counts, [(e, _additions(e, clone, counts)) for e in events]
    )


def _additions(label: Label, clone: Clone, counts: NameCounts) -> Additions | None:
    if label.tool == "Bash":
        return next(iter(additions_of_command(label.command)), None)
    old, new = clone.text(label.old) if label.tool == "Edit" else None, clone.text(label.new)
    change = Change.between(label.path, old, new)
    return additions_of(change, counts) if added_lines(change) and is_checked(label.path, new) else None
