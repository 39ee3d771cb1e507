"""The spec folders of GitHub spec-kit and Spec Kit Memory, and any others under specs/."""

from hookd.records import Document, Kind
from hookd.sources.describe import describe
from hookd.sources.page import Page
from hookd.sources.spec_folders import SPEC_ROOTS, describe_spec_file, spec_folder_of

_MEMORY_FILES = ("implementation-summary", "decision-record", "handover")
_MEMORY_FIELDS = ("importance tier", "trigger phrases", "contextType", "_memory")


def read(page: Page) -> Document | None:
    if spec_folder_of(page.path):
        return Document((describe_spec_file(page, family_of(page)),))
    if "".join(page.folders[-1:]).lower() in SPEC_ROOTS and page.stem.lower() != "readme":
        return Document((describe(page, "docs", Kind.SPEC),))
    return None


def family_of(page: Page) -> str:
    is_memory = (
        ".opencode" in page.folders
        or page.stem.lower() in _MEMORY_FILES
        or any(name in page.front for name in _MEMORY_FIELDS)
        or any("SPECKIT_" in comment for comment in page.comments)
        or bool(page.anchors)
    )
    return "spec-kit-memory" if is_memory else "spec-kit"
