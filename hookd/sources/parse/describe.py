"""What any page says of itself. A family starts from this record and corrects it.

Dates as records write them.

The phrases that should bring a record to mind.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from itertools import pairwise

from hookd.records import Kind, Passage, Record, Role, Tier
from hookd.sources.markup.page import Page, Section, without_markup
from hookd.sources.parse.header import STATUS_NAMES, read_header
from hookd.sources.parse.links import LINK, find_mentions
from hookd.sources.parse.passages import MAX_PASSAGE, cut_passages
from hookd.sources.parse.roles import heading_name
from hookd.sources.parse.status import read_standing
from hookd.text.clean import clean
from hookd.text.terms import STOP_WORDS, normalise_topic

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

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# 03/04/2024 could be March or April, and is not read.
_FORMS = tuple(
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-]{_YEAR}",
        rf"(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/{_YEAR}",
    )
)
_LONGEST_DATE = 300

MAX_TRIGGERS = 10

_SAMPLE = 6_000  # characters; a document has shown its subject by then
_LONGEST_TRIGGER = 60
_SHORT_TEXT = 400  # too short for a phrase to come up twice
_TOKEN = re.compile(r"\w++(?:[-.']\w++)*+|[^\w \t*`]")
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
# They name the parts of a document, and never its subject.
_FORM = """
adr adrs alternatives background checklist consequences considered context decision decisions description
design doc docs documentation drivers goals implementation index introduction md memory negative notes option
options outcome overview plan positive problem proposal pros cons rationale readme record redacted references
requirement requirements rfc scenario spec specs statement status summary tasks use used uses using
"""
_EMPTY_WORDS = STOP_WORDS | frozenset(_FORM.split())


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


def first_date(*texts: str) -> str:
    """The first real date among some texts, in ISO 8601, or ""."""
    for match in (form.search(text[:_LONGEST_DATE].lower()) for text in texts for form in _FORMS):
        if match:
            month = match["month"]
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            try:
                return date(int(match["year"]), number, int(match["day"])).isoformat()
            except ValueError:
                continue
    return ""


def derive_triggers(
    text: str, *, title: str = "", headings: Iterable[str] = (), path: str = "", spec_folder: str = ""
) -> tuple[str, ...]:
    """From the content, else the headings, else the file's name, else the name of its spec folder."""
    return (
        tidy_triggers(_from_content(text, title))
        or tidy_triggers(map(_subject, (title, *headings)))
        or tidy_triggers([_subject(posixpath.splitext(posixpath.basename(path))[0])])
        or tidy_triggers([_subject(posixpath.basename(spec_folder or posixpath.dirname(path)))])
    )


def tidy_triggers(phrases: Iterable[str]) -> tuple[str, ...]:
    tidied = (" ".join(phrase.lower().split()) for phrase in phrases)
    return tuple(dict.fromkeys(phrase for phrase in tidied if 1 < len(phrase) <= _LONGEST_TRIGGER))[
        :MAX_TRIGGERS
    ]


def _from_content(text: str, title: str) -> list[str]:
    """Pairs of meaningful words that recur, those that share a word with the title first."""
    prose = LINK.sub(r"\1", _FENCED.sub("\n", text[:_SAMPLE]))
    counts = Counter(pairwise(_TOKEN.findall(prose.lower())))
    title_words = set(_WORD.findall(title.lower()))
    least = 1 if len(text) < _SHORT_TEXT else 2
    scores = {
        f"{first} {second}": count * (1 + (first in title_words) + (second in title_words))
        for (first, second), count in counts.items()
        if count >= least and first != second and _has_meaning(first) and _has_meaning(second)
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _subject(name: str) -> str:
    words = _WORD.findall(name.lower())
    meaningful = [position for position, word in enumerate(words) if _has_meaning(word)]
    return " ".join(words[meaningful[0] : meaningful[-1] + 1]) if meaningful else ""


def _has_meaning(word: str) -> bool:
    return len(word) > 1 and word[0].isalpha() and word.partition("'")[0] not in _EMPTY_WORDS
