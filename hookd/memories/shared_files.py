"""Memories that a team shares through git, as files in a project's .hookd/memories folder.

A shared memory is indexed as a document and is not in the store. `sources/families/memory.py` reads it.
"""

import os
from contextlib import suppress
from pathlib import Path

from hookd.errors import HookdError
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory
from hookd.sources.discovery.conventions import SHARED_MEMORIES
from hookd.sources.families.memory import title_of
from hookd.text.terms import words

_FILE_NAME_WORDS, _FILE_NAME_CHARACTERS = 6, 40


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
