"""Reads what one English sentence chooses or turns down, as in "We will use RQ instead of Celery".

Above each pattern is a text that it matches.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookd.checks.guesses.names import prose_terms
from hookd.records import Role
from hookd.text.format import shorten
from hookd.text.markdown import FENCED_CODE, strip_markdown

_LONGEST_NAME_WORDS = 12
_LONGEST_SENTENCE = 400

# Where a name ends

# "Celery for reports"
_PHRASE_END = re.compile(
    r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|since|as|for|in|to|when|unless|if|which|that|due|so|but|at|on"
    r"|until|from|with|by|via|instead|rather|over|going|anymore|here|directly|is|are|was|will|we|such as"
    r"|and (?:do|don't|will|not|never|avoid|against|neglected|rejected))\b| \((?:not |e\.g\.|such as )",
    re.IGNORECASE,
)
# "Caching with Redis, because it is fast"
_NAME_END = re.compile(r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|which|is|was|would)\b")
# "Moment, Luxon or Day.js", up to the last name.
_SERIES = re.compile(
    r"(?:(?!use |prefer |but )[^\s,]+(?: [^\s,]+)?, ){1,6}"
    r"(?:(?!use |prefer |but )(?:[^\s,]+(?: [^\s,]+)? )?(?:or|and|nor) |(?=[^\s,]+(?: \(\w+\)\.?)?$))"
)
# "an ORM, such as Prisma"
_EXAMPLES = re.compile(r",? \(?(?:such as|e\.g\.,?|for example,?) ")
# " because it is slow", or the end of the sentence. Either leaves a ban without a limit.
_OUTRIGHT_END = re.compile(r"\W*(?:$|because\b)")

# Wordings that are followed by what they turn down

_USE = (
    r"(?:us(?:e|ing)|adopt(?:ing)?|add(?:ing)?|introduc(?:e|ing)|install|import|allow|implement|choose"
    r"|(?:bring|pull) in|(?:depend|rely) on|(?:switch|migrat|mov)\w* (?:from .{2,60}? )?to)"
)
_CLAUSE_START = r"(?:^|[;:,] |\b(?:and|but|so|please) )"
# "We also considered Celery"
_WE_CONSIDERED = r"\bwe (?:\w+ )?(?:considered|evaluated|looked at|tried) (?:using )?"
# "Alternatives considered: Celery"
_ALTERNATIVES_LINE = r"^alternatives(?: considered)?: "

# These count anywhere in a record.
_WE_REJECTED = (
    # "We decided against Celery"
    r"\b(?:we|team) (?:\w+ )?(?:decided against|rejected|ruled out|turned down) (?:using )?",
    # "Rejected alternatives: Celery"
    r"^(?:rejected|ruled out|banned|forbidden)(?: (?:alternative|option|librar|tool)\w+)?: ",
)
# These do not count in a record's context or alternatives, where they may describe the past or an option.
_WE_WILL_NOT = (
    # "We will not use Celery"
    r"(?:\bwe(?:'ll|'re| will| shall| should| must| are| can)?|^)(?: ?not|n't| ?never| no longer) "
    rf"(?:be |going to )?{_USE} ",
    # "Use RQ, and do not add Celery"
    rf"(?:{_CLAUSE_START}|\bwe (?:\w+ly )?)"
    rf"(?:do not|don't|won't|never|(?:\w+ )?(?:decided|chosen?|agreed) (?:not to|to not)) {_USE} ",
    # "It is not recommended to use Celery"
    rf"\b(?:not|n't) recommend(?:ed to)? {_USE} ",
    # "Services must not import Celery"
    rf"\b(?:must|shall)(?: not|n't| never) {_USE} ",
    # "No service may depend on Celery"
    rf"{_CLAUSE_START}(?:nobody|no(?: \w+){{1,3}}) (?:may|must|shall|should) {_USE} ",
    # "We use neither Celery nor Huey"
    rf"\b{_USE} neither ",
)
# These are common in descriptions too, so they count only in the decision itself.
_INSTEAD_OF = (
    # "Workers should not use Celery"
    rf"\b(?:should|will|may)(?: not|n't| never| no longer) {_USE} ",
    # "Use RQ instead of Celery"
    r"\b(?:instead of|rather than|in place of|in preference to|a replacement for) (?:using )?",
    # "Move all jobs away from Celery"
    r"\b(?:migrat|mov|switch|transition)\w* (?:[\w-]+ ){0,4}?(?:away from|off(?: of)?|from(?=.* to )) ",
    # "Replace Celery with RQ"
    r"\breplac(?:e|ing) (?=.{2,80}? (?:with|by) )",
    # "RQ replaces Celery"
    r"\b(?:replaces|will replace) (?!adr|.{2,80}? (?:with|by) )",
    # "We chose RQ over Celery"
    r"\b(?:cho(?:se|sen|ose)|prefer(?:red)?|pick(?:ed)?|selected|(?:go|went) with)\b.{0,60}? over ",
    # "We will stop using Celery"
    r"(?:^|\bwe (?:will |are |should )?|\bwe'll |\bdecided to )"
    r"(?:stop using|avoid(?: using)?|retire|drop(?:ping)?|deprecate|phase out|abandon|ban|forbid) ",
    # "We will remove Celery"
    r"(?:^|\bwe will |\bwe'll |\bdecided to |\bwe should )remove ",
    # "We decided for RQ and against Celery"
    r"(?:\bwe (?:reject|did not choose)|\band (?:avoid|neglected)|\bdecided? for .{2,60}? and against) ",
    # "Use RQ, not Celery"
    r"(?:, (?:and )?| and | \()(?:not|never) (?:on |with )?(?=[^\s,]+(?: (?:or|nor) \S+)?(?:[,;)]|$))",
    # "No Celery"
    r"^no (?=(?-i:[A-Z])\S+$)",
    # "We tried Celery but it lost jobs"
    rf"{_WE_CONSIDERED}(?=[^;]{{2,60}}? (?:but|and rejected) )",
    _ALTERNATIVES_LINE,
)


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_REJECTIONS = {
    Role.CONTEXT: _compiled(*_WE_REJECTED),
    Role.ALTERNATIVES: _compiled(*_WE_REJECTED, _WE_CONSIDERED, _ALTERNATIVES_LINE),
    Role.BODY: _compiled(*_WE_REJECTED, *_WE_WILL_NOT),
    Role.DECISION: _compiled(*_WE_REJECTED, *_WE_WILL_NOT, *_INSTEAD_OF),
}

# Wordings that capture what they turn down

_TURNED_DOWN = r"(?:rejected|ruled out|turned down|forbidden|banned|prohibited|disallowed|off the table)"
# "Celery was ruled out"
_REJECTED_SUBJECT = re.compile(
    r"(?:^|[,;] )((?:[^\s,;]+, (?=[^;]{2,40} and )){0,5}[^,;]{2,80}?) "
    rf"(?:(?:is|are|was|were|has been|have been) (?:(?!not |never )\w+ (?:and |but )?)?{_TURNED_DOWN}"
    r"|(?:is|are|was|were)(?: not|n't| no longer) (?:allowed|permitted|chosen|to be used)"
    r"|(?:was|were) considered,? but|(?:must|should) be avoided"
    r"|(?:must|should|shall|will|may) (?:not|never|no longer) be (?:used|added|introduced|imported))\b",
    re.IGNORECASE,
)
# "Celery will be phased out"
_REPLACED_SUBJECT = re.compile(
    r"^(\S+(?: \S+)?) (?:is|are|will be) (?:deprecated|retired|dropped|phased out|replaced (?:by|with))\b"
)
# "We will not use:\n- Celery"
_REJECTED_LIST = re.compile(
    rf"^(.{{0,200}}(?:(?:not|never|n't)\W{{1,3}}{_USE}(?: the following| these)?|{_TURNED_DOWN}|not allowed)"
    r"(?: \w+)?)\**:\**\n+((?:[-*+] .*\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)

# Wordings that are followed by what they choose

_CHOICES = (
    # "Chosen option: RQ"
    r"\bchosen (?:option|alternative|solution|approach)\W+",
    # "We drop Celery in favour of RQ"
    r"\bin favou?r of ",
    # "Replace Celery with RQ"
    r"\breplac\w+ .{2,80}? (?:with|by) ",
    # "We agreed to adopt RQ"
    r"(?:^(?:to )?|\bwe(?:'ll| should| are going to)? |\b(?:will|shall|must) "
    r"|\b(?:decided?|choose|chose|chosen|agreed?|propose|decision is) to )"
    r"(?:(?:continue|start) (?:to )?|be )?(?:us(?:e|ing)|adopt|go with|standardi[sz]e on|stay (?:on|with)) "
    r"(?!neither)",
    # "We decided for RQ"
    r"\bdecided? for ",
    # "Move all jobs to RQ"
    r"\b(?:migrat|mov|switch)\w* (?:[\w-]+ ){0,6}?to ",
    # "We have picked RQ"
    r"\bwe (?:have )?(?:chose|chosen|selected|picked) (?!to|not)",
)
_CHOICE = re.compile("|".join(_CHOICES), re.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
# "We take option B"
OPTION_LABEL = re.compile(
    rf"\b(?:option|alternative) #?(\d|[a-e])\b|\b({'|'.join(_ORDINALS)}) (?:option|alternative)\b",
    re.IGNORECASE,
)

# Words that take the force out of a wording

# "We might use RQ"
_CONDITIONAL = re.compile(r"\b(?:(?<!even )if|might|could|whether)\b|\?", re.IGNORECASE)
# "We have not yet ", before the wording.
_NEGATED = re.compile(r"(?:\b(?:not|never|against)|n't) (?:\w+ ){0,2}$", re.IGNORECASE)
# "We currently run cron ", before the wording. It describes how things are, and decides nothing.
_PRESENT = re.compile(r"\bcurrently(?: (?!but |and )[^\s,;]+){0,8} $", re.IGNORECASE)
# "anything other than RQ", which does not turn RQ down.
_EXCEPTION = re.compile(r"\b(?:other than|except|besides|without)\b", re.IGNORECASE)
# "RQ is simpler than Celery", which does not affirm Celery.
_COMPARISON = re.compile(r"\b(?:because|unlike|(?<!other )than|compared (?:to|with))\b", re.IGNORECASE)
# "Celery is too heavy"
_CRITICISM = re.compile(r"\S+ (?:(?:is|was|are|were) too|lacks|would)\b")


class Option(NamedTuple):
    name: str
    sentence: str  # The words of the record that say so.
    passage: int | None  # None for the title and the front matter.
    is_stated: bool = False  # A sentence turns it down. Otherwise it is listed, and another was chosen.
    is_outright: bool = False  # It says "Do not use X", and not merely "Do not use X for reports".


class Statement(NamedTuple):
    text: str
    passage: int | None
    role: Role = Role.BODY  # One of those in `_REJECTIONS`.

    @property
    def is_decision(self) -> bool:
        return self.role is Role.DECISION


def choices(statement: Statement) -> Iterator[Option]:
    """Yield what a sentence of the decision chooses."""
    text = statement.text
    if not statement.is_decision or _CONDITIONAL.search(text):
        return
    for wording in _CHOICE.finditer(text):
        is_negated = _NEGATED.search(text, 0, wording.start())
        opens_a_ban = wording.start() == 0 and _REJECTED_SUBJECT.match(text)  # "Using Celery is forbidden"
        if is_negated or opens_a_ban:
            continue
        # After "Chosen option:" comes a whole name, such as "Caching with Redis".
        end = _NAME_END if wording[0].lower().startswith("chosen") else _PHRASE_END
        yield from named_option(_first_part(text[wording.end() :], end), statement)


def rejections(statement: Statement) -> Iterator[Option]:
    """Yield what a sentence turns down. Its role decides which wordings count."""
    for pattern in _REJECTIONS[statement.role]:
        for wording in pattern.finditer(statement.text):
            if _is_meant(statement.text[: wording.start()]):
                yield from _rejected_after(wording, statement)
    yield from _rejected_subjects(_REJECTED_SUBJECT, statement)
    if statement.is_decision:
        yield from _rejected_subjects(_REPLACED_SUBJECT, statement)


def rejected_phrases(sentence: str) -> list[str]:
    """Return what one sentence says not to use, or to stop using."""
    return [option.name for option in rejections(Statement(sentence, None, Role.DECISION))]


def _is_meant(before: str) -> bool:
    """Tell whether a wording holds, given the words before it."""
    return not (_CONDITIONAL.search(before) or _NEGATED.search(before) or _PRESENT.search(before))


def _rejected_subjects(pattern: re.Pattern[str], statement: Statement) -> Iterator[Option]:
    """Yield the phrase that comes before words such as "was ruled out"."""
    for wording in pattern.finditer(statement.text):
        if not _EXCEPTION.search(wording[1]):
            is_outright = wording.start() == 0 and bool(_OUTRIGHT_END.match(statement.text, wording.end()))
            yield from named_option(wording[1], statement, is_stated=True, is_outright=is_outright)


def _rejected_after(wording: re.Match[str], statement: Statement) -> Iterator[Option]:
    """Yield the phrase that follows words such as "we will not use", and the examples that it gives."""
    rest = statement.text[wording.end() :]
    phrase = _listed_phrases(rest)
    if _EXCEPTION.search(phrase):
        return
    is_outright = wording.start() == 0 and bool(_OUTRIGHT_END.match(rest, len(phrase)))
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
    before_label = _first_part(sentence, OPTION_LABEL)
    return 0 if _NEGATED.search(before_label) else number_in(sentence)


def number_in(text: str) -> int:
    """Return the number of the first option that a text refers to, or 0 if it refers to none."""
    if not (found := OPTION_LABEL.search(text)):
        return 0
    label = (found[1] or found[2]).lower()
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
