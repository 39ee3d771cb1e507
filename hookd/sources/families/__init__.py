"""The kinds of document that hookd knows. Each module's `read` gives None for a page that is not its own."""

from collections.abc import Callable

from hookd.records import Document
from hookd.sources.describe import describe
from hookd.sources.families import (
    adr,
    auto_memory,
    captured,
    constitution,
    cursor,
    decision_log,
    kiro,
    openspec,
    rfc,
    session_notes,
    spec_kit,
)
from hookd.sources.page import Page
from hookd.sources.unfit import why_unfit


def _unfit(page: Page) -> Document | None:
    reason = why_unfit(page)
    return Document(skipped=reason) if reason else None


# The first to answer wins.
_READERS: tuple[Callable[[Page], Document | None], ...] = (
    captured.read,
    auto_memory.read,
    session_notes.read,
    _unfit,  # what tools write, above, is never a template or an index
    cursor.read,
    kiro.read,
    constitution.read,
    openspec.read,
    decision_log.read,
    rfc.read,
    adr.read,
    spec_kit.read,
)


def read_by_family(page: Page) -> Document:
    return next(filter(None, (read(page) for read in _READERS)), None) or Document((describe(page, "docs"),))
