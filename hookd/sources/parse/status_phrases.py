"""Parses one field or line that states a status, however it is worded and in any language of `vocabulary`.

For example, "Approved" is accepted, "~~Accepted~~ Superseded by ADR-9" is superseded and names its successor,
and "Partially superseded by ADR-9" is accepted with a note. `status` combines all such statements on a page.

Words are looked for in a masked copy of the text. It is in lower case, and each reference in it is covered
with `MASK`, so that the words in another record's title are not read as a status.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookd.records import Status, is_retired
from hookd.sources.parse.dates import first_date
from hookd.sources.parse.links import REFERENCE, names_a_record, number_of, parse_references
from hookd.sources.parse.page import Page, plain_title
from hookd.sources.parse.vocabulary import LETTER, MASK, UNSPACED, Direction, any_of, lower

_MOST_WORDS_BEFORE = 2  # as in "Currently in review"
_MIN_CHOICES = 3

_STRUCK_OUT = re.compile(r"~~[^~]{0,300}~~|<(s|del|strike)>.{0,300}?</\1>", re.IGNORECASE)
# A status that is struck out, or an emoji other than a sign of approval, casts doubt without saying more.
_ONLY_A_SIGN = re.compile(
    rf"{_STRUCK_OUT.pattern}|(?![✅✓✔☑🟢👍])[\u2600-\u27bf\U0001f300-\U0001faff]\W{{0,3}}", re.IGNORECASE
)
_BRACKETED = re.compile(r"[(（]([^()（）]{0,100})[)）]")
_ARROW = re.compile(r"→|->|=>|⇒|➜|➡")
_WORD = re.compile(rf"{LETTER}+|[{UNSPACED}]{{1,2}}")
_NEXT_WORD = re.compile(rf"[*_ ]*+(?={LETTER}|[{UNSPACED}])")
_ENDING = re.compile(f"^[{UNSPACED} ]{{1,6}}")
_EMPTY_FIELD = re.compile(r"[*_ ]*+[:：]\W*+")
_BOLD = re.compile(r"\*\*([^*]{1,40})\*\*")
_CHOICES = re.compile(r"[|/,｜／、]| or ")
_ALL_IN_BRACKETS = re.compile(r"[*_` ]*+[\[{<][^\[\]{}<>]++[\]}>][*_` ]*+")
_ENTRY_END = re.compile(r"(?<=[^\W\d])(?:[:,;.]| [-–—(]| by )")  # A reason may follow a dated status.
_EARLIER_VERB = re.compile(r"\b(?:[A-Za-z]{2,20}ed(?:,? and|,| ?[&+/]) ?)+(?=[A-Za-z]{2,20}ed\b)")
_AND = re.compile(r" (?:/|and|but) ")
_CLAUSE_BREAK = re.compile(r"[;:,(—–→>|·。；：，（]|\.(?!\d)|\s-\s")
# What follows this only comments on a status, as in "Accepted, which means ...".
_REMARK_START = re.compile(r"[.;]\s|[。；]|,? (?:which|because)\b")
_SENTENCE = re.compile(r"[^.。]++(?:[.。]|$)")
_MAY_NAME_A_RECORD = re.compile(r"[A-Z][ -]?\d|\]\(")
_OPEN_BRACKET = re.compile(r"[(（](?=[^)）]*+$)")
_LEADING_MARKS = " *_:：,，(（—–→>=-"
_DATE = re.compile(
    r"(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{4}|(?:\w+ ){0,2}\w+,? (?:19|20)\d\d)(?!\w)\)?"
)
_TITLE_AFTER_NUMBER = re.compile(rf"(?<=[\d{MASK}])(?::| [A-Z])[^()]{{0,200}}")
_STARTS_WITH_REFERENCE = re.compile(rf"[\s*_:：`\[«《「]*+(?:{MASK}|#?\d|[a-z]{{1,8}}[ _#-]{{0,2}}\d)")
_ENDS_WITH_REFERENCE = re.compile(rf"[{MASK}\d)）」』》\]][\s*_`]*+$")
_TITLE_MARK = re.compile(r"^\W*[\[(（【]([^\])）】]{2,60})[\])）】]|[\[(（【]([^\[(（【]{2,60})[\])）】]$")
_CAPITALS = re.compile(r"\W*+([^\W\d_a-z]{4,20})[*_]*(?::|$| [-–—])")


class StatusStatement(NamedTuple):
    """What one field or line says about a record's status and about supersession."""

    status: Status | None = None
    note: str = ""
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()
    either_way: tuple[str, ...] = ()  # The wording does not tell whether these are older or newer.
    wording: str = ""  # The text that `either_way` comes from.


class _Text(NamedTuple):
    """A text with its masked copy, which has the same length."""

    written: str
    masked: str

    def cut(self, start: int, end: int | None = None) -> "_Text":
        return _Text(self.written[start:end], self.masked[start:end])


def parse_status(text: str, page: Page) -> StatusStatement:
    """Parse the value of a status field.

    Wording that is no known status, such as "On hold", is kept as the note.
    """
    if lists_status_choices(text, page):
        chosen = _BOLD.findall(text)  # "Proposed | **Accepted** | Rejected"
        return StatusStatement(bare_status(chosen[0], page) if len(chosen) == 1 else None)
    if _ONLY_A_SIGN.fullmatch(text):
        return StatusStatement(note=text)
    text = _without_former_status(text)
    parsed = parse_supersession(text, page)
    if parsed.status:
        return parsed
    status = leading_status(text, page)
    if parsed.note:  # The record is only partly replaced, so it is still in force.
        return parsed._replace(status=Status.ACCEPTED if status in (None, Status.SUPERSEDED) else status)
    if status in (None, Status.SUPERSEDED) and (parsed.supersedes or parsed.either_way):
        return parsed
    masked, wording = _mask(text, page).masked, _wording(text)
    if status is None or (status is Status.SUPERSEDED and _has_an_object(masked, page)):
        says_something = _WORD.search(any_of("no_status").sub("", masked))
        return parsed._replace(note=wording if says_something else "")
    if status is Status.DEPRECATED and (favour := any_of("in_favour_of").search(masked)):
        named = _references(text[favour.end() :], page)
        parsed = parsed._replace(superseded_by=tuple(filter(names_a_record, named)))
    is_noted = any_of("noted", "partly").search(_REMARK_START.split(masked)[0])
    is_qualified = status is Status.ACCEPTED and is_about_something_else(text, page)  # "Active until May"
    return parsed._replace(status=status, note=wording if is_noted or is_qualified else "")


def parse_supersession(line: str, page: Page) -> StatusStatement:
    """Parse what a line says about this record replacing another, or being replaced by one."""
    text = _mask(_without_former_status(line), page)
    lexicon = page.vocabulary.supersessions
    verbs = list(lexicon.pattern.finditer(text.masked))
    result = StatusStatement()
    for position, verb in enumerate(verbs):
        start = verbs[position - 1].end() if position else 0
        end = verbs[position + 1].start() if position + 1 < len(verbs) else None
        before, after = text.cut(start, verb.start()), text.cut(verb.end(), end)
        direction, follows_reference = lexicon.meaning(verb)
        if follows_reference:
            before, named = _split_at_reference(before)
        else:
            named = text.cut(*verb.span(verb.lastindex or 0)) if verb[verb.lastindex or 0] else after
        subject = _CLAUSE_BREAK.split(before.masked)[-1]
        if _is_partial(subject) or _is_partial_text(named):
            if direction is not Direction.SUPERSEDES:
                result = result._replace(note=_partial_note(text.written, page))
        elif _is_whole_record(before.cut(len(before.masked) - len(subject)), page):
            said = _said_by_verb(text.written[slice(*verb.span())], direction, named, page, follows_reference)
            result = result._replace(
                status=result.status or said.status,
                supersedes=result.supersedes + said.supersedes,
                superseded_by=result.superseded_by + said.superseded_by,
                either_way=result.either_way + said.either_way,
            )
    return result._replace(wording=_wording(text.written)) if result.either_way else result


def parse_link_field(direction: Direction, value: str, page: Page) -> StatusStatement:
    """Parse the value of a field such as "Supersedes" or "Superseded by"."""
    value = _without_former_status(value)
    if _is_partial_text(_mask(value, page)):
        is_replaced = direction is Direction.SUPERSEDED_BY
        return StatusStatement(note=_wording(f"superseded by {value}") if is_replaced else "")
    named = _references(value, page)
    if direction is Direction.SUPERSEDES:
        return StatusStatement(supersedes=named)
    if direction is not Direction.SUPERSEDED_BY:
        named = tuple(filter(names_a_record, named))
    if direction is Direction.EITHER:
        return StatusStatement(either_way=named, wording=_wording(f"supersedes or is superseded by {value}"))
    return StatusStatement(Status.SUPERSEDED if named else None, superseded_by=named)


def plain_declarations(line: str, page: Page) -> Iterator[str]:
    """Yield each sentence that says no more than "This ADR supersedes ADR-3." or the reverse.

    A line that is only "Supersedes ADR-3." counts too. In a list, or turned round, it may be about anything.
    """
    if not _MAY_NAME_A_RECORD.search(line):
        return
    text, lexicon = _mask(line, page), page.vocabulary.supersessions
    for sentence in _SENTENCE.finditer(text.masked):
        verb = lexicon.pattern.match(sentence[0]) if sentence[0] == text.masked.rstrip() else None
        is_whole_line = verb and lexicon.meaning(verb).direction is Direction.SUPERSEDES
        if MASK in sentence[0] and (is_whole_line or any_of("this").match(sentence[0].lstrip(" *>+-"))):
            rest, verbs = lexicon.pattern.subn("", sentence[0])
            if verbs and _is_filler(rest):
                yield line[slice(*sentence.span())]


def title_mark(page: Page) -> str:
    """Return what stands in brackets at the start or the end of the title, or ""."""
    mark = _TITLE_MARK.search(page.title)
    return mark[1] or mark[2] if mark else ""


def status_in_title(page: Page) -> Status | None:
    """Return the status of a title that is marked, as in "[Superseded] Use floats"."""
    if not (text := title_mark(page)):
        return status_in_sentence(page.title, page)
    status = parse_supersession(text, page).status or bare_status(text, page)
    return status if is_retired(status) or text.lower() == "draft" else None


def status_in_sentence(line: str, page: Page) -> Status | None:
    """Return the status in a line such as "This ADR is deprecated" or "DEPRECATED: see the wiki"."""
    if (capitals := _CAPITALS.match(line)) and capitals[1].isupper():
        status = bare_status(capitals[1], page)
        if is_retired(status):
            return status
    masked = _mask(line, page).masked
    if not any_of("this").search(masked):
        return None
    for clause in _CLAUSE_BREAK.split(masked):
        word = page.vocabulary.statuses.pattern.search(clause)
        if word and any_of("this").search(clause, 0, word.start()) and MASK not in clause[: word.start()]:
            status = page.vocabulary.statuses.meaning(word)
            if status is Status.SUPERSEDED and not parse_supersession(line, page).status:
                continue
            if (
                is_retired(status)
                and _is_filler(clause[: word.start()])
                and _stands_alone(clause, word.end())
            ):
                return status
    return None


def status_in_notice(line: str, page: Page) -> Status | None:
    """Return the status that retires a record at the start of a call-out: "**Deprecated:** we moved on"."""
    masked = _mask(line, page).masked
    word = page.vocabulary.statuses.pattern.search(masked)
    if not word or not _is_filler(masked[: word.start()]) or MASK in masked[: word.start()]:
        return None
    status = page.vocabulary.statuses.meaning(word)
    if not is_retired(status) or not _stands_alone(masked, word.end()) or _is_partial(masked[word.end() :]):
        return None
    # "Superseded by: none" and "Ersetzt ADR-1" start with a status too, but are about a link.
    is_link = status is Status.SUPERSEDED and bare_status(_CLAUSE_BREAK.split(line)[0], page) is None
    parsed = parse_supersession(line, page)
    return None if is_link or (status is Status.SUPERSEDED and not parsed.status) else status


def leading_status(text: str, page: Page) -> Status | None:
    """Return the status that a text starts with, or the one that it then changes to.

    "Proposed -> Accepted", "Accepted, now deprecated" and "Accepted (deprecated 2024-03-01)" are changes.
    So is "Reviewed and accepted".
    """
    first, *steps = _ARROW.split(_mask(text, page).masked)
    first, *later = any_of("later").sub("\n", first).split("\n")
    status = _first_status(first, page, _MOST_WORDS_BEFORE)
    for clause in _CLAUSE_BREAK.split(_AND.sub(",", first))[1:] if not is_retired(status) else ():
        changed = bare_status(clause, page)
        if changed in (Status.DEPRECATED, Status.REJECTED) or (changed and first_date(clause)):
            status = changed
    if status in (None, Status.PROPOSED) and (verbs := _EARLIER_VERB.search(first)):
        status = bare_status(first[: verbs.start()] + first[verbs.end() :], page) or status
    for step in (*later, *steps):
        status = _first_status(step, page, 0) or status
    return status


def bare_status(text: str, page: Page) -> Status | None:
    """Return the status of a text that is nothing else, apart from a date: "Deprecated on 2024-03-01"."""
    masked = _mask(text, page).masked
    word = page.vocabulary.statuses.pattern.search(masked)
    if not word or MASK in masked or _EMPTY_FIELD.fullmatch(masked, word.end()):
        return None
    rest = any_of("connectives").sub("", f"{masked[: word.start()]} {masked[word.end() :]}")
    return None if _WORD.search(_DATE.sub("", rest)) else page.vocabulary.statuses.meaning(word)


def is_history_entry(line: str, page: Page) -> bool:
    """Tell whether a line is a status alone or with a date: "Deprecated on 2024-03-01".

    With a date, another verb may come first, as in "Edited & accepted". A sentence is no entry, and neither
    is a legend that explains the statuses.
    """
    if bare_status(line, page):
        return not line.islower() or any(map(str.isdigit, line))
    opening = _EARLIER_VERB.sub("", line.replace("*", ""), count=1)
    opening = _ENTRY_END.split(opening, maxsplit=1)[0]
    return bool(first_date(opening) and bare_status(opening, page))


def is_about_something_else(text: str, page: Page) -> bool:
    """Tell whether the status word only describes a noun, as in "Rejected orders are kept"."""
    statuses = page.vocabulary.statuses.pattern
    word = statuses.search(lower(text))
    if not word or not text[word.end() : word.end() + 2].lstrip(" ").islower():
        return False
    return not _stands_alone(lower(text), word.end()) and not statuses.match(lower(text), word.end() + 1)


def lists_status_choices(text: str, page: Page) -> bool:
    """Tell whether a text lists the statuses to choose from, as an unfilled template does."""
    choices = _CHOICES.split(text)
    # Two could be a history, unless they are still in the template's brackets.
    least = 2 if _ALL_IN_BRACKETS.fullmatch(text) and "," not in text else _MIN_CHOICES
    if len(choices) < least or any(digit in "123456789" for digit in text.partition("by")[0]):
        return False
    offered = {_first_status(lower(choice), page, _MOST_WORDS_BEFORE) for choice in choices}
    return len(offered - {None}) >= least


def _mask(text: str, page: Page) -> _Text:
    def covered(reference: re.Match[str]) -> str:
        # A whole statement may be a link's text, as in "[Superseded by ADR-9](0009-decimal.md)".
        label = lower(reference[1] or "")
        verb = page.vocabulary.supersessions.pattern.match(label)
        kept = reference[0][: verb.end() + 1] if verb else ""
        return kept + MASK * (len(reference[0]) - len(kept))

    return _Text(text, lower(REFERENCE.sub(covered, text)))


def _without_former_status(text: str) -> str:
    """Remove a status that no longer holds, as in "~~Accepted~~" or "(was: Accepted)"."""
    text = _STRUCK_OUT.sub("", text)
    return _BRACKETED.sub(lambda aside: "" if any_of("formerly").match(lower(aside[1])) else aside[0], text)


def _wording(text: str) -> str:
    return plain_title(text).strip(" *_.")


def _first_status(masked: str, page: Page, most_words_before: int) -> Status | None:
    """Return the first status in a text, unless it comes too late or is negated, as in "Not implemented"."""
    word = page.vocabulary.statuses.pattern.search(masked)
    if not word:
        return None
    before = masked[: word.start()]
    if len(_WORD.findall(any_of("subject").sub("", before))) > most_words_before:
        return None
    # Japanese and Korean put the negation after the word.
    ending = "".join(_ENDING.findall(masked[word.end() :]))
    if any_of("negations").search(f"{_CLAUSE_BREAK.split(before)[-1]} {ending}"):
        return None
    return page.vocabulary.statuses.meaning(word)


def _said_by_verb(
    verb: str, direction: Direction, named: _Text, page: Page, follows_reference: bool
) -> StatusStatement:
    """Interpret a phrase whose subject is the whole record. `named` is the text that names the other one."""
    if follows_reference:
        is_direct = _ENDS_WITH_REFERENCE.search(named.masked) is not None
    else:
        is_direct = _starts_with_reference(named)
    references = _references(named.written, page)

    if direction is Direction.SUPERSEDES:  # "Replaces the parser of ADR-3" does not replace ADR-3.
        return StatusStatement(supersedes=references if is_direct else ())

    if direction is Direction.SUPERSEDED_BY:
        if follows_reference or _has_superseded_word(verb, page):
            return _superseded(references, named)
        # A weaker verb needs a record right after it. "Retired by the platform team" names no successor.
        successors = tuple(filter(names_a_record, references)) if is_direct else ()
        return _superseded(successors, named) if successors else StatusStatement()

    # What is left is a bare word, such as "superseded" or the German "ersetzt".
    rest = _without_date(named)
    # In "Accepted (superseded ADR-2)", the English word may be a past tense.
    may_be_past_tense = is_direct and lower(verb).endswith("ed") and _are_earlier(references, page)
    if (direction is Direction.EITHER or may_be_past_tense) and _is_object(rest, is_direct):
        either_way = _references(rest.written, page) if _starts_with_reference(rest) else ()
        return StatusStatement(either_way=either_way)
    if not is_direct and not _stands_alone(named.masked, 0):  # "Superseded decisions are kept"
        return StatusStatement()
    rest = _without_connective(rest)
    return _superseded(_references(rest.written, page), rest)


def _superseded(successors: tuple[str, ...], rest: _Text) -> StatusStatement:
    """The record is superseded, unless words follow that name no successor, as in "Superseded: no"."""
    if not successors and _WORD.search(rest.masked):
        return StatusStatement()
    return StatusStatement(Status.SUPERSEDED, superseded_by=successors)


def _starts_with_reference(text: _Text) -> bool:
    return _STARTS_WITH_REFERENCE.match(_without_filler(text).masked) is not None


def _is_object(rest: _Text, is_direct: bool) -> bool:
    """Tell whether a verb's object follows it: in "ersetzt ADR-1", but not in "ersetzt durch ADR-9"."""
    goes_on = bool(is_direct or _NEXT_WORD.match(rest.masked)) and bool(rest.masked.strip(" *_.:)"))
    return goes_on and not any_of("connectives").match(rest.masked.lstrip("*_ "))


def _has_an_object(masked: str, page: Page) -> bool:
    """Tell whether a text's first verb replaces something else, as in "Ersetzt die alte Lösung"."""
    lexicon = page.vocabulary.supersessions
    verb = lexicon.pattern.search(masked)
    if not verb or lexicon.meaning(verb).direction not in (Direction.SUPERSEDES, Direction.EITHER):
        return False
    return not _stands_alone(masked, verb.end())


def _are_earlier(references: tuple[str, ...], page: Page) -> bool:
    numbers = list(map(number_of, references))
    return bool(numbers) and all(n is not None and n < (own_number(page) or 0) for n in numbers)


def _has_superseded_word(verb: str, page: Page) -> bool:
    statuses = page.vocabulary.statuses
    found = [statuses.meaning(word) for word in statuses.pattern.finditer(lower(verb))]
    is_unspaced = re.search(f"[{UNSPACED}]$", verb) is not None
    return is_unspaced or Status.SUPERSEDED in found


def _references(text: str, page: Page) -> tuple[str, ...]:
    """Return the records that a text names. "None" in any language gives nothing."""
    masked = lower(text).strip(" \t*_`:：([（")
    if (word := any_of("nothing").match(masked)) and not _STARTS_WITH_REFERENCE.match(masked, word.end()):
        return ()
    trimmed = _without_filler(_mask(text, page))
    is_direct = _STARTS_WITH_REFERENCE.match(trimmed.masked)
    return tuple(parse_references(trimmed.written if is_direct else text, page.path))


def _split_at_reference(before: _Text) -> tuple[_Text, _Text]:
    """Split the text before a verb such as "を置き換える" into its subject and the record that it names."""
    breaks = [*_REMARK_START.finditer(before.masked), *_OPEN_BRACKET.finditer(before.masked)]
    clause = before.cut(max((mark.end() for mark in breaks), default=0))
    start = max(clause.masked.find(MASK), 0)
    return clause.cut(0, start), clause.cut(start)


def _without_filler(text: _Text) -> _Text:
    """Drop the words before a reference, as in "the decision 0003"."""
    while not _STARTS_WITH_REFERENCE.match(text.masked) or _NEXT_WORD.match(text.masked):
        start = len(text.masked) - len(text.masked.lstrip(" *_:'’"))
        word = any_of("subject").match(text.masked, start)
        if not word:
            break
        text = text.cut(word.end())
    return text.cut(1) if text.masked.startswith(("'", "’")) else text


def _without_connective(text: _Text) -> _Text:
    """Drop the words between a status and its successor, as in ": by" or ", see"."""
    text = _without_filler(text)
    text = text.cut(len(text.masked) - len(text.masked.lstrip(_LEADING_MARKS)))
    word = any_of("connectives").match(text.masked)
    return text.cut(word.end()) if word else text


def _without_date(text: _Text) -> _Text:
    """Drop a date that follows a status, as in "on 2024-03-01"."""
    rest = _without_connective(text)
    date = _DATE.match(rest.masked.lstrip())
    return rest.cut(len(rest.masked) - len(rest.masked.lstrip()) + date.end()) if date else text


def _stands_alone(masked: str, position: int) -> bool:
    """Tell whether the status word that ends at a position is not an adjective.

    It is one in "superseded decisions are kept", but not in "superseded entirely by" or "superseded, see".
    """
    word = _NEXT_WORD.match(masked, position)
    if not word:
        return True
    following = masked[word.end() :]
    is_adverb = following.partition(" ")[0].endswith("ly")
    return is_adverb or bool(any_of("connectives", "in_favour_of").match(following) or _DATE.match(following))


def _is_filler(masked: str) -> bool:
    return not _WORD.search(any_of("this", "subject", "later").sub("", masked))


def _is_whole_record(subject: _Text, page: Page) -> bool:
    """Tell whether the words before a verb make this whole record its subject, and not a part or another."""
    if MASK in subject.masked:
        named = parse_references(subject.written, page.path)
        if any(number_of(reference) != own_number(page) for reference in named):
            return False
    rest = page.vocabulary.statuses.pattern.sub("", subject.masked)
    return _is_filler(rest) or (
        bool(re.search(r"\d", rest)) and _is_filler(any_of("connectives").sub("", rest))
    )


def own_number(page: Page) -> int | None:
    """Return the number of the record on a page. A section of a decision log has it in its heading."""
    in_title = number_of(page.title)
    return number_of(page.stem) if in_title is None else in_title


def _is_partial(masked: str) -> bool:
    return "§" in masked or any_of("partly").search(_REMARK_START.split(masked)[0]) is not None


def _is_partial_text(text: _Text) -> bool:
    """Tell whether a text says that only part of a record is replaced.

    Only the sentence's own words count, because the other record's title may contain a word such as "only".
    """
    written = "".join(MASK if m == MASK else w for w, m in zip(text.written, text.masked, strict=True))
    return _is_partial(lower(_REMARK_START.split(_TITLE_AFTER_NUMBER.sub("", written))[0]))


def _partial_note(text: str, page: Page) -> str:
    wording = _wording(text)
    first, _, rest = wording.partition(" ")
    if bare_status(first, page) is Status.ACCEPTED:
        wording = rest.strip(" ,;—–-")
    return wording[1:-1] if wording.startswith("(") and wording.endswith(")") else wording
