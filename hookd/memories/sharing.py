"""A memory as a file in the project, for git to carry. It is indexed as a document, and not also stored."""

import os
from pathlib import Path

from hookd.errors import HookdError
from hookd.memories import writing
from hookd.memories.duplicates import exact_repeat
from hookd.memories.export import memories_in, write_memory
from hookd.memories.model import Memory
from hookd.memories.scope import title_of
from hookd.memories.service import MemoryService
from hookd.protocol.memories import Remember, Remembered
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.text.terms import words

_NAME_WORDS, _NAME_CHARACTERS = 6, 40


def share(bank: MemoryService, root: Path, request: Remember) -> Remembered:
    if request.scope != "project":
        raise HookdError(f"a shared memory is a file in the project; leave out the {request.scope} scope")
    memory, notes = writing.draft(root, request)
    with bank.project(root).lock:
        folder = _shared_folder(root)
        files = {each: path for path, each in memories_in(folder).items()}
        if earlier := exact_repeat(memory.text, files):
            memory = writing.merged(earlier, memory, request)
        path = files[earlier] if earlier else folder / _file_name(memory)
        if memory != earlier:
            write_memory(path, memory)
    return Remembered(
        id=memory.id,
        source=str(path.relative_to(root)),
        scope="project",
        outcome="merged" if earlier else "shared",
        memory=memory,
        similar=writing.similar_to(bank, root, memory),
        notes=notes,
    )


def _shared_folder(root: Path) -> Path:
    folder = root
    for name in Path(SHARED_MEMORIES).parts:
        folder /= name
        if folder.is_symlink() or folder.is_file():  # a clone could point it anywhere
            raise HookdError(f"{folder} is a link or a file, so nothing was written; make it a plain folder")
        if not folder.exists():
            folder.mkdir()
            os.chmod(folder, root.stat().st_mode & 0o2777)  # the daemon's umask is for its own files
    return folder


def _file_name(memory: Memory) -> str:
    subject = "-".join(words(title_of(memory))[:_NAME_WORDS])[:_NAME_CHARACTERS]
    return f"{subject}-{memory.id}.md".replace("--", "-").lstrip("-")
