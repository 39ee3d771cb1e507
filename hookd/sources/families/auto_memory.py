"""The topic files of Claude Code's auto memory, which the index presents under one folder name."""

from msgspec.structs import replace

from hookd.records import Document, Kind
from hookd.sources.describe import describe, humanised
from hookd.sources.instructions import LOADED
from hookd.sources.page import Page

AUTO_MEMORY = "auto-memory"

_NAMESPACES = {"feedback": "learnings", "user": "context", "project": "context", "reference": "context"}


def read(page: Page) -> Document | None:
    if not page.path.startswith(f"{AUTO_MEMORY}/"):
        return None
    if page.path == f"{AUTO_MEMORY}/MEMORY.md":
        return Document(skipped=LOADED)
    record = describe(page, AUTO_MEMORY, Kind.NOTE)
    topic_type = page.front.first("type").lower()
    record = replace(
        record,
        title=humanised(page.front.first("name")) or record.title,
        namespace=_NAMESPACES.get(topic_type, record.namespace),
        tags=(*record.tags, topic_type) if topic_type in _NAMESPACES else record.tags,
    )
    return Document((record,))
