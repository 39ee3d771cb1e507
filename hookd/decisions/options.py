"""Reads what a decision chose and what it turned down.

Both come out as short phrases in the record's own words, such as "Celery" or "caching with Redis". Nothing
here knows which phrases are the names of libraries. A change that adds a library says so itself, and the
library is then looked for among the phrases.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hookd.changes.names import prose_terms
from hookd.records import Passage, Record, Role, Status
from hookd.sources.parse.roles import heading_name, role_of
from hookd.text.format import shorten
from hookd.text.markdown import strip_markdown

_MOST_OPTIONS = 40
_MOST_PASSAGES = 60
_LONGEST_NAME_WORDS = 12
_NAME_CHARACTERS = 120
_LONGEST_SENTENCE = 400
_OPENING_SENTENCES = 2  # A decision says what it chose within this many sentences.

_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_BLOCK_START = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+] |\d{1,3}[.)] |\||#|\*\*))")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[^a-z\s])")
_PHRASE_END = re.compile(
    r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|since|as|for|in|to|when|unless|if|which|that|due|so|but|at|on"
    r"|until|from|with|by|via|instead|rather|over|going|anymore|here|directly|is|are|was|will|we)\b",
    re.IGNORECASE,
)
_NAME_END = re.compile(r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|which|is|was|would)\b")
_OPTION_NUMBER = re.compile(
    r"^\W*(?:(?:option|alternative|approach|solution)(?: ?#?\d+\w?| [a-z])\b"
    r"|\d+[.)]|why not\b|rejected\b)\W*",
    re.IGNORECASE,
)

_USE = (
    r"(?:us(?:e|ing)|adopt(?:ing)?|add(?:ing)?|introduc(?:e|ing)|install|import|allow|implement"
    r"|(?:depend|rely) on|(?:switch|migrat|mov)\w* (?:from .{2,60}? )?to)"
)
# In each of these patterns, the phrase that is turned down follows the match. This one counts anywhere.
_WE_REJECTED = r"\b(?:we|team) (?:\w+ )?(?:decided against|rejected|ruled out) (?:using )?"
# These could describe the past in a record's context, or an option that was not taken.
_WE_WILL_NOT = (
    rf"(?:\bwe(?:'ll| will| shall| should| must)?|^)(?: ?not|n't| ?never| no longer) (?:be )?{_USE} ",
    rf"(?:^|\bwe )(?:do not|don't|won't|(?:\w+ )?(?:decided|chosen?|agreed) (?:not to|to not)) {_USE} ",
    rf"\b(?:not|n't) recommend(?:ed to)? {_USE} ",
)
# These are common in descriptions too, so they count only in the decision itself.
_INSTEAD_OF = (
    rf"\b(?:must|should|shall|will|may)(?: not|n't| never| no longer) {_USE} ",
    r"\b(?:instead of|rather than|in place of|in preference to|a replacement for) (?:using )?",
    r"\b(?:migrat|mov|switch|transition)\w* (?:[\w-]+ ){0,4}?(?:away from|off(?: of)?|from(?=.* to )) ",
    r"\breplac(?:e|ing) (?=.{2,80}? (?:with|by) )",
    r"\b(?:chose|chosen|prefer|picked|selected)\b.{2,60}? over ",
    r"(?:^|\bwe will |\bwe'll |\bdecided to |\bwe should )"
    r"(?:stop using|avoid(?: using)?|retire|drop|deprecate|phase out|abandon|remove|ban) ",
)
_WE_CONSIDERED = r"\bwe (?:\w+ )?(?:considered|evaluated|looked at|tried) (?:using )?"
_REJECTIONS = {
    role: [re.compile(pattern, re.IGNORECASE) for pattern in (_WE_REJECTED, *patterns)]
    for role, patterns in {
        Role.CONTEXT: (),
        Role.ALTERNATIVES: (_WE_CONSIDERED,),
        Role.BODY: _WE_WILL_NOT,
        Role.DECISION: (*_WE_WILL_NOT, *_INSTEAD_OF),
    }.items()
}
_REJECTED_SUBJECT = re.compile(
    r"(?:^|[,;] )([^,;]{2,80}?) (?:(?:is|are|was|were|has been|have been) (?:\w+ (?:and |but )?)?"
    r"(?:rejected|ruled out|forbidden|banned|prohibited|not (?:allowed|permitted))"
    r"|(?:must|should|shall|will) (?:not|never|no longer) be used)\b",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"\bchosen (?:option|alternative|solution|approach)\W+|\bin favou?r of |\breplac\w+ .{2,80}? (?:with|by) "
    r"|(?:^(?:to )?|\bwe(?:'ll| should| are going to)? |\b(?:will|shall|must) "
    r"|\b(?:decided?|choose|chose|chosen|agreed?|propose|decision is) to )"
    r"(?:(?:continue|start) (?:to )?|be )?(?:us(?:e|ing)|adopt|go with|standardi[sz]e on|stay (?:on|with)) "
    r"|\b(?:migrat|mov|switch)\w* (?:[\w-]+ ){0,6}?to "
    r"|\bwe (?:have )?(?:chose|chosen|selected|picked) (?!to|not)",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(r"\b(?:if|might|could|whether)\b|\?", re.IGNORECASE)
_NEGATED = re.compile(r"(?:\b(?:not|never|against)|n't) (?:\w+ ){0,2}$", re.IGNORECASE)
_MARKED_AS_CHOSEN = re.compile(
    r"[(\[](?:selected|chosen|preferred|accepted|recommended)[)\]]|✅", re.IGNORECASE
)
_NON_GOALS = re.compile(r"non-?goals?|out of scope")
# These start a remark about an option, and not the name of one.
_REMARK = re.compile(
    r"(?:good|bad|neutral|pros?|cons?|(?:dis)?advantages?|benefits?|drawbacks?|risks?|notes?|why|rationale"
    r"|reasons?|verdict|description|summary|examples?|details|strengths|weaknesses|(?:positive|negative)s?"
    r"|alternatives?|options?|comparison|context|decision|approach|status|costs?)\b|[-+]",
    re.IGNORECASE,
)
_TABLE_RULE = re.compile(r"\|[-|: ]*-[-|: ]*")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +\S|#{2,6} |\*\*")


class Option(NamedTuple):
    name: str
    sentence: str  # The words of the record that say so.
    passage: int | None  # None for the title and the front matter.
    is_stated: bool = False  # A sentence turns it down. Otherwise it is listed, and another was chosen.


class Options(NamedTuple):
    chosen: tuple[Option, ...] = ()
    rejected: tuple[Option, ...] = ()
    forbidden: tuple[Option, ...] = ()  # By its front matter.
    endorsed: frozenset[str] = frozenset()  # The terms of the title and of what was chosen.
    turned_down: frozenset[str] = frozenset()  # The other terms of the rejected options.


@lru_cache(maxsize=512)
def options_of(record: Record) -> Options:
    statements = list(_statements(record))
    chosen = [option for statement in statements for option in _choices(statement)]
    stated = [option for statement in statements for option in _rejections(statement)]
    if record.status is Status.REJECTED:  # What a rejected record proposes is what was turned down.
        proposed = [option._replace(is_stated=True) for option in chosen if option.passage is None]
        return Options((), tuple(proposed), _forbidden(record), turned_down=_terms_of(proposed))
    listed = list(_listed(record))
    chosen += [option for option in listed if _MARKED_AS_CHOSEN.search(option.sentence[:_NAME_CHARACTERS])]
    endorsed = prose_terms("\n\n".join(_affirmed(statements, chosen))).all
    # An option that adds nothing to what was chosen is the chosen one, listed among the others.
    listed = [option for option in listed if not _is_mostly(_without_aside(option.name), endorsed)]
    rejected = _distinct(stated + listed)
    return Options(_distinct(chosen), rejected, _forbidden(record), endorsed, _terms_of(rejected) - endorsed)


def rejected_phrases(sentence: str) -> list[str]:
    """Return what one sentence says not to use, or to stop using."""
    return [option.name for option in _rejections(_Statement(sentence, None, Role.DECISION))]


def sentences_of(markdown: str) -> list[str]:
    """Split markdown into plain sentences. Each list item or table row starts one, and code is dropped."""
    blocks = map(strip_markdown, _BLOCK_START.split(_FENCED.sub("\n", markdown).replace("’", "'")))
    return [sentence for block in blocks for sentence in _SENTENCE_END.split(block) if sentence]


class _Statement(NamedTuple):
    text: str
    passage: int | None
    role: Role = Role.BODY  # One of those in `_REJECTIONS`.

    @property
    def is_decision(self) -> bool:
        return self.role is Role.DECISION


def _statements(record: Record) -> Iterator[_Statement]:
    if not record.is_captured:  # A memory's title is only its first words.
        yield _Statement(record.title, None, Role.DECISION)
    has_decision = any(passage.role is Role.DECISION for passage in record.passages)
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        role = Role.DECISION if passage.role is Role.BODY and not has_decision else passage.role
        if role is not Role.REMOVED:
            role = role if role in _REJECTIONS else Role.BODY
            yield from (_Statement(text, number, role) for text in sentences_of(passage.text))


def _choices(statement: _Statement) -> Iterator[Option]:
    if statement.is_decision and not _CONDITIONAL.search(statement.text):
        for found in _CHOICE.finditer(statement.text):
            if _NEGATED.search(statement.text, 0, found.start()):
                continue
            rest = statement.text[found.end() :]
            is_named_option = found[0].lower().startswith("chosen")
            yield from _option(_first_part(rest, _NAME_END if is_named_option else _PHRASE_END), statement)


def _rejections(statement: _Statement) -> Iterator[Option]:
    text = statement.text
    for pattern in _REJECTIONS[statement.role]:
        for found in pattern.finditer(text):
            if not (_CONDITIONAL.search(text, 0, found.start()) or _NEGATED.search(text, 0, found.start())):
                yield from _option(_listed_phrases(text[found.end() :]), statement, is_stated=True)
    for found in _REJECTED_SUBJECT.finditer(text):
        yield from _option(found[1], statement, is_stated=True)


def _listed_phrases(text: str) -> str:
    """Return the first phrase, or all of a list such as "Moment, Luxon or Day.js"."""
    series = re.match(r"(?:[^\s,]+(?: [^\s,]+)?, ){1,6}(?:[^\s,]+(?: [^\s,]+)? )?(?:or|and|nor) ", text)
    start = series.end() if series else 0
    return text[:start] + _first_part(text[start:], _PHRASE_END)


def _affirmed(statements: list[_Statement], chosen: list[Option]) -> Iterator[str]:
    """Yield what was chosen, and the title and opening of the decision without what they turn down."""
    yield from (option.name for option in chosen)
    for statement in [each for each in statements if each.is_decision][: 1 + _OPENING_SENTENCES]:
        text = re.split(r"\bbecause\b", statement.text)[0]
        for option in _rejections(statement):
            text = text.replace(option.name, ".\n\n")
        yield text


def _listed(record: Record) -> Iterator[Option]:
    """Yield the options that have a heading, an item or a row among the alternatives or the non-goals."""
    for number, passage in enumerate(record.passages[:_MOST_PASSAGES]):
        headings = passage.heading.split(" > ")
        if _NON_GOALS.fullmatch(heading_name(headings[-1])):
            yield from _items(passage, number)
        elif passage.role is Role.ALTERNATIVES:
            if heading := _option_heading(headings):
                reason = " ".join(sentences_of(passage.text)[:1])
                yield from _option(_name_in(heading), _Statement(f"{heading}: {reason}", number))
            yield from _items(passage, number, only_headings=bool(heading))


def _option_heading(headings: list[str]) -> str:
    """Return the heading that names the option which a passage is about, or "" if it is about them all."""
    for depth, heading in enumerate(headings):
        if role_of(headings[: depth + 1], is_decision=True) is Role.ALTERNATIVES:
            names_one = _OPTION_NUMBER.match(heading) and not heading.lower().startswith("rejected")
            return heading if names_one else next(iter(headings[depth + 1 :]), "")
    return ""


def _items(passage: Passage, number: int, only_headings: bool = False) -> Iterator[Option]:
    lines = _FENCED.sub("", passage.text).split("\n")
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
            yield from _option(name, _Statement(text, number))


def _forbidden(record: Record) -> tuple[Option, ...]:
    return tuple(Option(name, f"forbids: {name}", None, is_stated=True) for name in record.forbids)


def _name_in(text: str) -> str:
    return _first_part(_OPTION_NUMBER.sub("", text), _NAME_END)


def _first_part(text: str, end: re.Pattern[str]) -> str:
    return end.split(text, maxsplit=1)[0]


def _option(name: str, statement: _Statement, is_stated: bool = False) -> Iterator[Option]:
    """Yield an option, unless its name is empty or too long to be one."""
    name = name.strip(" \"'“”*_.")
    if prose_terms(name).words and len(name.split()) <= _LONGEST_NAME_WORDS:
        yield Option(name, shorten(statement.text, _LONGEST_SENTENCE), statement.passage, is_stated)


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


_FILLER = prose_terms("use library option approach keep continue").words
