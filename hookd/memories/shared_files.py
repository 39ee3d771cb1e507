"""Memories that a team shares through git, as files in a project's .hookd/memories folder.

A shared memory is indexed as a document and is not in the store. `hookd.sources` imports this module to read
one, so it must not import the index or the store.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.memories import file_format
from hookd.memories.instructions import is_standing_instruction
from hookd.memories.model import Memory, MemoryType
from hookd.memories.record import first_sentence, split_into_passages, title_of
from hookd.memories.sanitize import sanitize_labels
from hookd.records import Document, Kind, Passage, Status
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.sources.markup.page import Page, plain_title
from hookd.sources.parse.describe import describe
from hookd.text.clean import comment_spans
from hookd.text.terms import words

_FAMILY = "shared-memory"
_FILE_NAME_WORDS, _FILE_NAME_CHARACTERS = 6, 40
_ESCAPED_COMMENT = "&lt;!--"


def read_shared_memory(page: Page) -> Document | None:
    """Read a memory file as a document. Return None if the page is not a memory file.

    The fields come from the reader of stored memories. The text comes from the page, which knows its lines.
    """
    if "hookd_schema" not in page.front:
        return None
    if not page.path.startswith(SHARED_MEMORIES):
        return Document(skipped="an export of captured memories")  # It would repeat what the store holds.
    if page.front.first("hookd_schema") != str(file_format.SCHEMA):
        reason = "written by a newer hookd; upgrade to read it"
        return Document(skipped=reason, warning=reason)
    memory = _parse(page) or _guess_fields(page)
    if memory.forgotten:
        return Document(skipped="a forgotten memory")
    record = describe(page, _FAMILY, Kind(memory.type))
    passages = tuple(
        replace(passage, text=passage.text.replace(_ESCAPED_COMMENT, "<!--")) for passage in _whole_text(page)
    )
    text = "\n".join(passage.text for passage in passages)
    memory = replace(memory, text=text, applies_to=memory.applies_to or record.governs)
    record = replace(
        record,
        title=page.title or first_sentence(passages[0].text if passages else ""),
        passages=passages,
        label=memory.source,
        namespace=memory.namespace,
        tags=memory.tags,
        tier=memory.tier,
        date=memory.date or record.date,
        status=Status.ACCEPTED if memory.type == "decision" else None,
        status_note="",
        supersedes=memory.supersedes,
        superseded_by=(),
        governs=memory.applies_to,
        is_instruction=is_standing_instruction(memory),
    )
    return Document((record,))


def with_comments_escaped(memory: Memory) -> Memory:
    """Make HTML comments show on the rendered page. Hidden ones are dropped, as from any file in a clone."""
    text = memory.text
    while spans := comment_spans(text):
        for start, end in reversed(spans):
            text = text[:start] + text[start:end].replace("<!--", _ESCAPED_COMMENT) + text[end:]
    return replace(memory, text=text)


def prepare_folder(root: Path) -> Path:
    """Return a project's folder of shared memories, and create it if it is missing."""
    folder = root
    for name in Path(SHARED_MEMORIES).parts:
        folder /= name
        if folder.is_symlink() or folder.is_file():  # A clone could point a link anywhere.
            raise HookdError(f"{folder} is a link or a file, so nothing was written; make it a plain folder")
        with suppress(FileExistsError):
            folder.mkdir()
            os.chmod(folder, root.stat().st_mode & 0o2777)  # The daemon's umask would make it private.
    return folder


def memories_in(folder: Path) -> dict[Memory, Path]:
    """Return the live memories directly in a folder, each with its file. Invalid files are left out."""
    found = ((file_format.read_if_valid(path), path) for path in sorted(folder.glob("*.md")))
    return {memory: path for memory, path in found if memory and not memory.forgotten}


def file_name(memory: Memory) -> str:
    """Return a name such as "prices-are-integer-cents-26c07ddae87e2b45.md"."""
    subject = "-".join(words(title_of(memory))[:_FILE_NAME_WORDS])[:_FILE_NAME_CHARACTERS]
    return f"{subject}-{memory.id}.md".replace("--", "-").lstrip("-")


def _parse(page: Page) -> Memory | None:
    """Read the fields as `hookd import` does. Return None if it would refuse them."""
    with suppress(HookdError):
        if found := file_format.parse("\n".join(page.lines)):
            return sanitize_labels(found.memory)
    return None


def _guess_fields(page: Page) -> Memory:
    """A file written by hand may lack an id or be invalid YAML. Read its fields as any document's are."""
    stated = page.front.first("type").lower()
    memory_type: MemoryType = next((name for name in get_args(MemoryType) if name == stated), "fact")
    record = describe(page, _FAMILY, Kind(memory_type))
    return Memory(
        id=plain_title(page.front.first("id")) or page.stem,
        text="",
        type=memory_type,
        namespace=record.namespace,
        tier=record.tier,
        tags=record.tags,
        supersedes=page.front.items("supersedes"),
        ranked=page.front.first("ranked").lower() == "true",
        forgotten=page.front.first("forgotten").lower() == "true",
    )


def _whole_text(page: Page) -> list[Passage]:
    """Keep a memory word for word, even if it looks like metadata, as "Owner: Ops" or front matter does."""
    fences = [number for number, line in enumerate(page.lines[: page.body_start]) if line.rstrip() == "---"]
    start = fences[1] + 1 if len(fences) > 1 else page.body_start
    return split_into_passages("\n".join(page.lines[start:]), first_line=start + 1)
