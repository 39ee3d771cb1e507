"""Builds the record that any page would give, whatever its family.

`describe` collects the title, passages, status, date, tags and triggers. Each family starts from that record
and adjusts it. Triggers are the phrases that should bring a record up; they are derived when a page declares
none.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from hookd.records import Kind, Passage, Record, Role, Tier
from hookd.sources.parse.dates import first_date
from hookd.sources.parse.header import front_values, read_header
from hookd.sources.parse.links import find_mentions
from hookd.sources.parse.page import Page, Section, plain_title
from hookd.sources.parse.passages import MAX_PASSAGE, cut_passages
from hookd.sources.parse.roles import heading_name
from hookd.sources.parse.status import resolve_status
from hookd.sources.parse.vocabulary import DATE, STATUS
from hookd.text.clean import clean
from hookd.text.markdown import FENCED_CODE, LINK
from hookd.text.terms import STOP_WORDS, normalise_topic

MAX_TAGS = 30
MAX_TRIGGERS = 10

_LONGEST_TAG = 60
_DATE_FIELDS = (
    "date",
    "decided",
    "decision date",
    "created",
    "created at",
    "created on",
    "creation date",
    "start date",
)
_FALLBACK_DATE_FIELDS = (
    "session date",
    "accepted at",
    "updated",
    "last updated",
    "modified",
    "last modified",
)
_FRONT_PAGE_NAMES = ("readme", "index", "_index")
_GENERIC_TITLES = ("readme", "usage", "overview", "introduction", "about", "requirements", "description")
_LEADING_NUMBER = re.compile(r"^(?:\d{4}-\d\d-\d\d|\d{8}-\d{6}|\d{3,8})[-_ ]+")
_NAMESPACE_OF_KIND = {Kind.DECISION: "decisions", Kind.RULE: "patterns", Kind.TASKS: "progress"}
_NAMESPACE_PATTERNS = tuple(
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

_TRIGGER_SAMPLE_CHARACTERS = 6_000  # A document has shown its subject by this point.
_LONGEST_TRIGGER = 60
_SHORT_TEXT_CHARACTERS = 400  # In a text shorter than this, a phrase need not come up twice.
_TOKEN = re.compile(r"\w++(?:[-.']\w++)*+|[^\w \t*`]")
_WORD = re.compile(r"[^\W_]+")
# These words name the parts of a document, and never its subject.
_GENERIC_WORD_LIST = """
adr adrs alternatives background checklist consequences considered context decision decisions description
design doc docs documentation drivers goals implementation index introduction md memory negative notes option
options outcome overview plan positive problem proposal pros cons rationale readme record redacted references
requirement requirements rfc scenario spec specs statement status summary tasks use used uses using
"""
_GENERIC_WORDS = STOP_WORDS | frozenset(_GENERIC_WORD_LIST.split())


def describe(
    page: Page, family: str, kind: Kind = Kind.DOC, keep: Callable[[Section], bool] = lambda _: True
) -> Record:
    """Build a page's record. `keep` chooses the sections that become passages."""
    is_decision = kind is Kind.DECISION
    header = read_header(page, is_decision=is_decision)
    resolved = resolve_status(page, header, is_decision=is_decision)
    title = _title(page)
    triggers = normalise_triggers(_declared_triggers(page))
    dates = [
        *page.front.values(*_DATE_FIELDS),
        *front_values(page, DATE),
        *header.fields.values(*_DATE_FIELDS, STATUS),
        page.stem,
        *page.front.values(*_FALLBACK_DATE_FIELDS),
        *header.fields.values(*_FALLBACK_DATE_FIELDS),
    ]
    passages = cut_passages(page, header.metadata_lines, is_decision=is_decision, keep=keep)
    if not passages and kind is Kind.DOC and page.title_section is page.sections[-1]:
        passages = cut_passages(page)  # The header fields are its only content, so keep them.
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
        tier=parse_tier(
            page.front.first("importance tier", "tier") or header.fields.first("importance tier")
        ),
        date=first_date(*dates, *reversed(page.folders)),
        link_names=page.title_section.link_names if page.title_section else (),
        status=resolved.status,
        status_note=resolved.note,
        supersedes=resolved.supersedes,
        superseded_by=resolved.superseded_by,
        clashes=resolved.clashes,
        governs=page.front.items("applies to", "apply to", "governs", "globs", "paths")
        or tuple(
            glob for glob in header.fields.items("applies to") if " " not in glob and set(glob) & set("/*.")
        ),
        forbids=page.front.items("forbids", "forbid", "forbidden"),
        mentions=find_mentions(_body(page), page.path),
        triggers=triggers,
        declares_triggers=bool(triggers),
    )


def parse_tier(name: str) -> Tier:
    """Return the tier with this name. An unknown name gives the normal tier."""
    word = name.partition("#")[0].strip(" *`\"'").lower()
    return next((tier for tier in Tier if tier == word), Tier.NORMAL)


def title_from_name(name: str) -> str:
    """Turn a file or folder name into a title: 012-add-sso becomes "Add sso"."""
    words = plain_title(re.sub(r"[-_]+", " ", _LEADING_NUMBER.sub("", name))) or plain_title(name)
    return words[:1].upper() + words[1:]


def derive_triggers(
    text: str, *, title: str = "", headings: Iterable[str] = (), path: str = "", spec_folder: str = ""
) -> tuple[str, ...]:
    """Choose trigger phrases for a text that declares none.

    The first of these to give any is used: the content, the title and headings, the file's name, the folder's
    name.
    """
    return (
        normalise_triggers(_recurring_pairs(text, title))
        or normalise_triggers(map(_subject, (title, *headings)))
        or normalise_triggers([_subject(posixpath.splitext(posixpath.basename(path))[0])])
        or normalise_triggers([_subject(posixpath.basename(spec_folder or posixpath.dirname(path)))])
    )


def normalise_triggers(phrases: Iterable[str]) -> tuple[str, ...]:
    """Lower the case of the phrases, drop repeats and unusable lengths, and keep the first MAX_TRIGGERS."""
    normalised = (" ".join(phrase.lower().split()) for phrase in phrases)
    return tuple(dict.fromkeys(phrase for phrase in normalised if 1 < len(phrase) <= _LONGEST_TRIGGER))[
        :MAX_TRIGGERS
    ]


def _title(page: Page) -> str:
    """Return the page's title. A README with a generic one, such as "Usage", is named after its folder."""
    is_front_page = page.stem.lower() in _FRONT_PAGE_NAMES and bool(page.folders)
    if page.title and not (is_front_page and heading_name(page.title) in _GENERIC_TITLES):
        return page.title
    return title_from_name(page.folders[-1] if is_front_page else page.stem) or "Untitled"


def _description(page: Page) -> tuple[Passage, ...]:
    """Return the front matter's description as a summary passage, unless it only repeats the title."""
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
    return next(
        (name for clue in clues for name, words in _NAMESPACE_PATTERNS if words.search(clue)), "context"
    )


def _tags(written: tuple[str, ...]) -> tuple[str, ...]:
    tags = (plain_title(tag).lstrip("#") for tag in written if len(tag) <= _LONGEST_TAG)
    return tuple(dict.fromkeys(filter(None, tags)))[:MAX_TAGS]


def _body(page: Page) -> str:
    texts = (page.text_of(block) for section in page.sections for block in section.blocks)
    return "\n".join((*(section.heading for section in page.sections), *texts))


def _recurring_pairs(text: str, title: str) -> list[str]:
    """Return the recurring pairs of meaningful words, best first. A word from the title raises a pair."""
    prose = LINK.sub(r"\1", FENCED_CODE.sub("\n", text[:_TRIGGER_SAMPLE_CHARACTERS]))
    counts = Counter(pairwise(_TOKEN.findall(prose.lower())))
    title_words = set(_WORD.findall(title.lower()))
    min_count = 1 if len(text) < _SHORT_TEXT_CHARACTERS else 2
    scores = {
        f"{first} {second}": count * (1 + (first in title_words) + (second in title_words))
        for (first, second), count in counts.items()
        if count >= min_count and first != second and _has_meaning(first) and _has_meaning(second)
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _subject(name: str) -> str:
    """Trim the generic words from both ends of a name: "ADR 7: Use feature flags" gives "feature flags"."""
    words = _WORD.findall(name.lower())
    meaningful = [position for position, word in enumerate(words) if _has_meaning(word)]
    return " ".join(words[meaningful[0] : meaningful[-1] + 1]) if meaningful else ""


def _has_meaning(word: str) -> bool:
    return len(word) > 1 and word[0].isalpha() and word.partition("'")[0] not in _GENERIC_WORDS
