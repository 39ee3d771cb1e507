"""Pages that hold no knowledge of their own: templates, indexes and boilerplate."""

import re

from hookd.records import Role
from hookd.sources.discovery import conventions
from hookd.sources.markup.page import Page
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import LINK, leading_label
from hookd.sources.parse.roles import role_of
from hookd.sources.parse.status import is_menu, stated_statuses

_BOILERPLATE_NAME = re.compile(
    r"(?:licen[cs]e|copying|notice|third[_-]party[_-](?:notices|licenses))(?:-mit|-apache)?"
    r"|code[_-]of[_-]conduct"
)
_TEMPLATE_NAME = re.compile(
    r"[0xn_.-]*(?:(?:m?adr|rfc|decision(?:[_-]record)?|spec|plan|tasks|checklist|pull_request|issue)"
    r"[_.-]template(?:[_.-](?:bare|minimal|short|long|full|v?\d+))*|template[_-](?:adr|rfc))"
    r"|(?:0{3,}|n{3,}|x{3,})[_-].*template"  # numbered to come first
)
_BARE_TEMPLATE_NAME = re.compile(r"(?:adr[_-]?)?[0xn_.-]*template|adr-template.*")
_PLACEHOLDER = re.compile(
    r"(?<![\w\]!$/=])(?:\[(?!US\d|REDACTED|(?i:evidence|source|e:))[A-Za-z][^\[\]]{3,300}\](?![(\[:])"
    r"|\{\{?[A-Za-z][^{}:\"]{3,300}[:}]|<[a-zA-Z]+(?:[ _-][a-zA-Z]+)+>)"
)
# Real records leave a status unchosen, and tag their tasks in brackets.
_NO_EVIDENCE = re.compile(r"\s*+[-*+] \[[ xX]\]|\W*+status\b", re.IGNORECASE)
_UNFILLED_TITLE = re.compile(
    r"(?:^|[\d:.–—-] ?)[\[{<][^\]}>]{0,60}(?:title|name|feature|project|decision)"
    r"|^\W?(?:\w+[ _-]?)?\W?(?:nnnn?|xxxx?)\b"
    r"|^(?:(?:adr)?\W{0,2}(?:number|\d+)\W{1,3})?(?:short |decision )?title\b(?: of .*| here)?$",
    re.IGNORECASE,
)
_BRACKET = re.compile(r"[\[{<][A-Za-z]")
_CODE_SPAN = re.compile(r"`[^`]*`")
_ENTRY = re.compile(r"\s*+(?:[-*+|]|\d+\.|\[)")
_RECORD_NUMBER = re.compile(r"0\d{2,4}\b")
_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_LINE = 2000
_FEWEST_ENTRIES = 3
# The share of a page's text that must be unfilled, by how many other signs say it is a template.
_UNFILLED_SHARE = (0.75, 0.2, 0.0)
_INDEX_SHARE, _INDEX_SHARE_AMONG_RECORDS = 0.75, 0.4


def why_unfit(page: Page) -> str:
    if _BOILERPLATE_NAME.fullmatch(page.stem.lower()) and not (page.stem.islower() and page.folders):
        return "boilerplate"
    lines = [page.lines[n][:_LONGEST_LINE] for section in page.sections for n in page.prose(section)]
    if _is_template(page, lines):
        return "an unfilled template"
    return "an index of other documents" if _is_index(page, lines) else ""


def _among_records(page: Page) -> bool:
    return any(
        conventions.is_decision_folder(name) or conventions.is_rfc_folder(name) for name in page.folders
    )


def _is_template(page: Page, lines: list[str]) -> bool:
    if _is_named_as_one(page):
        return True
    headings = [section.heading for section in page.sections if section is not page.title_section]
    texts = [text for text in (*lines, *headings) if not _NO_EVIDENCE.match(text)]
    unfilled = list(filter(_has_a_placeholder, texts))
    signs = _name_hints_at_one(page) + _has_an_unfilled_title(page)
    if not signs and not unfilled:
        return False
    signs += any(map(is_menu, stated_statuses(page, read_header(page, is_decision=True))))
    if not signs and len(unfilled) < _FEWEST_ENTRIES:
        return False
    return sum(map(len, unfilled)) >= _UNFILLED_SHARE[min(signs, 2)] * max(1, sum(map(len, texts)))


def _is_named_as_one(page: Page) -> bool:
    """Away from records, template.md may well be a page about templates."""
    name = page.stem.lower()
    if name == "readme" and page.folders:
        name = page.folders[-1].lower()
    elif _BARE_TEMPLATE_NAME.fullmatch(name) and (name != "template" or _among_records(page)):
        return True
    return _TEMPLATE_NAME.fullmatch(name) is not None


def _name_hints_at_one(page: Page) -> bool:
    folders = (name.lower().strip("_.") for name in page.folders)
    return page.stem.lower().endswith("template") or "templates" in folders


def _has_an_unfilled_title(page: Page) -> bool:
    heading = page.title_section.heading if page.title_section else ""
    return any(map(_UNFILLED_TITLE.search, (page.title, heading)))


def _has_a_placeholder(text: str) -> bool:
    return bool(_BRACKET.search(text) and _PLACEHOLDER.search(_CODE_SPAN.sub("``", text)))


def _is_index(page: Page, lines: list[str]) -> bool:
    among_records = _among_records(page)
    entries = [
        line
        for line in lines
        if ("](" in line or among_records) and _ENTRY.match(line) and _names_a_document(line, among_records)
    ]
    is_front_page = among_records and page.stem.lower() in ("readme", "index", "_index", "toc", "summary")
    if len(entries) < (1 if is_front_page else _FEWEST_ENTRIES):
        return False
    if not is_front_page and any(role_of([s.heading]) is Role.DECISION for s in page.sections[2:]):
        return False
    code = [
        page.text_of(block) for section in page.sections for block in section.blocks if block.kind == "code"
    ]
    share = _INDEX_SHARE_AMONG_RECORDS if is_front_page else _INDEX_SHARE
    return _words(entries) >= share * _words(lines + code)


def _names_a_document(line: str, among_records: bool) -> bool:
    """An entry is mostly the name of another document; a rule that cites one is not."""
    links = [link for link in LINK.finditer(line) if _leads_to_a_document(link[2], among_records)]
    if not links:
        start = line.lstrip("|-*+[ ")
        return among_records and bool(leading_label(start)[0] or _RECORD_NUMBER.match(start))
    return _words([line[: links[0].start()]]) <= 3 and (
        among_records or _words([line[links[-1].end() :]]) <= 12
    )


def _leads_to_a_document(address: str, among_records: bool) -> bool:
    """A site's links leave out the suffix."""
    path = address.strip("<>").partition("#")[0].removeprefix("./")
    return conventions.is_markdown(path) or (among_records and _RECORD_NUMBER.match(path) is not None)


def _words(lines: list[str]) -> int:
    return len(_WORD.findall(LINK.sub(r"\1", "\n".join(lines))))
