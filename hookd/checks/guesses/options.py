"""Reads what a decision chose and what it turned down.

Both come out as short phrases in the record's own words, such as "Celery" or "caching with Redis". A phrase
need not be known as the name of a library. A change that adds a library says so itself, and the library is
then looked for among the phrases.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hookd.checks.guesses.names import NAME, prose_terms, term_of
from hookd.checks.guesses.rivals import has_rival_among, is_unmistakable_tool
from hookd.checks.guesses.statements import (
    OPTION_LABEL,
    Option,
    Statement,
    affirmed_part,
    choices,
    named_option,
    number_chosen,
    number_in,
    option_name,
    rejected_items,
    rejections,
)
from hookd.records import Passage, Record, Role, Status
from hookd.sources.parse.roles import heading_name, role_of
from hookd.text.markdown import FENCED_CODE, strip_markdown
from hookd.text.sentences import sentences_of

_MOST_OPTIONS = 40
_MOST_PASSAGES = 60
_NAME_CHARACTERS = 120
_OPENING_SENTENCES = 2  # A decision says what it chose within this many sentences.
# The start of "Option 2: Celery" or "Why not Celery".
_OPTION_NUMBER = re.compile(
    r"^\W*(?:(?:option|alternative|approach|solution)(?: ?#?\d+\w?| [a-z])\b"
    r"|\d+[.)]|why not\b|rejected\b)\W*",
    re.IGNORECASE,
)
# A non-goal such as "Upgrading Celery" keeps the tool as it is, and does not reject it.
_LEAVES_ALONE = re.compile(
    r"(?:remov|chang|upgrad|updat|monitor|tun|rewrit|retir|dropp?)(?:e|ing)?\b|replac(?:e|ing) (?!.* with )"
    r"|(?:migrat|mov)\w+ (?:away|off)\b",
    re.IGNORECASE,
)
# "RQ (selected)"
_MARKED_AS_CHOSEN = re.compile(
    r"[(\[](?:selected|chosen|preferred|accepted|recommended)[)\]]|✅", re.IGNORECASE
)
_NON_GOALS = re.compile(r"non-?goals?|out of scope")
# "Good, because it is small" is a remark about an option, and not the name of one.
_REMARK = re.compile(
    r"(?:good|bad|neutral|pros?|cons?|(?:dis)?advantages?|benefits?|drawbacks?|risks?|notes?|why|rationale"
    r"|reasons?|verdict|description|summary|examples?|details|strengths|weaknesses|(?:positive|negative)s?"
    r"|alternatives?|options?|comparison|context|decision|approach|status|costs?)\b|[-+]",
    re.IGNORECASE,
)
_FILLER = prose_terms("use library option approach keep continue").words
_TABLE_RULE = re.compile(r"\|[-|: ]*-[-|: ]*")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +\S|#{2,6} |\*\*")


class Options(NamedTuple):
    chosen: tuple[Option, ...] = ()
    rejected: tuple[Option, ...] = ()
    forbidden: tuple[Option, ...] = ()  # By its front matter.
    endorsed: frozenset[str] = frozenset()  # The terms of the title and of what was chosen.
    turned_down: frozenset[str] = frozenset()  # The other terms of the rejected options.


@lru_cache(maxsize=512)
def options_of(record: Record) -> Options:
    statements = list(_statements(record))
    if record.status is Status.REJECTED:
        return _options_of_rejected(record, statements)
    listed = list(_listed(record))
    chosen = _chosen(statements, listed)
    stated = _stated_rejections(record, statements)
    endorsed = _endorsed(statements, chosen, stated, listed)
    alternatives = [*listed, *_rivals_in_prose(record, endorsed)]
    # An option that adds nothing to what was chosen is the chosen one, listed among the others.
    passed_over = [option for option in alternatives if not _is_mostly(_without_aside(option.name), endorsed)]
    rejected = _distinct(stated + passed_over)
    return Options(
        chosen=_distinct(chosen),
        rejected=rejected,
        forbidden=_forbidden(record),
        endorsed=endorsed,
        turned_down=_terms_of(rejected) - endorsed,
    )


def _options_of_rejected(record: Record, statements: list[Statement]) -> Options:
    """A rejected record with the title "Use Datadog" turns Datadog down, and chooses nothing."""
    title = [statement for statement in statements if statement.passage is None]
    proposed = tuple(option._replace(is_stated=True) for each in title for option in choices(each))
    return Options(rejected=proposed, forbidden=_forbidden(record), turned_down=_terms_of(proposed))


def _statements(record: Record) -> Iterator[Statement]:
    if not record.is_captured:  # A memory's title is only its first words.
        yield Statement(record.title, None, Role.DECISION)
    has_decision = any(passage.role is Role.DECISION for passage in record.passages)
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        role = Role.DECISION if passage.role is Role.BODY and not has_decision else passage.role
        if role is not Role.REMOVED:
            role = role if role in (Role.CONTEXT, Role.ALTERNATIVES, Role.DECISION) else Role.BODY
            yield from (Statement(text, number, role) for text in sentences_of(passage.text))


def _stated_rejections(record: Record, statements: list[Statement]) -> list[Option]:
    """Return what a sentence turns down, or a list under a line such as "We will not use:"."""
    stated = [option for statement in statements for option in rejections(statement)]
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        if passage.role in (Role.DECISION, Role.BODY, Role.CONSEQUENCES):
            stated += rejected_items(passage.text, number)
    return stated


def _chosen(statements: list[Statement], listed: list[Option]) -> list[Option]:
    """Return what is chosen by name ("We will use RQ"), by number ("Option B") or by a mark ("(chosen)")."""
    by_name = [option for statement in statements for option in choices(statement)]
    by_mark = [option for option in listed if _MARKED_AS_CHOSEN.search(option.sentence[:_NAME_CHARACTERS])]
    return by_name + _chosen_by_number(statements, listed) + by_mark


def _chosen_by_number(statements: list[Statement], listed: list[Option]) -> list[Option]:
    """Return the listed option that the decision opens by naming as "option B" or "the second option"."""
    opening = next((each.text for each in statements if each.is_decision and each.passage is not None), "")
    if not (number := number_chosen(opening)):
        return []
    if labelled := [option for option in listed if OPTION_LABEL.match(option.sentence)]:
        return [option for option in labelled if number_in(option.sentence) == number]
    return listed[number - 1 : number]


def _endorsed(
    statements: list[Statement], chosen: list[Option], stated: list[Option], listed: list[Option]
) -> frozenset[str]:
    """Return the terms that the record stands for. Those of what it chose always count."""
    affirmed = _affirmed(statements, chosen, listed)
    doubtful = _only_mentioned(stated, listed, affirmed) - _terms_of(chosen)
    return affirmed - doubtful


def _affirmed(statements: list[Statement], chosen: list[Option], listed: list[Option]) -> frozenset[str]:
    """Return the terms of what was chosen, and those that the title and the decision's opening affirm."""
    decisions = [each for each in statements if each.is_decision]
    opening = map(affirmed_part, decisions[: 1 + _OPENING_SENTENCES])
    affirmed = prose_terms("\n\n".join([*(option.name for option in chosen), *opening])).all
    if chosen or not listed or any(_is_mostly(option.name, affirmed) for option in listed):
        return affirmed
    # The opening does not name the winner, so any option that the decision speaks of may be it.
    spoken_of = prose_terms("\n\n".join(map(affirmed_part, decisions))).all
    return affirmed | _terms_of([option for option in listed if _is_mostly(option.name, spoken_of)])


def _only_mentioned(stated: list[Option], listed: list[Option], affirmed: frozenset[str]) -> set[str]:
    """Return the terms that the title or the opening may have without endorsing them.

    "RQ or Celery" does not endorse what is then turned down outright, and "HTTP requests use httpx" does not
    endorse the `requests` that it lists as an alternative.
    """
    names = (re.sub(r"^the | (?:library|package|gem)$", "", each.name) for each in stated if each.is_outright)
    outright = {term_of(name) for name in names}
    everyday = {term for option in listed if not is_unmistakable_tool(term := term_of(option.name))}
    return outright | {term for term in everyday if has_rival_among(term, affirmed)}


def _listed(record: Record) -> Iterator[Option]:
    """Yield the options that have a heading, an item or a row among the alternatives or the non-goals."""
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        headings = passage.heading.split(" > ")
        if _NON_GOALS.fullmatch(heading_name(headings[-1])):
            yield from (each for each in _items(passage, number) if not _LEAVES_ALONE.match(each.name))
        elif passage.role is Role.ALTERNATIVES:
            if heading := _option_heading(headings):
                reason = " ".join(sentences_of(passage.text)[:1])
                yield from named_option(_name_in(heading), Statement(f"{heading}: {reason}", number))
            yield from _items(passage, number, only_headings=bool(heading))


def _rivals_in_prose(record: Record, endorsed: frozenset[str]) -> Iterator[Option]:
    """Yield each rival of a chosen tool that opens a paragraph among the alternatives."""
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        if passage.role is Role.ALTERNATIVES:
            for paragraph in FENCED_CODE.sub("", passage.text).split("\n\n"):
                sentence = " ".join(sentences_of(paragraph)[:1])
                name = None if _ITEM.match(paragraph) or paragraph[:1] in "| " else NAME.match(sentence)
                if name and has_rival_among(term_of(name[0]), endorsed):
                    yield from named_option(name[0], Statement(sentence, number))


def _option_heading(headings: list[str]) -> str:
    """Return the heading that names the option which a passage is about, or "" if it is about them all."""
    for depth, heading in enumerate(headings):
        if role_of(headings[: depth + 1], is_decision=True) is Role.ALTERNATIVES:
            names_one = _OPTION_NUMBER.match(heading) and not heading.lower().startswith("rejected")
            return heading if names_one else next(iter(headings[depth + 1 :]), "")
    return ""


def _items(passage: Passage, number: int, only_headings: bool = False) -> Iterator[Option]:
    lines = FENCED_CODE.sub("", passage.text).split("\n")
    is_in_remarks = only_headings
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _TABLE_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(following):  # The head of a table.
            continue
        text = strip_markdown(line)
        is_row = line.startswith("|")
        name = _name_in(strip_markdown(line.split("|")[1]) if is_row else text)
        if line.startswith("#") or _OPTION_NUMBER.match(text) or (_REMARK.match(text) and len(text) < 16):
            # Under the heading of one option, or under "Pros", the items are remarks.
            is_in_remarks = True
        elif is_in_remarks or not (is_row or _ITEM.match(line)):
            continue
        if not _REMARK.match(name):
            yield from named_option(name, Statement(text, number))


def _forbidden(record: Record) -> tuple[Option, ...]:
    return tuple(Option(name, f"forbids: {name}", None, is_stated=True) for name in record.forbids)


def _name_in(text: str) -> str:
    return option_name(_OPTION_NUMBER.sub("", text))


def _without_aside(name: str) -> str:
    """Drop what only spells out an abbreviation, as in "KCL (Kubernetes Configuration Language)"."""
    short, _, aside = name.partition(" (")
    return short if short.upper() == "".join(word[0] for word in aside.split()).upper() else name


def _is_mostly(name: str, terms: frozenset[str]) -> bool:
    words = prose_terms(name).words - _FILLER
    if len(words) == 1:  # The J of AssertJ is no word, but it sets the name apart from "assertions".
        words = prose_terms(name).all - _FILLER if " " not in name else words
    return len(words - terms) * 5 <= len(words)


def _terms_of(options: Sequence[Option]) -> frozenset[str]:
    return prose_terms("\n\n".join(option.name for option in options)).all


def _distinct(options: list[Option]) -> tuple[Option, ...]:
    by_name: dict[str, Option] = {}
    for option in options:
        by_name.setdefault(option.name.casefold(), option)
    return tuple(by_name.values())[:_MOST_OPTIONS]
