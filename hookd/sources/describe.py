"""What any page says of itself. A family starts from this record and corrects it."""

import re
from collections.abc import Callable

from hookd.records import Kind, Passage, Record, Role, Tier
from hookd.sources.dates import first_date
from hookd.sources.header import STATUS_NAMES, read_header
from hookd.sources.mentions import find_mentions
from hookd.sources.page import Page, Section, without_markup
from hookd.sources.passages import MAX_PASSAGE, cut_passages
from hookd.sources.roles import heading_name
from hookd.sources.standing import read_standing
from hookd.sources.triggers import tidy_triggers
from hookd.text.clean import clean
from hookd.text.topics import normalise_topic

MOST_TAGS = 30

_LONGEST_TAG = 60
_DATE_FIELDS = ("date", "decided", "decision date", "created", "created at", "created on", "start date")
_LATER_DATE_FIELDS = ("session date", "accepted at", "updated", "last updated", "modified", "last modified")
_GENERIC_NAMES = ("readme", "index", "_index")
_GENERIC_TITLES = ("readme", "usage", "overview", "introduction", "about", "requirements", "description")
_LEADING_NUMBER = re.compile(r"^(?:\d{4}-\d\d-\d\d|\d{8}-\d{6}|\d{3,8})[-_ ]+")
_NAMESPACE_OF_KIND = {Kind.DECISION: "decisions", Kind.RULE: "patterns", Kind.TASKS: "progress"}
_NAMESPACES = tuple(
    (namespace, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])"))
    for namespace, words in (
        ("blockers", r"troubleshoot(?:ing)?|known.issues|blockers?|runbooks?|incidents?"),
        ("learnings", r"research|lessons?|learnings?|post.?mortems?|retro(?:spective)?s?|gotchas|pitfalls"),
        ("tech-debt", r"tech(?:nical)?.debt|todo"),
        ("progress", r"change.?log|roadmap|handover|release.notes|implementation.summary"),
        ("security", r"security|threat.model"),
        ("performance", r"performance|benchmarks?"),
        ("testing", r"testing|tests?"),
        ("apis", r"apis?|contracts|endpoints?"),
        ("config", r"config(?:uration)?|settings"),
        (
            "patterns",
            r"patterns?|conventions?|guide(?:line)?s?|standards?|style|how.?to|contributing|quickstart",
        ),
    )
)


def describe(
    page: Page, family: str, kind: Kind = Kind.DOC, keep: Callable[[Section], bool] = lambda _: True
) -> Record:
    """`keep` chooses the sections that become passages."""
    is_decision = kind is Kind.DECISION
    header = read_header(page, is_decision=is_decision)
    standing = read_standing(page, header, is_decision=is_decision)
    title = _title(page)
    triggers = tidy_triggers(_declared_triggers(page))
    dates = [*page.front.values(*_DATE_FIELDS), *header.fields.values(*_DATE_FIELDS, *STATUS_NAMES)]
    dates += [page.stem, *page.front.values(*_LATER_DATE_FIELDS), *header.fields.values(*_LATER_DATE_FIELDS)]
    passages = cut_passages(page, header.metadata_lines, is_decision=is_decision, keep=keep)
    if not passages and kind is Kind.DOC and page.title_section is page.sections[-1]:
        passages = cut_passages(page)  # its fields are all it has to say
    return Record(
        id=page.path,
        source=page.path,
        title=title,
        passages=_description(page) + passages,
        kind=kind,
        family=family,
        namespace=normalise_topic(page.front.first("namespace")[:_LONGEST_TAG])
        or _namespace(page, kind, title),
        tags=_tags(
            page.front.items("tags", "category", "categories", "keywords") + header.fields.items("tags")
        ),
        tier=tier_named(
            page.front.first("importance tier", "tier") or header.fields.first("importance tier")
        ),
        date=first_date(*dates, *reversed(page.folders)),
        status=standing.status,
        status_note=standing.note,
        supersedes=standing.supersedes,
        superseded_by=standing.superseded_by,
        clashes=standing.clashes,
        governs=page.front.items("applies to", "apply to", "governs", "globs", "paths")
        or tuple(
            glob for glob in header.fields.items("applies to") if " " not in glob and set(glob) & set("/*.")
        ),
        mentions=find_mentions(_body(page), page.path),
        triggers=triggers,
        declares_triggers=bool(triggers),
    )


def tier_named(name: str) -> Tier:
    word = name.partition("#")[0].strip(" *`\"'").lower()
    return next((tier for tier in Tier if tier == word), Tier.NORMAL)


def humanised(name: str) -> str:
    """A file or folder name as a title: 012-add-sso becomes "Add sso"."""
    words = without_markup(re.sub(r"[-_]+", " ", _LEADING_NUMBER.sub("", name))) or without_markup(name)
    return words[:1].upper() + words[1:]


def _title(page: Page) -> str:
    """A README that opens with "Usage" goes by its folder."""
    is_front_page = page.stem.lower() in _GENERIC_NAMES and bool(page.folders)
    if page.title and not (is_front_page and heading_name(page.title) in _GENERIC_TITLES):
        return page.title
    return humanised(page.folders[-1] if is_front_page else page.stem) or "Untitled"


def _description(page: Page) -> tuple[Passage, ...]:
    text = " ".join(clean(page.front.first("description", "summary")).split())[:MAX_PASSAGE]
    if not text or text == page.title:
        return ()
    named = (n for n, line in enumerate(page.lines, 1) if line.lower().startswith(("description", "summary")))
    line = next(named, 1)
    return (Passage(text, "", line, line, Role.SUMMARY),)


def _declared_triggers(page: Page) -> list[str]:
    listed = [s for s in page.sections if heading_name(s.heading) == "trigger phrases"]
    bullets = (page.lines[n].strip() for section in listed for n in page.prose(section))
    return [
        *page.front.items("trigger phrases", "triggers"),
        *(line[2:].strip(" \"'`") for line in bullets if line.startswith(("- ", "* ", "+ "))),
    ]


def _namespace(page: Page, kind: Kind, title: str) -> str:
    if kind in _NAMESPACE_OF_KIND:
        return _NAMESPACE_OF_KIND[kind]
    clues = (page.stem.lower(), "".join(page.folders[-1:]).lower(), title.lower())
    return next((name for clue in clues for name, words in _NAMESPACES if words.search(clue)), "context")


def _tags(written: tuple[str, ...]) -> tuple[str, ...]:
    tags = (without_markup(tag).lstrip("#") for tag in written if len(tag) <= _LONGEST_TAG)
    return tuple(dict.fromkeys(filter(None, tags)))[:MOST_TAGS]


def _body(page: Page) -> str:
    texts = (page.text_of(block) for section in page.sections for block in section.blocks)
    return "\n".join((*(section.heading for section in page.sections), *texts))
