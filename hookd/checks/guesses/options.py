"""Reads what a decision chose and what it turned down.

Both come out as short phrases in the record's own words, such as "Celery" or "caching with Redis". They are
guesses, and err on the side of saying nothing: if it is unclear which option won, none counts as rejected.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hookd.checks.guesses.names import prose_terms, term_of
from hookd.checks.guesses.rivals import has_rival_among, is_unmistakable_tool
from hookd.checks.guesses.statements import (
    Option,
    affirmed_part,
    choices,
    named_option,
    option_name,
    rejections,
)
from hookd.records import Passage, Record, Role, Status
from hookd.sources.parse.roles import role_of
from hookd.text.markdown import FENCED_CODE, strip_markdown
from hookd.text.sentences import sentences_of

# Words that an option's name may have beside the name of a tool.
FILLER = prose_terms(
    "use using adopt keep continue stick stay current existing associated all any new old legacy based "
    "direct raw plain library libraries package gem framework tool tooling interface class backend approach "
    "option pattern"
).words

_MOST_OPTIONS = 40
_MOST_PASSAGES = 60
_OPENING_SENTENCES = 2  # A decision says what it chose within this many sentences.
# The start of "Option 2: Celery" or "Why not Celery".
_OPTION_NUMBER = re.compile(
    r"^\W*(?:(?:option|alternative|approach|solution)(?: ?#?\d+\w?| [a-z])\b"
    r"|\d+[.)]|why not\b|rejected\b)\W*",
    re.IGNORECASE,
)
# "We choose options 1 and 3", "We will use both". The decision points at its winners without naming them.
_POINTS_AT_OPTIONS = re.compile(
    r"\b(?:option|alternative)s?\W+(?:\d|[a-e]\b)"
    r"|\b(?:first|second|third|last) (?:option|alternative)|\bboth\b",
    re.IGNORECASE,
)
# "RQ (selected)", "RQ | Chosen"
_MARKED_AS_CHOSEN = re.compile(r"[(\[|] *(?:selected|chosen) *(?:[)\]|]|$)", re.IGNORECASE)
_MAY_HAVE_WON = re.compile(r"(?<!not )\b(?:selected|chosen|preferred|accepted|recommended)\b", re.IGNORECASE)
# "Good, because it is small" or "✅ Small" is a remark about an option, and not the name of one.
_REMARK = re.compile(
    r"(?:good|bad|neutral|pros?|cons?|(?:dis)?advantages?|benefits?|drawbacks?|risks?|notes?|why|rationale"
    r"|reasons?|verdict|description|summary|examples?|details|strengths|weaknesses|(?:positive|negative)s?"
    r"|alternatives?|options?|comparison|context|decision|approach|status|costs?|https?)\b|[^\w\"'“@.\[(]",
    re.IGNORECASE,
)
# A list or a table is one of options only if the line that leads to it, or its first column, says so.
_LEADS_TO_OPTIONS = re.compile(r"option|alternative|approach|solution|candidate|considered", re.IGNORECASE)
_LOSERS_HEADING = re.compile(r"reject|ruled out|discarded|why not|not (?:taken|chosen)", re.IGNORECASE)
_TABLE_RULE = re.compile(r"\|[-|: ]*-[-|: ]*")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +\S|#{2,6} |\*\*")


class Options(NamedTuple):
    chosen: tuple[Option, ...] = ()
    rejected: tuple[Option, ...] = ()
    endorsed: frozenset[str] = frozenset()  # The terms of the title, the decision's opening and its choice.


class _Listed(NamedTuple):
    option: Option
    text: str  # All that the list says of it.
    section: str  # The heading of the list.


@lru_cache(maxsize=512)
def options_of(record: Record) -> Options:
    if record.status is Status.REJECTED:  # With the title "Use Datadog", it turns Datadog down.
        return Options(rejected=tuple(each for each in choices(record.title) if not each.is_limited))
    sentences = list(_sentences(record))
    decision = [text for text, role in sentences if role is Role.DECISION]
    opening = decision[: 1 + _OPENING_SENTENCES]
    listed = [each for passage in record.passages[:_MOST_PASSAGES] for each in _listed_in(passage)]
    chosen = [option for text in decision for option in choices(text)]
    chosen += [each.option for each in listed if _MARKED_AS_CHOSEN.search(each.option.sentence)]
    stated = [option for text, role in sentences for option in rejections(text, role)]
    # "RQ or Celery" does not endorse what is then turned down, and "HTTP requests use httpx" does not endorse
    # the `requests` that it lists as an alternative.
    chosen_terms, affirmed = _terms_of(o.name for o in chosen), _terms_of(map(affirmed_part, opening))
    everyday = {term for each in listed if not is_unmistakable_tool(term := term_of(each.option.name))}
    in_passing = {term_of(option.name) for option in stated} | {
        term for term in everyday if has_rival_among(term, chosen_terms)
    }
    endorsed = chosen_terms | (affirmed - in_passing)
    is_clear = bool(chosen) and not any(map(_POINTS_AT_OPTIONS.search, opening))
    spoken_of = endorsed | (_terms_of(map(affirmed_part, decision)) - in_passing)
    passed_over = _passed_over(listed, endorsed if is_clear else frozenset(), spoken_of)
    return Options(_distinct(chosen), _distinct([*stated, *passed_over]), endorsed)


def _sentences(record: Record) -> Iterator[tuple[str, Role]]:
    if not record.is_captured:  # A memory's title is only its first words.
        yield record.title, Role.DECISION
    has_decision = any(passage.role is Role.DECISION for passage in record.passages)
    for passage in record.passages[:_MOST_PASSAGES]:
        role = Role.DECISION if passage.role is Role.BODY and not has_decision else passage.role
        if role is not Role.REMOVED:
            yield from ((text, role) for text in sentences_of(passage.text))


def _passed_over(
    listed: list[_Listed], winner: frozenset[str], spoken_of: frozenset[str]
) -> Iterator[Option]:
    """Yield the listed options that lost. `winner` has the terms of what won, if that is known.

    A list of "options" includes the winner, so that must be found in it. One of "alternatives" need not.
    """
    is_winner_listed = any(_is_mostly(each.option.name, winner) for each in listed)
    doubtful = {each.option.name for each in listed if _MAY_HAVE_WON.search(each.text)}
    for option, _, section in listed:
        has_lost = (
            is_winner_listed or (winner and "alternative" in section) or _LOSERS_HEADING.search(section)
        )
        if has_lost and option.name not in doubtful and not _is_mostly(option.name, spoken_of):
            yield option


def _listed_in(passage: Passage) -> Iterator[_Listed]:
    """Yield the options that have a heading, an item or a row in a passage about the alternatives."""
    if passage.role is not Role.ALTERNATIVES:
        return
    headings = passage.heading.split(" > ")
    depths = (n for n in range(len(headings)) if role_of(headings[: n + 1], is_decision=True) is passage.role)
    # With no such heading, the passage opens with a label such as "Alternatives considered:".
    section, *below = headings[next(depths, len(headings)) :] or [passage.text.partition(":")[0]]
    names_one = _OPTION_NUMBER.match(section) and not section.lower().startswith("rejected")
    if heading := section if names_one else next(iter(below), ""):
        sentence = f"{heading}: {' '.join(sentences_of(passage.text)[:1])}"
        for option in named_option(_name_in(heading), sentence):
            yield _Listed(option, heading + "\n" + passage.text.partition("\n#")[0], section.lower())
    for name, line in _items(passage.text, is_about_one=bool(heading)):
        # A check mark may point at the winner, or only at a merit.
        for option in named_option(name, line) if "✅" not in line else ():
            yield _Listed(option, line, section.lower())


def _items(markdown: str, *, is_about_one: bool) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each line that names an option, and is no remark about one."""
    lines = FENCED_CODE.sub("", markdown).split("\n")
    is_in_remarks = is_about_one
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_row = line.startswith("|")
        cells = [strip_markdown(cell.strip()) for cell in line.strip("|").split("|")] if is_row else []
        text = " | ".join(cells) or strip_markdown(line)
        name = _name_in(cells[0] if cells else text)
        if line.startswith("#") or _OPTION_NUMBER.match(text):
            is_in_remarks = is_about_one = True
        elif _TABLE_RULE.fullmatch(following) or (text.endswith(":") and line[0] not in " -+"):
            is_in_remarks = is_about_one or not _LEADS_TO_OPTIONS.search(name if is_row else text)
            continue
        elif is_in_remarks or not (is_row or _ITEM.match(line)):
            continue
        if not _REMARK.match(name):
            yield name, text


def _name_in(text: str) -> str:
    return option_name(_OPTION_NUMBER.sub("", text))


def _is_mostly(name: str, terms: frozenset[str]) -> bool:
    """Tell whether nearly all the words of a name, without any aside in brackets, are among the terms."""
    name = name.partition(" (")[0]
    words = prose_terms(name).words - FILLER
    if (
        len(words) == 1 and " " not in name
    ):  # The J of AssertJ is no word, but sets it apart from "assertions".
        words = prose_terms(name).all - FILLER
    return bool(terms) and len(words - terms) * 5 <= len(words)


def _terms_of(texts: Iterable[str]) -> frozenset[str]:
    return prose_terms("\n\n".join(texts)).all


def _distinct(options: list[Option]) -> tuple[Option, ...]:
    by_name: dict[str, Option] = {}
    for option in options:
        by_name.setdefault(option.name.casefold(), option)
    return tuple(by_name.values())[:_MOST_OPTIONS]
