"""Conversations that people really had, with their labels.

The files are not part of the project, since the prompts are their authors' words. CONTRIBUTING.md gives
their format.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from bench.quality.corpora import Labelled, read_entries
from hookd.protocol.recall import LabelledPrompt
from hookd.recall.conversation import Conversation
from hookd.settings import Settings


class Exchange(LabelledPrompt, kw_only=True):
    """A labelled prompt, with what Claude said and did before it."""

    conversation: str = ""
    last_reply: str = ""
    touched: tuple[str, ...] = ()


class _Header(msgspec.Struct):
    name: str


def typed_corpora(labels: Sequence[Path], folders: Sequence[Path], settings: Settings) -> Iterator[Labelled]:
    """Yield a corpus for each file of labels. Its documents must be at NAME/project in one of the folders."""
    for file in sorted(file for folder in labels for file in folder.glob("*.jsonl")):
        header, _, lines = file.read_bytes().partition(b"\n")
        name = msgspec.json.decode(header, type=_Header).name
        if (entries := read_entries(name, folders, settings)) is None:
            raise SystemExit(f"{file} has no documents; put them in {folders[0] / name / 'project'}")
        yield Labelled(name, entries, list(_with_history(msgspec.json.Decoder(Exchange).decode_lines(lines))))


def _with_history(exchanges: list[Exchange]) -> Iterator[LabelledPrompt]:
    for _, run in itertools.groupby(exchanges, lambda each: each.conversation):
        conversation = Conversation()
        for exchange in run:
            yield msgspec.structs.replace(exchange, history=list(conversation.history))
            conversation.add_prompt(exchange.prompt)
