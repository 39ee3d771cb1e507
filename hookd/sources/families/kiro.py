"""Kiro's steering files and specs."""

from msgspec.structs import replace

from hookd.records import Document, Kind, Record
from hookd.sources import rules
from hookd.sources.describe import describe
from hookd.sources.page import Page
from hookd.sources.spec_folders import describe_spec_file


def read(page: Page) -> Document | None:
    if (home := rules.home_of(page.path, ".kiro/steering/")) is not None:
        return Document((_steering(page, home),))
    if rules.home_of(page.path, ".kiro/specs/") is not None:
        return Document((describe_spec_file(page, "kiro"),))
    return None


def _steering(page: Page, home: str) -> Record:
    record = describe(page, "kiro", Kind.RULE)
    match page.front.first("inclusion").lower():
        case "" | "always":
            return rules.always(record, home)
        case "filematch":
            return rules.for_files(record, home, page.front.items("fileMatchPattern"))
        case "manual":
            return replace(record, only_when_named=True)
        case _:
            return record
