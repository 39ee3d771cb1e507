"""Reads what one English sentence chooses or turns down, as in "We will use RQ instead of Celery"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookd.checks.names import prose_terms
from hookd.records import Role
from hookd.text.format import shorten
from hookd.text.markdown import FENCED_CODE, strip_markdown

_LONGEST_NAME_WORDS = 12
_LONGEST_SENTENCE = 400

_PHRASE_END = re.compile(
    r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|since|as|for|in|to|when|unless|if|which|that|due|so|but|at|on"
    r"|until|from|with|by|via|instead|rather|over|going|anymore|here|directly|is|are|was|will|we|such as"
    r"|and (?:do|don't|will|not|never|avoid|against|neglected|rejected))\b| \((?:not |e\.g\.|such as )",
    re.IGNORECASE,
)
_NAME_END = re.compile(r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|which|is|was|would)\b")

_USE = (
    r"(?:us(?:e|ing)|adopt(?:ing)?|add(?:ing)?|introduc(?:e|ing)|install|import|allow|implement|choose"
    r"|(?:bring|pull) in|(?:depend|rely) on|(?:switch|migrat|mov)\w* (?:from .{2,60}? )?to)"
)
_CLAUSE_START = r"(?:^|[;:,] |\b(?:and|but|so|please) )"
_WE_CONSIDERED = r"\bwe (?:\w+ )?(?:considered|evaluated|looked at|tried) (?:using )?"
_ALTERNATIVES_LINE = r"^alternatives(?: considered)?: "
# In each of these patterns, the phrase that is turned down follows the match. These count anywhere.
_WE_REJECTED = (
    r"\b(?:we|team) (?:\w+ )?(?:decided against|rejected|ruled out|turned down) (?:using )?",
    r"^(?:rejected|ruled out|banned|forbidden)(?: (?:alternative|option|librar|tool)\w+)?: ",
)
# These could describe the past in a record's context, or an option that was not taken.
_WE_WILL_NOT = (
    r"(?:\bwe(?:'ll|'re| will| shall| should| must| are| can)?|^)(?: ?not|n't| ?never| no longer) "
    rf"(?:be |going to )?{_USE} ",
    rf"(?:{_CLAUSE_START}|\bwe (?:\w+ly )?)"
    rf"(?:do not|don't|won't|never|(?:\w+ )?(?:decided|chosen?|agreed) (?:not to|to not)) {_USE} ",
    rf"\b(?:not|n't) recommend(?:ed to)? {_USE} ",
    rf"\b(?:must|shall)(?: not|n't| never) {_USE} ",
    rf"{_CLAUSE_START}(?:nobody|no(?: \w+){{1,3}}) (?:may|must|shall|should) {_USE} ",
    rf"\b{_USE} neither ",
)
# These are common in descriptions too, so they count only in the decision itself.
_INSTEAD_OF = (
    rf"\b(?:should|will|may)(?: not|n't| never| no longer) {_USE} ",
    r"\b(?:instead of|rather than|in place of|in preference to|a replacement for) (?:using )?",
    r"\b(?:migrat|mov|switch|transition)\w* (?:[\w-]+ ){0,4}?(?:away from|off(?: of)?|from(?=.* to )) ",
    r"\breplac(?:e|ing) (?=.{2,80}? (?:with|by) )",
    r"\b(?:replaces|will replace) (?!adr|.{2,80}? (?:with|by) )",
    r"\b(?:cho(?:se|sen|ose)|prefer(?:red)?|pick(?:ed)?|selected|(?:go|went) with)\b.{0,60}? over ",
    r"(?:^|\bwe (?:will |are |should )?|\bwe'll |\bdecided to )"
    r"(?:stop using|avoid(?: using)?|retire|drop(?:ping)?|deprecate|phase out|abandon|ban|forbid) ",
    r"(?:^|\bwe will |\bwe'll |\bdecided to |\bwe should )remove ",
    r"(?:\bwe (?:reject|did not choose)|\band (?:avoid|neglected)|\bdecided? for .{2,60}? and against) ",
    r"(?:, (?:and )?| and | \()(?:not|never) (?:on |with )?(?=[^\s,]+(?: (?:or|nor) \S+)?(?:[,;)]|$))",
    r"^no (?=(?-i:[A-Z])\S+$)",
    rf"{_WE_CONSIDERED}(?=[^;]{{2,60}}? (?:but|and rejected) )",
    _ALTERNATIVES_LINE,
)
_REJECTIONS = {
    role: [re.compile(pattern, re.IGNORECASE) for pattern in (*_WE_REJECTED, *patterns)]
    for role, patterns in {
        Role.CONTEXT: (),
        Role.ALTERNATIVES: (_WE_CONSIDERED, _ALTERNATIVES_LINE),
        Role.BODY: _WE_WILL_NOT,
        Role.DECISION: (*_WE_WILL_NOT, *_INSTEAD_OF),
    }.items()
}
_TURNED_DOWN = r"(?:rejected|ruled out|turned down|forbidden|banned|prohibited|disallowed|off the table)"
# Here the phrase comes first, and is the pattern's group.
_REJECTED_SUBJECT = re.compile(
    r"(?:^|[,;] )((?:[^\s,;]+, (?=[^;]{2,40} and )){0,5}[^,;]{2,80}?) "
    rf"(?:(?:is|are|was|were|has been|have been) (?:(?!not |never )\w+ (?:and |but )?)?{_TURNED_DOWN}"
    r"|(?:is|are|was|were)(?: not|n't| no longer) (?:allowed|permitted|chosen|to be used)"
    r"|(?:was|were) considered,? but|(?:must|should) be avoided"
    r"|(?:must|should|shall|will|may) (?:not|never|no longer) be (?:used|added|introduced|imported))\b",
    re.IGNORECASE,
)
_REPLACED_SUBJECT = re.compile(
    r"^(\S+(?: \S+)?) (?:is|are|will be) (?:deprecated|retired|dropped|phased out|replaced (?:by|with))\b"
)
# A line such as "We will not use:", and the list under it.
_REJECTED_LIST = re.compile(
    rf"^(.{{0,200}}(?:(?:not|never|n't)\W{{1,3}}{_USE}(?: the following| these)?|{_TURNED_DOWN}|not allowed)"
    r"(?: \w+)?)\**:\**\n+((?:[-*+] .*\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)
# "Anything other than X" and "X without a time limit" do not turn X down.
_EXCEPTION = re.compile(r"\b(?:other than|except|besides|without)\b", re.IGNORECASE)
_EXAMPLES = re.compile(r",? \(?(?:such as|e\.g\.,?|for example,?) ")
_SERIES = re.compile(
    r"(?:(?!use |prefer |but )[^\s,]+(?: [^\s,]+)?, ){1,6}"
    r"(?:(?!use |prefer |but )(?:[^\s,]+(?: [^\s,]+)? )?(?:or|and|nor) |(?=[^\s,]+(?: \(\w+\)\.?)?$))"
)
_OUTRIGHT_END = re.compile(r"\W*(?:$|because\b)")
_COMPARISON = re.compile(r"\b(?:because|unlike|(?<!other )than|compared (?:to|with))\b", re.IGNORECASE)
_CRITICISM = re.compile(r"\S+ (?:(?:is|was|are|were) too|lacks|would)\b")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
OPTION_LABEL = re.compile(
    rf"\b(?:option|alternative) #?(\d|[a-e])\b|\b({'|'.join(_ORDINALS)}) (?:option|alternative)\b",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"\bchosen (?:option|alternative|solution|approach)\W+|\bin favou?r of |\breplac\w+ .{2,80}? (?:with|by) "
    r"|(?:^(?:to )?|\bwe(?:'ll| should| are going to)? |\b(?:will|shall|must) "
    r"|\b(?:decided?|choose|chose|chosen|agreed?|propose|decision is) to )"
    r"(?:(?:continue|start) (?:to )?|be )?(?:us(?:e|ing)|adopt|go with|standardi[sz]e on|stay (?:on|with)) "
    r"(?!neither)|\bdecided? for "
    r"|\b(?:migrat|mov|switch)\w* (?:[\w-]+ ){0,6}?to "
    r"|\bwe (?:have )?(?:chose|chosen|selected|picked) (?!to|not)",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(r"\b(?:(?<!even )if|might|could|whether)\b|\?", re.IGNORECASE)
# A clause with "currently" describes how things are, and decides nothing.
_PRESENT = re.compile(r"\bcurrently(?: (?!but |and )[^\s,;]+){0,8} $", re.IGNORECASE)
_NEGATED = re.compile(r"(?:\b(?:not|never|against)|n't) (?:\w+ ){0,2}$", re.IGNORECASE)


class Option(NamedTuple):
    name: str
    sentence: str  # The words of the record that say so.
    passage: int | None  # None for the title and the front matter.
    is_stated: bool = False  # A sentence turns it down. Otherwise it is listed, and another was chosen.
    is_outright: bool = False  # It says "Do not use X", and not merely "Do not use X for reports".


def rejected_phrases(sentence: str) -> list[str]:
    """Return what one sentence says not to use, or to stop using."""
    return [option.name for option in rejections(Statement(sentence, None, Role.DECISION))]


class Statement(NamedTuple):
    text: str
    passage: int | None
    role: Role = Role.BODY  # One of those in `_REJECTIONS`.

    @property
    def is_decision(self) -> bool:
        return self.role is Role.DECISION


def choices(statement: Statement) -> Iterator[Option]:
    """Yield what a sentence of the decision chooses."""
    if statement.is_decision and not _CONDITIONAL.search(statement.text):
        for found in _CHOICE.finditer(statement.text):
            if _NEGATED.search(statement.text, 0, found.start()):
                continue
            rest = statement.text[found.end() :]
            if not found.start() and _REJECTED_SUBJECT.match(statement.text):  # "Using X is forbidden."
                continue
            is_named_option = found[0].lower().startswith("chosen")
            yield from named_option(
                _first_part(rest, _NAME_END if is_named_option else _PHRASE_END), statement
            )


def rejections(statement: Statement) -> Iterator[Option]:
    """Yield what a sentence turns down. Its role decides which wordings count."""
    text = statement.text
    for pattern in _REJECTIONS[statement.role]:
        for found in pattern.finditer(text):
            if not any(each.search(text, 0, found.start()) for each in (_CONDITIONAL, _NEGATED, _PRESENT)):
                yield from _rejected_after(found, statement)
    replaced = _REPLACED_SUBJECT.finditer(text) if statement.is_decision else ()
    for found in (*_REJECTED_SUBJECT.finditer(text), *replaced):
        if not _EXCEPTION.search(found[1]):
            is_outright = not found.start() and bool(_OUTRIGHT_END.match(text, found.end()))
            yield from named_option(found[1], statement, is_stated=True, is_outright=is_outright)


def _rejected_after(found: re.Match[str], statement: Statement) -> Iterator[Option]:
    """Yield the phrase that follows words such as "we will not use", and the examples that it gives."""
    rest = statement.text[found.end() :]
    phrase = _listed_phrases(rest)
    if _EXCEPTION.search(phrase):
        return
    is_outright = not found.start() and bool(_OUTRIGHT_END.match(rest, len(phrase)))
    # "Celery's pickle serializer" turns down the serializer.
    yield from named_option(phrase.rpartition("'s ")[2], statement, is_stated=True, is_outright=is_outright)
    if examples := _EXAMPLES.match(rest, len(phrase)):
        named = _listed_phrases(rest[examples.end() :].partition(")")[0])
        yield from named_option(named, statement, is_stated=True)


def rejected_items(markdown: str, passage: int) -> Iterator[Option]:
    """Yield the items of each list that follows a line such as "We will not use:"."""
    for opening, items in _REJECTED_LIST.findall(FENCED_CODE.sub("", markdown)):
        for item in map(strip_markdown, items.splitlines()):
            statement = Statement(f"{strip_markdown(opening)}: {item}", passage)
            yield from named_option(_listed_phrases(item), statement, is_stated=True)


def affirmed_part(statement: Statement) -> str:
    """Return a sentence without what it criticises, compares with or turns down."""
    text = "" if _CRITICISM.match(statement.text) else _COMPARISON.split(statement.text)[0]
    for option in rejections(statement):
        text = text.replace(option.name, ".\n\n")
    return text


def number_chosen(sentence: str) -> int:
    """Return the number of the option that a sentence takes, or 0 if it takes none."""
    return 0 if _NEGATED.search(OPTION_LABEL.split(sentence)[0]) else number_in(sentence)


def number_in(text: str) -> int:
    """Return the number of the first option that a text refers to, or 0 if it refers to none."""
    if not (found := OPTION_LABEL.search(text)):
        return 0
    label = found[found.lastindex or 0].lower()
    if label in _ORDINALS:
        return _ORDINALS.index(label) + 1
    return int(label) if label.isdecimal() else "abcde".index(label) + 1


def _listed_phrases(text: str) -> str:
    """Return the first phrase, or all of a list such as "Moment, Luxon or Day.js"."""
    series = _SERIES.match(text)
    start = series.end() if series else 0
    return text[:start] + _first_part(text[start:], _PHRASE_END)


def option_name(text: str) -> str:
    """Return the name that opens a text, without the remark that follows it."""
    return _first_part(text, _NAME_END)


def _first_part(text: str, end: re.Pattern[str]) -> str:
    return end.split(text, maxsplit=1)[0]


def named_option(
    name: str, statement: Statement, is_stated: bool = False, is_outright: bool = False
) -> Iterator[Option]:
    """Yield an option, unless its name is empty or too long to be one."""
    name = name.strip(" \"'“”*_.")
    name = name if "(" in name else name.rstrip(")")
    if prose_terms(name).words and len(name.split()) <= _LONGEST_NAME_WORDS:
        sentence = shorten(statement.text, _LONGEST_SENTENCE)
        yield Option(name, sentence, statement.passage, is_stated, is_outright)
