"""OpenSpec: specs/ is the present truth, changes/ is proposed, changes/archive/ is done."""

from msgspec.structs import replace

from hookd.records import Document, Kind, Record, Status
from hookd.sources.describe import describe, humanised
from hookd.sources.fields import parse_leniently
from hookd.sources.page import Page, parse_page
from hookd.sources.spec_folders import kind_of

_FAMILY = "openspec"


def read(page: Page) -> Document | None:
    if "openspec" not in page.folders:
        return None
    depth = len(page.folders) - page.folders[::-1].index("openspec")
    match page.folders[depth:]:
        case [] if page.path.endswith("config.yaml"):
            return _project_context(page)
        case ["specs", *capability] if capability:
            title = _title(" ".join(capability), page.stem)
            return Document((_located(page, title, Status.ACCEPTED, len(page.folders)),))
        case ["changes", "archive", change, *inner]:
            return Document((_change(page, change, inner, Status.ARCHIVED, depth + 3),))
        case ["changes", change, *inner] if change != "archive":
            return Document((_change(page, change, inner, Status.PROPOSED, depth + 2),))
        case [] | ["specs" | "changes", *_]:
            return Document((describe(page, _FAMILY),))
    return None


def _change(page: Page, change: str, inner: list[str], status: Status, depth: int) -> Record:
    is_delta = len(inner) > 1 and inner[0] == "specs"
    part = f"changes to {' '.join(inner[1:])}" if is_delta else page.stem
    return _located(page, _title(change, part), status, depth)


def _located(page: Page, title: str, status: Status, depth: int) -> Record:
    """Its place is its status, unless it says that it was given up."""
    record = describe(page, _FAMILY, kind_of(page))
    is_dead = record.status in (Status.SUPERSEDED, Status.REJECTED, Status.DEPRECATED)
    folder = "/".join(page.folders[:depth])
    return replace(
        record, title=title, status=record.status if is_dead else status, spec_folder=folder, clashes=()
    )


def _title(folder: str, part: str) -> str:
    return f"{humanised(folder)}: {humanised(part).lower()}"


def _project_context(page: Page) -> Document:
    context = parse_leniently("\n".join(page.lines)).first("context")
    if not context:
        return Document(skipped="holds no project context")
    line = next((n for n, text in enumerate(page.lines, 1) if text.startswith("context")), 1)
    below = line if page.lines[line - 1].rstrip("+- ").endswith(("|", ">")) else line - 1
    record = describe(parse_page(page.path, "\n" * below + context), _FAMILY, Kind.DOC)
    return Document((replace(record, title="Project context"),))
