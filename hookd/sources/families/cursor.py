"""Cursor's rules: .cursor/rules/**/*.mdc, and the older .cursorrules."""

from msgspec.structs import replace

from hookd.records import Document, Kind
from hookd.sources import rules
from hookd.sources.describe import describe
from hookd.sources.page import Page


def read(page: Page) -> Document | None:
    if (home := rules.home_of(page.path, ".cursorrules")) is not None:
        record = replace(describe(page, "cursor", Kind.RULE), title=page.title or "Cursor rules")
        return Document((rules.always(record, home),))
    if (home := rules.home_of(page.path, ".cursor/rules/")) is None:
        return None
    record = describe(page, "cursor", Kind.RULE)
    if page.front.first("alwaysApply").lower() == "true":
        record = rules.always(record, home)
    elif record.governs:
        record = rules.for_files(record, home, record.governs)
    elif not page.front.first("description"):
        record = replace(record, only_when_named=True)
    return Document((record,))
