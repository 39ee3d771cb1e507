"""Reads the files that `decide` is about to write, and says what is wrong with them, if anything is."""

import re
from collections import Counter

from hookd.decisions.lineage import Lineage
from hookd.decisions.names import number_of_record
from hookd.decisions.writing.form import Draft
from hookd.decisions.writing.markup import RST_ERROR, RST_WARNING, front_matter_of, rst_problems
from hookd.decisions.writing.source import BADGE_LINK, Field, Source
from hookd.records import Record, Status
from hookd.settings import StatusWords
from hookd.sources.parse.status_phrases import parse_status
from hookd.sources.parse.vocabulary import STATUS
from hookd.sources.reader import read_document

_LAST_WORDS = "hookd reads this far"
_WORD = r"[^\W_]+"
_MARK = r"[^\w\s]"


def records_in(source: Source, words: StatusWords) -> tuple[Record, ...]:
    return read_document(source.page.path, source.text.encode(), words).records


def flaw_in_new(source: Source, draft: Draft, words: StatusWords) -> str:
    """Return why a new file would not be the decision that was asked for, or "" if it would."""
    document = read_document(source.page.path, source.text.encode(), words)
    if len(document.records) != 1 or document.records[0].status is not draft.status:
        return (
            f"would be read as {document.skipped or 'something else'}, and not as one {draft.status} decision"
        )
    number = number_of_record(document.records[0])
    if draft.number and number and number.value != int(draft.number):
        return f"would be taken for {document.records[0].label}, because its title starts with that"
    if front_matter_of(source) is None:
        return "would have front matter that is not valid"
    if problem := next(rst_problems(source, RST_ERROR), ""):
        return f"would not be valid reStructuredText ({problem})"
    page = Source.of(source.page.path, f"{source.text}\n{_LAST_WORDS}\n", words).page
    if not any(_LAST_WORDS in page.lines[number] for number in page.prose(page.sections[-1])):
        return "would have a comment or a block of code that is never closed"
    return ""


def flaw_in_marking(before: Source, after: Source, successor: Record, words: StatusWords) -> str:
    """Return why an edit does more or less than mark a record as superseded, or "" if it does just that."""
    [old], records = records_in(before, words), records_in(after, words)
    if len(records) != 1 or records[0].status is not Status.SUPERSEDED:
        return "the old record would not be read as superseded"
    [new] = records
    if not new.superseded_by or Lineage([new, successor]).successors(new) != [successor]:
        return "the old record would not lead to the new one"
    if _has_other_status(after):
        return "the old record would still show its old status too"
    if _is_less_valid(before, after):
        return "the old record's markup would no longer be valid"
    has_lost = _lost_words(before, after) or _lost_marks(before, after, before.link_to(successor))
    if has_lost or _substance(before, old) != _substance(after, new):
        return "more than the old record's status would change"
    return ""


def _has_other_status(source: Source) -> bool:
    """An entry of a history, such as "Accepted on 2020-01-02", is still true and may stay."""
    stated = (parse_status(text, source.page).status for text in source.stated_statuses)
    shown = (source.status_shown_by(field) for field in source.named(STATUS) if not source.is_history(field))
    is_named = any(status not in (None, Status.SUPERSEDED) for status in (*stated, *shown))
    return is_named or bool(list(source.unnamed_statuses()))


def _is_less_valid(before: Source, after: Source) -> bool:
    if front_matter_of(after) is None and front_matter_of(before) is not None:
        return True
    if after.text.count("**") % 2 != before.text.count("**") % 2:
        return True
    return bool(Counter(rst_problems(after, RST_WARNING)) - Counter(rst_problems(before, RST_WARNING)))


def _substance(source: Source, record: Record) -> tuple[object, ...]:
    """Return all that must stay the same: what hookd reads, the other fields, and the shape of the page."""
    page, name_of = source.page, source.page.vocabulary.field_name
    front = {name: page.front.values(name) for name in page.front.names() if not name_of(name)}
    headings = [
        (each.level, "" if _names_status(source, each.heading) else each.heading) for each in page.sections
    ]
    code = [page.text_of(block) for each in page.sections for block in each.blocks if block.kind == "code"]
    cells = [line.count("|") for line in source.lines if line.lstrip("> ").startswith("|")]
    read = record.title, record.label, record.kind, record.supersedes, record.governs, record.forbids
    return read, front, headings, code, cells, page.comments


def _names_status(source: Source, heading: str) -> bool:
    return source.page.vocabulary.field_name(heading.partition(":")[0]) == STATUS


def _lost_words(before: Source, after: Source) -> list[str]:
    """Return the words that have gone, apart from those of a status, a badge or an empty link field."""
    lost = _lost(_WORD, before.text, [after.text, *_replaceable(before, before.fields)])
    return [word for word in lost if not before.is_status_word(word) and word != "null"]


def _lost_marks(before: Source, after: Source, link: str) -> list[str]:
    """Return the punctuation that has gone from the body. Front matter has a parser to check it."""
    old, new = ("\n".join(each.lines[each.page.body_start :]) for each in (before, after))
    fields = [field for field in before.fields if not before.is_in_front_matter(field)]
    return _lost(_MARK, old, [new.replace(link, ""), *_replaceable(before, fields)])


def _replaceable(source: Source, fields: list[Field]) -> list[str]:
    """Return the values that may go. A separator before a status is not part of it, nor is a badge's link."""
    statuses = (source.value(field).lstrip(":：=|>#+-") for field in fields if source.is_only_a_status(field))
    waiting = (source.value(field) for field in fields if source.is_waiting(field))
    return [*(BADGE_LINK.sub("", status) for status in statuses), *waiting]


def _lost(pattern: str, text: str, kept: list[str]) -> list[str]:
    old, new = (Counter(re.findall(pattern, each.lower())) for each in (text, " ".join(kept)))
    return list(old - new)
