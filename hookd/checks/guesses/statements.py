"""Reads what one English sentence chooses or turns down, as in "We will use RQ instead of Celery".

Only a few plain wordings are read, and a rejection counts only if nothing limits it. "We will not use Redis
for sessions" says nothing about Redis elsewhere. Above each pattern is a text that it matches.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookd.checks.guesses.names import prose_terms
from hookd.records import Role
from hookd.text.format import shorten

_LONGEST_NAME_WORDS = 12
_LONGEST_REJECTED_WORDS = 4  # More than this is a clause, as in "Rejected: it would hide the errors".
_LONGEST_SENTENCE = 400

# "Celery for reports"
_PHRASE_END = re.compile(
    r"[;:!?(]|[.,](?:\s|$)| [-–—]+ |\s(?:because|since|as|for|in|inside|within|outside|to|which|that|due|so"
    r"|but|at|on|of|from|with|by|via|instead|rather|over|anymore|directly|is|are|was|will|we|such as"
    r"|and (?:do|don't|will|not|never))\b",
    re.IGNORECASE,
)
# "Caching with Redis, because it is fast"
_NAME_END = re.compile(r"[;:!?]|[.,](?:\s|$)| [-–—]+ |\s(?:because|which|is|was|would)\b")
# "Moment, Luxon or Day.js", up to the last name.
_SERIES = re.compile(r"(?:[^\s,]+, ){1,6}(?:(?:[^\s,]+ )?(?:or|and) |(?=[^\s,]+$))")
# " because it is slow", or the end of the clause. Either leaves a rejection without a limit.
_OUTRIGHT_END = re.compile(r"\s*(?:$|[.,;:!)]|[-–—]+ |(?:because|since|due|but|and|anymore)\b)")
# "If jobs are slow, ..." or "In the frontend, ..."
_LIMITED = re.compile(
    r"\b(?:(?<!even )if|might|could|whether|when|unless|until|except|other than|without)\b|\?"
    r"|^(?:in|inside|within|for|on) ",
    re.IGNORECASE,
)
# "RQ is simpler than Celery". What follows is a reason, and neither chooses nor limits anything.
_REASON = re.compile(
    r"\b(?:because|unlike|(?<!other )(?<!rather )than|compared (?:to|with))\b", re.IGNORECASE
)
# "We have not yet ", before a wording.
_NEGATED = re.compile(r"(?:\b(?:not|never|against|rejected)|n't) (?:\w+ ){0,2}$", re.IGNORECASE)

_CHOICES = (
    # "Chosen option: RQ"
    r"\bchosen (?:option|alternative|solution|approach)\W+",
    # "We agreed to adopt RQ"
    r"(?:^(?:to )?|\bwe(?:'ll| should| are going to)? |\b(?:will|shall|must) "
    r"|\b(?:decided?|choose|chose|chosen|agreed?|propose|decision is) to )"
    r"(?:(?:continue|start) (?:to )?|be )?(?:us(?:e|ing)|adopt|go with|standardi[sz]e on|stay (?:on|with)) "
    r"(?!neither)",
    # "We have picked RQ"
    r"\bwe (?:have )?(?:chose|chosen|selected|picked|went with|decided for) (?!to|not)",
    # "Replace Celery with RQ"
    r"(?:^|\b(?:we|will|decided to) )replace (?P<replaced>.{2,60}?) (?:with|by) ",
    # "Move all jobs from Celery to RQ"
    r"(?:^|\b(?:we|will|decided to) )(?:migrate|move|switch) (?:[\w-]+ ){0,4}?"
    r"(?:from (?P<left>.{2,60}?) )?to ",
)
_CHOICE = re.compile("|".join(_CHOICES), re.IGNORECASE)
# " instead of Celery", straight after what is chosen.
_INSTEAD_OF = re.compile(r",? (?:instead of|rather than|over) |, not ")

# "We decided against Celery", "Rejected: Celery". These count anywhere in a record.
_WE_REJECTED = re.compile(
    r"\bwe (?:\w+ )?(?:decided against|rejected|ruled out|turned down) (?:using )?"
    r"|^(?:rejected|ruled out)(?: alternatives?| options?)?: ",
    re.IGNORECASE,
)
# "We will not use Celery", "Avoid Celery". In a record's context, these may only describe how things were.
_WE_WILL_NOT = re.compile(
    r"(?:(?:^|[;,] (?:and )?)(?:do not|don't|never)"
    r"|\bwe(?: \w+ly)?(?:'ll|'re| will| shall| should| must| are| do)?(?: not|n't| won't| never| no longer)) "
    r"(?:be |going to )?(?:us(?:e|ing)|adopt|add|introduce|install|import) "
    r"|(?:^|\bwe (?:will )?)(?:stop using|avoid(?: using)?) ",
    re.IGNORECASE,
)
# "Celery was ruled out". "Is rejected" is left out, as it is mostly said of what a program does with input.
_WAS_REJECTED = re.compile(
    r"(?:using )?(.{2,80}?) (?:(?:was|were|has been|have been) (?:considered (?:and|but) )?"
    r"(?:rejected|ruled out|turned down)|(?:is|are) (?:forbidden|banned)|(?:must|will) not be used)\b",
    re.IGNORECASE,
)


class Option(NamedTuple):
    name: str
    sentence: str  # The words of the record that say so.
    is_stated: bool = False  # A sentence says so. Otherwise it is an item in a list of options.
    is_limited: bool = False  # It is chosen for a purpose or a place, as in "Use RQ for reports".


def choices(sentence: str) -> Iterator[Option]:
    """Yield what a sentence of the decision chooses."""
    for _, name, rest in _choices_in(sentence):
        for option in named_option(name, sentence, is_stated=True):
            yield option._replace(is_limited=not _OUTRIGHT_END.match(rest))


def rejections(sentence: str, role: Role) -> Iterator[Option]:
    """Yield what a sentence turns down outright. The role of its passage decides which wordings count."""
    if _LIMITED.search(_REASON.split(sentence)[0]):
        return
    wordings = list(_WE_REJECTED.finditer(sentence))
    if role not in (Role.CONTEXT, Role.ALTERNATIVES):
        wordings += _WE_WILL_NOT.finditer(sentence)
    texts = [sentence[wording.end() :] for wording in wordings]  # Each starts with what is turned down.
    if (subject := _WAS_REJECTED.match(sentence)) and _OUTRIGHT_END.match(sentence, subject.end()):
        texts.append(subject[1])
    for wording, _, rest in _choices_in(sentence) if role is Role.DECISION else ():
        if instead := _INSTEAD_OF.match(rest):
            texts.append(rest[instead.end() :])
        elif _OUTRIGHT_END.match(rest):
            texts.append(wording["replaced"] or wording["left"] or "")
    for text in texts:
        series = _SERIES.match(text)
        end = _PHRASE_END.search(text, series.end() if series else 0)
        name = text[: end.start()] if end else text
        is_short = all(
            len(part.split()) <= _LONGEST_REJECTED_WORDS for part in re.split(",| or | and ", name)
        )
        if is_short and (not end or _OUTRIGHT_END.match(text, end.start())):
            yield from named_option(name, sentence, is_stated=True)


def affirmed_part(sentence: str) -> str:
    """Return a sentence of the decision without its reasons, and without what it turns down."""
    text = _INSTEAD_OF.split(_REASON.split(sentence)[0])[0]
    for option in rejections(sentence, Role.DECISION):
        text = text.replace(option.name, ".\n\n")
    return text


def option_name(text: str) -> str:
    """Return the name that opens a text, without the remark that follows it."""
    return _NAME_END.split(text, maxsplit=1)[0]


def named_option(name: str, sentence: str, *, is_stated: bool = False) -> Iterator[Option]:
    """Yield an option, unless its name is empty or too long to be one."""
    name = name.strip(" \"'“”*_.")
    name = name if "(" in name else name.rstrip(")")
    if prose_terms(name).words and len(name.split()) <= _LONGEST_NAME_WORDS:
        yield Option(name, shorten(sentence, _LONGEST_SENTENCE), is_stated)


def _choices_in(sentence: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each wording that chooses something, with the name that follows it and the words after that."""
    if re.search(r"\b(?:if|might|could|whether)\b|\?", sentence, re.IGNORECASE) or _WAS_REJECTED.match(
        sentence
    ):
        return
    for wording in _CHOICE.finditer(sentence):
        if not _NEGATED.search(sentence, 0, wording.start()):
            text = sentence[wording.end() :]
            # After "Chosen option:" comes a whole name, such as "Caching with Redis".
            end = _NAME_END if wording[0].lower().startswith("chosen") else _PHRASE_END
            name = end.split(text, maxsplit=1)[0]
            yield wording, name, text[len(name) :]
