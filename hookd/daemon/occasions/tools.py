"""PostToolUse and PostToolUseFailure: the records that govern a file, or name an error."""

import os
import posixpath
from pathlib import Path

from hookd.claude.events import FILE_TOOLS
from hookd.daemon.occasions.moment import Moment
from hookd.recall.block import Memory
from hookd.recall.claims import claims_on
from hookd.recall.conversation import Conversation
from hookd.recall.failures import naming_the_error
from hookd.recall.governance import governing
from hookd.recall.library import Library
from hookd.recall.precedence import Shortlist
from hookd.recall.quoting import SEEN, quote
from hookd.text.terms import terms

_LONGEST_PATH = 4096


def for_file(moment: Moment) -> list[Memory]:
    if not moment.project.settings.surface.files or moment.event.tool_name not in FILE_TOOLS:
        return []
    named = moment.argument("file_path") or moment.argument("notebook_path")
    path = named and inside(moment.project.root, os.path.join(moment.event.cwd, named))
    if not path:
        return []
    listed = governing(moment.library, claims_on(moment.library.corpus, path), path)
    return quote_for_file(moment.library, listed, path, moment.conversation)


def for_failure(moment: Moment) -> list[Memory]:
    event = moment.event
    if not moment.project.settings.surface.failures or event.tool_name != "Bash" or event.is_interrupt:
        return []
    choices, wanted = naming_the_error(moment.library, event.error, moment.argument("command"))
    return quote(moment.library, choices, wanted, moment.conversation, {})


def quote_for_file(
    library: Library, listed: Shortlist, path: str, conversation: Conversation
) -> list[Memory]:
    """A record comes once, however many of its files are opened and whichever passages name them."""
    unseen = []
    for choice in listed.choices:
        if conversation.quoted(choice.record, library.status(choice.record)):
            listed.held[choice.record.id] = SEEN
        else:
            unseen.append(choice)
    stem = posixpath.basename(path).rpartition(".")[0]
    wanted = set(terms(f"{stem} {''.join(filter(str.isalnum, stem))}"))  # its name, and its class's
    return quote(library, unseen, wanted, conversation, listed.held)


def inside(root: Path, file: str) -> str:
    """Its path relative to the project; empty if it lies outside."""
    if len(file) > _LONGEST_PATH or "\0" in file:
        return ""
    prefix = f"{root}/"
    path = os.path.normpath(os.path.join(prefix, file))
    if not path.startswith(prefix):
        path = os.path.realpath(path)  # the project may have been reached through a symlink
    return path.removeprefix(prefix) if path.startswith(prefix) else ""
