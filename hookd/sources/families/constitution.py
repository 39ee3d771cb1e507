"""A project's constitution, and Spec Kit Memory's constitutional/ folder."""

from hookd.records import Document, Kind
from hookd.sources import rules
from hookd.sources.describe import describe
from hookd.sources.page import Page

_USUAL_FOLDERS = ("", "memory", "specs", "docs")


def read(page: Page) -> Document | None:
    name = page.stem.lower()
    home = rules.home_of(page.path, ".specify/memory/")
    if name == "constitution" and (home is not None or "/".join(page.folders) in _USUAL_FOLDERS):
        return Document((rules.always(describe(page, "spec-kit", Kind.RULE), home or ""),))
    if page.folders[-1:] == ["constitutional"] and name != "readme":
        record = describe(page, "spec-kit-memory", Kind.RULE)
        return Document((record if "importance tier" in page.front else rules.always(record, ""),))
    return None
