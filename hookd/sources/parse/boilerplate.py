"""Recognises pages that are not worth indexing: licences, unfilled templates and lists of other documents."""

import re

from hookd.records import Role
from hookd.sources.discovery import conventions
from hookd.sources.markup.translation import LINK_NAME_SCHEME
from hookd.sources.parse.header import read_header
from hookd.sources.parse.links import REFERENCE
from hookd.sources.parse.page import Page
from hookd.sources.parse.roles import role_of
from hookd.sources.parse.status import stated_statuses
from hookd.sources.parse.status_phrases import lists_status_choices
from hookd.sources.parse.vocabulary import in_any_language, name_key
from hookd.text.markdown import LINK

TEMPLATE = "an unfilled template"

_BOILERPLATE_NAME = re.compile(
    r"(?:licen[cs]e|copying|notice|third[_-]party[_-](?:notices|licenses))(?:-mit|-apache)?"
    r"|code[_-]of[_-]conduct"
)
_TEMPLATE_NAME = re.compile(
    r"[0xn_.-]*(?:(?:m?adr|rfc|decision(?:[_-]record)?|spec|plan|tasks|checklist|pull_request|issue)"
    r"[_.-]template(?:[_.-](?:bare|minimal|short|long|full|v?\d+))*|template[_-](?:adr|rfc))"
    r"|(?:[a-z]+[_-]){0,3}(?:0{3,}|n{3,}|x{3,})[_-].*template"  # numbered to come first
)
_BARE_TEMPLATE_NAME = re.compile(r"(?:adr[_-]?)?[0xn_.-]*template|adr-template.*")
_ONLY_NUMBER_ZERO = re.compile(r"(?:[a-z]+[_-])?(?:0{3,}|n{3,}|x{3,})", re.IGNORECASE)
_AROUND_NAME = re.compile(r"^(?:m?adr|0|x{3,}|n{3,})++|(?:de|of)?m?adrs?$")
_PLACEHOLDER = re.compile(
    r"(?<![\w\]!$/=])(?:\[(?!US\d|REDACTED|(?i:evidence|source|e:))[^\W\d_][^\[\]]{3,300}\](?![(\[:])"
    r"|\{\{?[^\W\d_][^{}:\"]{3,300}[:}]|<[a-zA-Z]+(?:[ _-][a-zA-Z]+)+>)"
)
# Placeholders on these lines prove nothing: real records leave a status unchosen and tag tasks in brackets.
_TASK_OR_STATUS_LINE = re.compile(r"\s*+[-*+] \[[ xX]\]|\W*+status\b", re.IGNORECASE)
_UNFILLED_TITLE = re.compile(
    r"(?:^|[\d:.–—-] ?)[\[{<][^\]}>]{0,60}(?:title|name|feature|project|decision)"
    r"|(?:^|[\d:.–—-] ?)\{[^{}]{1,60}\}$"
    r"|^\W?(?:\w+[ _-]?)?\W?(?:nnnn?|xxxx?)\b"
    r"|^(?:(?:adr)?\W{0,2}(?:number|\d+)\W{1,3})?(?:short |decision )?title\b(?: of .*| here)?$",
    re.IGNORECASE,
)
_TITLE_PROMPT = re.compile(
    r"(?:short|decision|adr) title(?:,? (?:of|representative) .*)?"
    r"|your short, descriptive title|title (?:goes )?here|title of (?:the )?(?:decision|adr)"
    r"|(?:.{1,40} [-–—] )?(?:architectur(?:e|al) decision record(?: template)?|(?:adr|rfc|kep) template)",
    re.IGNORECASE,
)
_NUMBER_OF_TITLE = re.compile(r"^[^:：.]{0,16}[:：.] *")
_IN_BRACKETS = re.compile(r"[\[{<]++[^\[\]{}<>]*+[\]}>]++")
_BRACKET = re.compile(r"[\[{<][^\W\d_]")
_CODE_SPAN = re.compile(r"`[^`]*`")
_LIST_ENTRY = re.compile(r"\s*+(?:[-*+|]|\d+\.|\[)")
_RECORD_NUMBER = re.compile(r"0\d{2,4}\b")
_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_LINE = 2000
_MIN_ENTRIES = 3
_LONGEST_INTRODUCTION = 60  # words
# The share of a template's text that must be unfilled, given zero, one, or two or more other signs.
_UNFILLED_SHARE = (0.75, 0.2, 0.0)
_INDEX_SHARE, _FRONT_PAGE_INDEX_SHARE = 0.75, 0.4


def why_not_indexed(page: Page) -> str:
    """Return the reason to leave a page out of the index, or "" if it should be indexed."""
    if _BOILERPLATE_NAME.fullmatch(page.stem.lower()) and not (page.stem.islower() and page.folders):
        return "boilerplate"
    lines = [page.lines[n][:_LONGEST_LINE] for section in page.sections for n in page.prose(section)]
    if _is_template(page, lines):
        return TEMPLATE
    return "an index of other documents" if _is_index(page, lines) else ""


def is_placeholder_title(title: str) -> bool:
    """Tell whether a title, without its label, is still the template's: "{short title}" or "Titre"."""
    is_only_the_word = name_key(title) in map(name_key, in_any_language("title"))
    return is_only_the_word or bool(_IN_BRACKETS.fullmatch(title) or _TITLE_PROMPT.fullmatch(title))


def _is_template(page: Page, lines: list[str]) -> bool:
    """Tell whether a page is an unfilled template, by its name or by how much of it is placeholders.

    Three other signs lower the share that is needed: a path that suggests a template, a placeholder
    in the title, and a status that lists the choices.
    """
    if _has_template_name(page):
        return True
    headings = [section.heading for section in page.sections if section is not page.title_section]
    texts = [text for text in (*lines, *headings) if not _TASK_OR_STATUS_LINE.match(text)]
    unfilled = list(filter(_has_a_placeholder, texts))
    signs = _path_suggests_a_template(page) + _has_an_unfilled_title(page)
    if not signs and not unfilled:
        return False
    signs += any(
        lists_status_choices(text, page)
        for text in stated_statuses(page, read_header(page, is_decision=True))
    )
    if not signs and len(unfilled) < _MIN_ENTRIES:
        return False
    return sum(map(len, unfilled)) >= _UNFILLED_SHARE[min(signs, 2)] * max(1, sum(map(len, texts)))


def _has_template_name(page: Page) -> bool:
    """Tell whether the file's name alone shows that it is a template.

    A bare template.md counts only in a folder of ADRs or RFCs. Elsewhere it may be a page about templates.
    """
    name = page.stem.lower()
    if name == "readme" and page.folders:
        name = page.folders[-1].lower()
    elif _BARE_TEMPLATE_NAME.fullmatch(name) and (name != "template" or _in_decision_folder(page)):
        return True
    return _TEMPLATE_NAME.fullmatch(name) is not None or _is_named(page, "template")


def _is_named(page: Page, key: str) -> bool:
    """Tell whether a file among decisions is named with one of a key's words, as in 000-adr-vorlage.md."""
    name = _AROUND_NAME.sub("", name_key(page.stem))
    return _in_decision_folder(page) and name in map(name_key, in_any_language(key))


def _path_suggests_a_template(page: Page) -> bool:
    if _ONLY_NUMBER_ZERO.fullmatch(
        page.folders[-1] if conventions.is_front_page(page.path) and page.folders else page.stem
    ):
        return True
    folders = (name.lower().strip("_.") for name in page.folders)
    return page.stem.lower().endswith("template") or "templates" in folders


def _has_an_unfilled_title(page: Page) -> bool:
    heading = page.title_section.heading if page.title_section else ""
    titles = (page.title, heading)
    return any(_UNFILLED_TITLE.search(t) or is_placeholder_title(_NUMBER_OF_TITLE.sub("", t)) for t in titles)


def _has_a_placeholder(text: str) -> bool:
    return bool(_BRACKET.search(text) and _PLACEHOLDER.search(_CODE_SPAN.sub("``", text)))


def _is_index(page: Page, lines: list[str]) -> bool:
    """Tell whether most of a page's words are in list entries that name other documents."""
    in_decision_folder = _in_decision_folder(page)
    entries = [
        line
        for line in lines
        if ("](" in line or in_decision_folder)
        and _LIST_ENTRY.match(line)
        and _names_a_document(line, in_decision_folder)
    ]
    is_front_page = _is_named(page, "index") or (
        in_decision_folder and page.stem.lower().lstrip("0_-") in ("readme", "summary")
    )
    if is_front_page and _only_introduces_its_folder(page, lines):
        return True
    if entries and entries == lines and len(page.sections) == 1:  # It only includes or links to another file.
        return True
    if len(entries) < (1 if is_front_page else _MIN_ENTRIES):
        return False
    if not is_front_page and any(role_of([s.heading]) is Role.DECISION for s in page.sections[2:]):
        return False
    code = [
        page.text_of(block) for section in page.sections for block in section.blocks if block.kind == "code"
    ]
    share = _FRONT_PAGE_INDEX_SHARE if is_front_page else _INDEX_SHARE
    return _word_count(entries) >= share * _word_count(lines + code)


def _only_introduces_its_folder(page: Page, lines: list[str]) -> bool:
    """Tell whether a folder's front page is a few words, under the name of an index or around a template."""
    if not conventions.is_decision_folder(page.folders[-1]) or _word_count(lines) > _LONGEST_INTRODUCTION:
        return False
    if any(role_of([section.heading]) is Role.DECISION for section in page.sections[2:]):
        return False
    templates = set(map(name_key, in_any_language("template")))
    return _is_named(page, "index") or any(
        name_key(section.heading) in templates for section in page.sections
    )


def _names_a_document(line: str, in_decision_folder: bool) -> bool:
    """Tell whether a line is mostly the name of another document. A rule that only cites one is not."""
    links = [link for link in LINK.finditer(line) if _leads_to_a_document(link[2], in_decision_folder)]
    if not links:
        start = line.lstrip("|-*+[` ")
        return in_decision_folder and bool(REFERENCE.match(start) or _RECORD_NUMBER.match(start))
    return _word_count([line[: links[0].start()]]) <= 3 and (
        in_decision_folder or _word_count([line[links[-1].end() :]]) <= 12
    )


def _leads_to_a_document(address: str, in_decision_folder: bool) -> bool:
    """Tell whether a link leads to a document. A generated site leaves out ".md", as in "0007-money"."""
    path = address.strip("<>").partition("#")[0].removeprefix("./")
    is_document = conventions.is_markup(path) or path.startswith(LINK_NAME_SCHEME)
    return is_document or (in_decision_folder and _RECORD_NUMBER.match(path) is not None)


def _in_decision_folder(page: Page) -> bool:
    return any(
        conventions.is_decision_folder(name) or conventions.is_rfc_folder(name) for name in page.folders
    )


def _word_count(lines: list[str]) -> int:
    return len(_WORD.findall(LINK.sub(r"\1", "\n".join(lines))))
