"""Reads a page according to its family: the convention or tool that it was written for.

Each family has a reader that returns None for a page that is not its own. A page that no reader claims is a
plain document.
"""

from collections.abc import Callable

from hookd.records import Document
from hookd.sources.families.adr import read_adr, read_rfc
from hookd.sources.families.commentary import read_note_on_decision
from hookd.sources.families.decision_log import read_decision_log
from hookd.sources.families.memory import read_shared_memory
from hookd.sources.families.notes import read_auto_memory, read_session_note
from hookd.sources.families.rules import (
    read_constitution,
    read_copilot,
    read_cursor,
    read_kiro,
    read_windsurf,
)
from hookd.sources.families.specs import read_openspec, read_spec_kit
from hookd.sources.parse.boilerplate import why_not_indexed
from hookd.sources.parse.describe import describe
from hookd.sources.parse.page import Page


def _skip_boilerplate(page: Page) -> Document | None:
    reason = why_not_indexed(page)
    return Document(skipped=reason) if reason else None


# The readers are tried in this order, and the first to return a document wins.
_READERS: tuple[Callable[[Page], Document | None], ...] = (
    read_shared_memory,
    read_auto_memory,
    read_session_note,
    _skip_boilerplate,  # Tools write the three families above, so those are never templates or indexes.
    read_cursor,
    read_copilot,
    read_windsurf,
    read_kiro,
    read_constitution,
    read_openspec,
    read_decision_log,
    read_note_on_decision,
    read_rfc,
    read_adr,
    read_spec_kit,
)


def read_by_family(page: Page) -> Document:
    return next(filter(None, (read(page) for read in _READERS)), None) or Document((describe(page, "docs"),))
