"""Requests for comments, whose status is often the folder they are in."""

from hookd.records import Document, Kind
from hookd.sources import places
from hookd.sources.describe import describe
from hookd.sources.families.adr import is_front_page, is_numbered, numbered
from hookd.sources.page import Page
from hookd.sources.references import leading_label

# A repository of nothing but RFCs keeps them in these, at its root.
_STAGES = ("text", "accepted", "implemented", "withdrawn", "rejected", "proposed", "active-rfcs")


def read(page: Page) -> Document | None:
    if not _is_rfc(page):
        return None
    return Document((numbered(describe(page, "rfc", Kind.DECISION), page, "RFC"),))


def _is_rfc(page: Page) -> bool:
    if any(map(places.is_decision_folder, page.folders)) or (is_front_page(page) and not is_numbered(page)):
        return False
    if any(map(places.is_rfc_folder, page.folders)) or leading_label(page.stem)[0].startswith("RFC"):
        return True
    is_staged = len(page.folders) == 1 and page.folders[0].lower() in _STAGES and is_numbered(page)
    return is_staged and not any(s.heading.lower().startswith("decision") for s in page.sections)
