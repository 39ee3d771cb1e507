"""The kinds of document that hookd knows. Each module's `read` gives None for a page that is not its own."""

from collections.abc import Callable

from hookd.memories.shared_files import read_shared_memory
from hookd.records import Document
from hookd.sources.families import adr
from hookd.sources.families.adr import read_decision_log, read_rfc
from hookd.sources.families.notes import read_auto_memory, read_session_note
from hookd.sources.families.rules import read_constitution, read_cursor, read_kiro
from hookd.sources.families.specs import read_openspec, read_spec_kit
from hookd.sources.markup.page import Page
from hookd.sources.parse.boilerplate import why_unfit
from hookd.sources.parse.describe import describe


def _unfit(page: Page) -> Document | None:
    reason = why_unfit(page)
    return Document(skipped=reason) if reason else None


# The first to answer wins.
_READERS: tuple[Callable[[Page], Document | None], ...] = (
    read_shared_memory,
    read_auto_memory,
    read_session_note,
    _unfit,  # what tools write, above, is never a template or an index
    read_cursor,
    read_kiro,
    read_constitution,
    read_openspec,
    read_decision_log,
    read_rfc,
    adr.read_adr,
    read_spec_kit,
)


def read_by_family(page: Page) -> Document:
    return next(filter(None, (read(page) for read in _READERS)), None) or Document((describe(page, "docs"),))
