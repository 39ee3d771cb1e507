"""Reads a note that is named after a decision but is only about it, such as docs/qa/adr-001-review.md.

It is a plain document. If it took the decision's label, "ADR-1" would mean two records.
"""

import re

from hookd.records import Document, Role
from hookd.sources.discovery import conventions
from hookd.sources.parse.describe import describe
from hookd.sources.parse.links import REFERENCE, leading_label
from hookd.sources.parse.page import Page
from hookd.sources.parse.roles import role_of

_NOTE_WORD_LIST = """
analysis assessment audit checklist comments critique discussion evaluation evidence feedback findings minutes
notes plan progress questions report results retro retrospective review reviews summary tasks validation
verification walkthrough
"""
_NOTE_WORDS = frozenset(_NOTE_WORD_LIST.split())
# These only say what kind of note it is, as in "QA review" and "implementation plan".
_QUALIFIERS = frozenset(
    {"and", "compliance", "design", "final", "implementation", "meeting", "peer", "qa", "rollout", "test"}
)
_NOTE_FOLDERS = _NOTE_WORDS | {"audits", "meetings", "plans", "qa", "reports"}
_WORD = re.compile(r"[^\W\d_]+")


def read_note_on_decision(page: Page) -> Document | None:
    return Document((describe(page, "docs"),)) if _is_about_a_decision(page) else None


def _is_about_a_decision(page: Page) -> bool:
    """The more a page looks like a decision, by its sections and its folder, the more evidence it takes."""
    (in_name, slug), (in_title, title) = leading_label(page.stem), leading_label(page.title)
    if not (in_name or in_title):
        return False
    if not in_title and _introduces_a_note(page.title, in_name):
        return True
    roles = {role_of([section.heading]) for section in page.sections if section is not page.title_section}
    folder = "".join(page.folders[-1:]).lower()
    is_among_decisions = conventions.holds_decisions(folder) or conventions.is_rfc_folder(folder)
    if Role.DECISION in roles and (is_among_decisions or Role.CONTEXT in roles):
        return False
    if is_among_decisions:  # "ADR-9: Comments" may be about a product's comments.
        return _only_names_a_note(slug) and _words(slug)[-1] in ("review", "notes") and ":" not in page.title
    if _only_names_a_note(slug if in_name else title):
        return True
    has_note_word = not _NOTE_WORDS.isdisjoint(_words(f"{slug} {title}"))
    return Role.DECISION not in roles and folder in _NOTE_FOLDERS and has_note_word


def _introduces_a_note(title: str, label: str) -> bool:
    """Tell whether a title is like "Review of ADR-1" or "QA notes: ADR-1"."""
    cited = next((found for found in REFERENCE.finditer(title) if leading_label(found[0])[0] == label), None)
    if not cited or title[: cited.start()].endswith(("(", "[")):  # "Code review (ADR-1)" is the ADR's own.
        return False
    return not _NOTE_WORDS.isdisjoint(_words(title[: cited.start()])[-2:])


def _only_names_a_note(text: str) -> bool:
    words = set(_words(text)) - _QUALIFIERS
    return bool(words) and words <= _NOTE_WORDS


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
