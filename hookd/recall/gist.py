"""Says in a few of a decision's own words what it decided, and what it ruled out.

A wrong or empty gist is worse than none, because the title is always there. So whatever cannot be read with
confidence is left out. Options and rulings are recognised by their English wording.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from hookd.records import Passage, Record, Role
from hookd.sources.parse.roles import heading_name, is_verdict
from hookd.text.clean import one_line
from hookd.text.format import shorten
from hookd.text.markdown import FENCED_CODE, UNTICKED, strip_markdown
from hookd.text.redact import redact
from hookd.text.sentences import split_sentences
from hookd.text.terms import terms

_LONGEST_PART = 140
_LONGEST_OPTION = 60
_MOST_OPTIONS = 4
_MOST_PASSAGES = 4
_OPENING_SENTENCES = 4  # A decision says what it chose within this many sentences.
_MOST_SENTENCES = 16

# These terms could stand in any decision, and so tell nothing of one.
FILLER = frozenset(
    terms(
        "accept accepted add adopt adopted adr agree agreed allow alternative approach architectural "
        "architecture based best change choice choose chose chosen continue create decide decided decision "
        "described design document following follows forward going implement implemented introduce make new "
        "option outcome project proceed proposal propose proposed record redacted rfc select selected "
        "solution strategy support team use used using via"
    )
)

_MARKER = r"(?:[-*+]|\d{1,3}[.)]) "
_ITEM = re.compile(rf"\s*{_MARKER}")
# A line that starts in bold may only go on with the sentence above it.
_BLOCK_START = re.compile(
    rf"\n\s*\n|\n(?=\s*{_MARKER}|\||#|\*\*[^*\n]+(?::\*\*|\*\*:))"
    r"|(?<![a-z,])\n(?=\*\*)|(?<=[*:]) *\n(?= *[A-Z])"
)
_UNTICKED_LINE = re.compile(rf"^{UNTICKED.pattern}.*", re.MULTILINE)
_SUBHEADING = re.compile(r"^#{1,6} (.*)", re.MULTILINE)
_NEGATION = re.compile(r"\b(?:not?|non|never|rejected|out of scope)\b|n't\b", re.IGNORECASE)
# "Decision date" and "Requirements" have a decision's words, but do not say what it was.
_BESIDE_THE_DECISION = re.compile(r"decision (?!outcome|summary|details|and\b)[a-z]|.*\brequirements?$")
_HEADING = re.compile(r"^[ \t]*(?:#{1,6} |\|).*", re.MULTILINE)
# "**1. Class Hierarchy for Plugins**", but not "**Use Postgres**" or "**Every price is in cents**".
_BOLD_HEADING = re.compile(r"(?:\d+\. )?\*\*(?!Use )(?:\d+\. )?[A-Z][^*.:]* [^*.:]* [A-Z][\w-]+\*\*")
_ONLY_CODE = re.compile(r"`[^`]*[:=(][^`]*`")  # An example, and not a name such as `pytest`.
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")

# "Chosen option: Go", and not "Chosen for its speed".
_CHOSEN_LABEL = re.compile(
    r"^(?:(?:chosen|selected) (?:option|alternative|approach|solution)s?(?: is|:)"
    r"|(?:chosen|decision|description|summary):) *",
    re.IGNORECASE,
)
# "With this in mind, we will", and not "For unit tests, we will", which limits the decision.
_PREAMBLE = re.compile(
    r"^(?:in the context of|in order to|to (?:address|solve)|with (?:this|that)|based on|as a result"
    r"|after (?:\w+ ){0,2}(?:consider|discuss|review|evaluat|compar|weigh)\w*|given (?:the|this|these)"
    r"|therefore|thus|so|to that end|instead|going forward|for th(?:is|ese))\b.*?(?=\bwe\b)",
    re.IGNORECASE,
)
# "We have decided to " before "use Go", but not before "not use Go".
_WE_WILL = re.compile(
    r"^(?:we(?:'ve| have)? (?:decided|chose|chosen|agreed) to|we(?:'ll| will| are going to)"
    r"|the decision is to|to(?!.*, )) (?!not\b|never\b|no\b|be\b|also\b)",
    re.IGNORECASE,
)
# What may follow a choice without being part of it: a reason, a "see below" or a link. A limit is part of it.
_REASON = re.compile(
    r"(?<=\S)(?:[,.]? (?:in large part |mainly |mostly )?(?:because|since it|as it|due to (?:its|their|the))"
    r"|, due to)\b(?!.*, (?:but only|unless|except|until)\b).*"
    r"| for (?:\w+ ){1,2}reasons?\b.*| \(?see (?:below|above)\)?|: https?://\S+$"
)
_OPEN_BRACKET = re.compile(r" \([^()]*$")
# "go with " in "We will go with option 2", which leaves the option's name to stand alone.
_BEFORE_OPTION = re.compile(
    r"^(?:we |i |the team )?(?:\w+ ){0,4}?(?:with|for|chose|chosen|choose|selected|implement|adopt|use|on) "
    r"(?=(?:option|alternative|approach|solution) ?#?(?:\d|[a-z]\b))",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"\b(?:combin\w+|both|hybrid|mix|all of)\b", re.IGNORECASE)
# An opening such as "The queue is slow" may only lead up to the decision. "Use RQ" is the decision.
_MAY_BE_BACKGROUND = re.compile(r"(?:The|There|We|Our|In|A|One) ")
_DECIDES = re.compile(
    r"\b(?:we(?:'ve| have)? (?:will|shall|decided?|chose|choose|chosen|agreed?|use|adopt|selected|propose)"
    r"|we'll|(?:is|are) going to|will (?:be|use)|must)\b",
    re.IGNORECASE,
)
# "We will not use an ORM" and "Never log a token", but not "This does not scale".
_RULES_OUT = re.compile(
    r"\b(?:(?:must|shall|we will|we should) (?:not|never|no longer)|we won't)\b(?! be able| have to| need)"
    r"|\b(?:(?:decided|chose) (?:against|not to|to not)|we (?:do not|don't|never) use)\b"
    r"|\b(?:is|are) (?:forbidden|prohibited|banned|not allowed)\b|^(?:never|do not|don't|avoid) ",
    re.IGNORECASE,
)
# These send the reader elsewhere, lean on another sentence, or are left over from a template.
_SAYS_NOTHING = re.compile(
    r"\b(?:see(?: the \w+)?|described|outlined|detailed|shown|listed|as|the) (?:below|above)\b"
    r"|\b(?:the following|as follows)\b|\b(?:tbd|todo|to be (?:decided|determined))\b|\?$|\b(?:is|are)$"
    r"|^(?:see|refer to|it|its|they|these|those|that|however|also|but|note|pros?|cons?|good|bad)\b"
    r"|^this\b(?! (?:rfc|adr|proposal)\b)|^[\[{<].*[\]}>]\W*$|\{[^{}]*\b(?:option|title)\b"
    r"|\[(?:option|justification)|the change that we're proposing|this section describes|^describe ",
    re.IGNORECASE,
)
_POINTS_AHEAD = re.compile(r"(?<=\w)[ ,]+(?:(?:with|in|by|using) )?(?:the following|as follows)\b.*", re.I)

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_NUMBERED_OPTION = r"(?i:option|alternative|approach|solution) ?#?(?P<number>\d{1,2}[A-Za-z]?|[A-Z])\b"
# "option 2", "the second option", "option two", "options 2 and 3", or a bare "2" or "B".
_OPTION_REFERENCE = re.compile(
    rf"\b{_NUMBERED_OPTION}|(?i:\b(?:the )?(?P<ordinal>{'|'.join(_ORDINALS)}|last|latter|former) "
    r"(?:option|alternative|approach|solution)\b|\boption (?:one|two|three|four)\b)"
    r"|\b[Oo]ptions #?(?:\d|[A-Z]\b)|^\(?#?(?P<bare>\d|[A-Z])\)?(?:\.?$|(?=,))"
)
# A sentence is seldom taken to end at a number, but "We chose option 2. It is small" does.
_ENDS_IN_NUMBER = re.compile(rf"\b{_NUMBERED_OPTION}\.(?= )")
# The start of "Option 2: Celery", "(#2) Celery", "2. Celery" or "B - Celery".
_OPTION_LABEL = re.compile(
    rf"(?:\b{_NUMBERED_OPTION}(?: (?:is|was) (?:chosen|selected))? ?(?:[:.)]|[-–—](?= ))"
    r"|^\(?#?(?P<bare>\d{1,2}|[A-Z])(?:[.):]| [-–—])) +(?=\S)"
)
# What follows the name in "Celery: a task queue" or "Celery (as today)".
_AFTER_NAME = re.compile(r"(?:: |\. | [-–—] | \(|, (?:which|but)\b).*|[.:]$")
_NUMBER_AFTER_NAME = re.compile(rf" \({_NUMBERED_OPTION}\)")
_STILL_USED = re.compile(r"\b(?:used?|keep|kept|remains?|stays?)\b", re.IGNORECASE)
_OPTIONS_HEADING = re.compile(r"\b(?:options|alternatives)\b", re.IGNORECASE)
_REMARK = re.compile(r"(?:good|bad|neutral|pros?|cons?|(?:dis)?advantages?|why|none|n/a)\b", re.IGNORECASE)


class Gist(NamedTuple):
    decided: str = ""  # It is empty if the title already says as much.
    ruled_out: str = ""


class _Option(NamedTuple):
    number: str  # As the record writes it, such as "2" or "B". It is empty if the record gives none.
    name: str


@lru_cache(maxsize=512)
def gist_of(record: Record) -> Gist:
    options = _options(record)
    sentences = list(islice(_sentences(_deciding_passages(record)), _MOST_SENTENCES))
    opening = sentences[:_OPENING_SENTENCES]
    choice = _choice(opening, options)
    rulings = (_plain(sentence, options) for sentence in sentences if _RULES_OUT.search(sentence))
    ruling = next((each for each in rulings if each and each != choice), "")
    decided = choice if _adds_to(record.title, choice) else ""
    if _RULES_OUT.search(decided) and not ruling:
        decided, ruling = "", decided
    return Gist(_fitted(decided), _fitted(ruling or _passed_over(record.title, choice, options, opening)))


def _deciding_passages(record: Record) -> list[Passage]:
    """An RFC sums itself up better than its detailed design begins. A memory has no sections at all."""
    roles = (Role.SUMMARY, Role.DECISION) if record.family == "rfc" else (Role.DECISION, Role.SUMMARY)
    for role in (*roles, Role.BODY) if record.is_memory else roles:
        found = [passage for passage in record.passages if passage.role is role]
        found = [passage for passage in found if any(map(is_verdict, passage.heading.split(" > ")))] or [
            passage for passage in found if not _is_beside_the_decision(passage.heading)
        ]
        if found:
            return found[:_MOST_PASSAGES]
    return []


def _is_beside_the_decision(heading_path: str) -> bool:
    return any(_BESIDE_THE_DECISION.match(heading_name(heading)) for heading in heading_path.split(" > "))


def _prose(passages: list[Passage]) -> Iterator[str]:
    """Yield the text under each heading, but not under one such as "What we will not do"."""
    for passage in passages:
        parts = [
            passage.heading.rpartition(" > ")[2],
            *_SUBHEADING.split(FENCED_CODE.sub("\n", passage.text)),
        ]
        for heading, text in zip(parts[::2], parts[1::2], strict=True):
            if not _NEGATION.search(heading):
                yield _HEADING.sub("\n", _UNTICKED_LINE.sub("", _IMAGE.sub("", text))).replace("’", "'")


def _sentences(passages: list[Passage]) -> Iterator[str]:
    """Yield the sentences of the prose. One that ends in a colon is completed with the items below it."""
    for text in _prose(passages):
        prose = _ENDS_IN_NUMBER.sub(r"\g<0>\n\n", text)
        unwrapped = (" ".join(block.split()) for block in _BLOCK_START.split(prose))
        blocks = [block for block in unwrapped if strip_markdown(block)]
        is_introduced = False
        for number, block in enumerate(blocks):
            if is_introduced and _ITEM.match(block):  # Alone, an item of "We will not:" says the opposite.
                continue
            if _BOLD_HEADING.fullmatch(block) or _ONLY_CODE.fullmatch(block):
                continue
            *sentences, last = split_sentences(strip_markdown(block)) or [""]
            yield from sentences
            is_introduced = last.endswith(":")
            yield _completed(last, blocks[number + 1 :]) if is_introduced else last


def _completed(lead_in: str, following: list[str]) -> str:
    if _CHOSEN_LABEL.fullmatch(lead_in) and following:
        following = [f"- {following[0]}", *following[1:]]
    items = [split_sentences(strip_markdown(item))[:1] for item in takewhile(_ITEM.match, following)]
    listed = "; ".join(sentence.rstrip(".,;:") for item in items for sentence in item)
    start = _POINTS_AHEAD.sub("", lead_in).rstrip(":")
    if reasons := re.search(r" (?:for|since|as|due to)$", start):
        return start[: reasons.start()]
    if not listed:  # It introduces code or a table.
        is_whole = start == lead_in.rstrip(":") or "with the following" in lead_in
        return start if _DECIDES.search(start) and is_whole else ""
    is_needed = _subjects(start) or _RULES_OUT.search(lead_in) or _NEGATION.search(lead_in)
    return f"{start}: {listed}" if is_needed else listed


def _choice(sentences: list[str], options: list[_Option]) -> str:
    """Return the sentence that announces the choice, or else the first. What follows only explains it."""
    labelled = filter(_CHOSEN_LABEL.match, sentences)
    first = next(filter(None, sentences), "")
    opening = _plain(first, options)
    if _OPTION_REFERENCE.search(first) or (opening and not _MAY_BE_BACKGROUND.match(first)):
        return _plain(next(labelled, first), options)
    announced = (_plain(each, options) for each in (*labelled, *filter(_DECIDES.search, sentences)))
    return next(filter(None, announced), opening)


def _plain(sentence: str, options: list[_Option]) -> str:
    """Return a sentence without its preamble and its reasons, or "" if it cannot stand alone."""
    text = _REASON.sub("", _PREAMBLE.sub("", _CHOSEN_LABEL.sub("", sentence))).strip(" .,:;-–—")
    text = _OPEN_BRACKET.sub("", text)
    if quotation := re.fullmatch(r'["“]([^"“”]*)["”]?', text):
        text = quotation[1].rstrip(".,")
    if not _RULES_OUT.search(text):
        text = _BEFORE_OPTION.sub("", text)
    text = _NUMBER_AFTER_NAME.sub("", _OPTION_LABEL.sub("", text))
    text = _OPTION_REFERENCE.sub(lambda found: _name_of(found, options) or found[0], text)
    if _OPTION_REFERENCE.search(text) or _SAYS_NOTHING.search(text) or not _subjects(text):
        return ""
    rest = _WE_WILL.sub("", text)
    return rest[0].upper() + rest[1:] if rest != text or text.startswith("we") else text


def _name_of(reference: re.Match[str], options: list[_Option]) -> str:
    """Return the name of "option 2" or "the second option", if exactly one option bears that number."""
    number = reference["number"] or reference["bare"]
    if (ordinal := (reference["ordinal"] or "").lower()) in _ORDINALS:
        number = str(_ORDINALS.index(ordinal) + 1)
    names = {option.name for option in options if option.number == number}
    return names.pop() if len(names) == 1 else ""


def _options(record: Record) -> list[_Option]:
    """Return the options that have a heading each or, failing that, those in the first list of options."""
    headings: list[str] = []
    items: list[str] = []
    for passage in record.passages:
        path = passage.heading.split(" > ")
        own = [line for line in _HEADING.findall(passage.text) if line.startswith("#")]
        headings += [each for each in map(strip_markdown, (*path, *own)) if re.match(_NUMBERED_OPTION, each)]
        if passage.role is Role.ALTERNATIVES and _OPTIONS_HEADING.search(path[-1]) and not items:
            above_headings = _HEADING.split(passage.text)[0].split("\n")
            items = [line for line in above_headings if re.match(rf"{_MARKER}|\W*{_NUMBERED_OPTION}", line)]
    numbered = [line for line in items if re.match(_NUMBERED_OPTION, strip_markdown(line))]
    options = map(_option, dict.fromkeys(headings) or numbered or items)
    return [option for option in options if option.name and not _REMARK.match(option.name)]


def _option(line: str) -> _Option:
    position = re.match(r"(\d+)[.)] ", line)
    text = strip_markdown(line)
    label = _OPTION_LABEL.match(text) or re.match(rf"{_NUMBERED_OPTION}(?P<bare>) *", text)
    number = (label["number"] or label["bare"]) if label else position[1] if position else ""
    return _Option(number, _AFTER_NAME.sub("", text[label.end() if label else 0 :]).strip('"'))


def _passed_over(title: str, choice: str, options: list[_Option], opening: list[str]) -> str:
    """Name the other options, but only if it is plain which one won."""
    chosen = _subjects(f"{title} {choice}")
    winners = [option for option in options if _subjects(option.name) and _subjects(option.name) <= chosen]
    if len(winners) != 1 or _SEVERAL.search(choice) or not _has_won(winners[0], choice, opening):
        return ""
    in_use = [
        _subjects(sentence)
        for sentence in opening
        if _STILL_USED.search(sentence) and not _subjects(winners[0].name) <= _subjects(sentence)
    ]
    names = (each.name for each in options if each not in winners and len(each.name) <= _LONGEST_OPTION)
    losers = [name for name in names if not any(_subjects(name) <= subjects for subjects in in_use)]
    return f"Chosen over: {'; '.join(losers[:_MOST_OPTIONS])}" if losers else ""


def _has_won(option: _Option, choice: str, opening: list[str]) -> bool:
    """A choice names an option that it turns down too, as "Move away from Redis" does, but not first."""
    if _NEGATION.search(choice) and not _NEGATION.search(option.name):
        return False
    named = [term for term in terms(choice) if term not in FILLER]
    is_labelled = any(map(_CHOSEN_LABEL.match, opening))
    return not _subjects(option.name).isdisjoint(named if is_labelled else named[:1])


def _adds_to(title: str, sentence: str) -> bool:
    """Under the title "Server-side paging", "Do not use server-side paging" adds its most important word."""
    turns_it_round = _RULES_OUT.search(sentence) and not re.search(r"(?i)\b(?:not?|never|avoid)\b", title)
    return bool(turns_it_round or _subjects(sentence) - _subjects(title))


def _subjects(text: str) -> set[str]:
    return set(terms(text)) - FILLER


def _fitted(text: str) -> str:
    """Without its markdown, a text may show a credential that was not recognised before."""
    return shorten(redact(one_line(text)), _LONGEST_PART, at_word=True)
