"""The words in which decisions are written, with one table for each language in `languages/`.

A document's language is never guessed. All the tables are read together, since many a German record says
"Superseded by". To write in one language, take the first word for a thing, which is the usual one:

    german = languages()["de"]
    german.status[0]                         # "Status"
    german.words_for(Status.ACCEPTED)[0]     # "Akzeptiert"
    german.superseded_by[0].format("ADR-9")  # "Ersetzt durch ADR-9"

In a table, "Aceptad(o|a)" stands for both forms. Case is ignored, and a document may leave out an accent.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from hookd.records import Role, Status
from hookd.settings import StatusWords
from hookd.text.terms import fold

# Chinese and Japanese have no spaces, and Korean joins its endings to the word, so their words have no edges.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = rf"(?-i:[^\W\d_{UNSPACED}])"  # Ignoring case would make each use of it slow to compile.
MASK = "¤"  # It covers each reference to another record in the text that a lexicon searches.
# The names under which a header keeps the fields that have many spellings.
STATUS, DATE, DECIDERS = "status", "date", "deciders"

_WORD_EDGE = rf"(?!(?<={LETTER}){LETTER})"
_BETWEEN_WORDS = r"[\s*_(-]"
_FORMS = re.compile(r"\(([^()]*)\)")
_AND = re.compile(r" (?:and|&) ")
_NOT_IN_KEY = re.compile(r"[\W_]+")
_LONGEST_ENCLOSED = 60  # A whole reference counts as one character.

Words = tuple[str, ...]
Meaning = TypeVar("Meaning")


class Language(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One language's table."""

    name: str

    # The names of fields. Each may also head a section.
    title: Words
    status: Words
    date: Words
    deciders: Words

    # The headings of sections.
    context: Words
    decision: Words
    alternatives: Words
    consequences: Words
    summary: Words

    # The names of files that are not decisions.
    template: Words
    index: Words

    accepted: Words
    proposed: Words
    rejected: Words
    deprecated: Words
    superseded: Words
    archived: Words

    # In these, "{}" stands for the other record.
    superseded_by: Words
    supersedes: Words
    in_favour_of: Words = ()  # This names a successor after "deprecated".
    noted: Words = ()  # These statuses say more than the one that they map to, so their wording is kept.
    no_status: Words = ()  # These are written in a status field, but say nothing about the decision.

    partly: Words
    negations: Words  # Beside one of these, a status does not hold.
    formerly: Words  # As in "Deprecated (was: Accepted)".
    later: Words  # As in "Accepted, now deprecated".
    nothing: Words  # As in "Superseded by: none".
    this: Words
    subject: Words  # The other words of a sentence about the whole record, as in "This ADR has been ...".
    connectives: Words  # These may follow a status, as in "Rejected because ...".

    def words_for(self, meaning: Status | Role) -> Words:
        """Return the words for a status, or the headings for a role."""
        words: Words = getattr(self, meaning.value, ())
        return words


class Direction(Enum):
    """What a phrase says about the record that it is written in."""

    SUPERSEDED_BY = auto()
    SUPERSEDES = auto()
    SUPERSEDED = auto()  # The bare status, which a successor may follow.
    EITHER = auto()  # German "ersetzt" means both "supersedes" and "superseded".


class Phrase(NamedTuple):
    direction: Direction
    follows_reference: bool = False  # The other record is named first, as in Japanese and Korean.


class Lexicon(Generic[Meaning]):
    """Finds words and phrases in text that `lower` has prepared. Of two at one place, the longer is found."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        ordered = sorted(meanings, key=len, reverse=True)
        self._meanings = [meanings[phrase] for phrase in ordered]
        self.pattern = re.compile(f"{_WORD_EDGE}(?:{'|'.join(map(_pattern_of, ordered))}){_WORD_EDGE}")

    def meaning(self, match: re.Match[str]) -> Meaning:
        return self._meanings[(match.lastindex or 0) - 1]  # Each phrase has exactly one group.


class Vocabulary:
    """All the tables together, and a user's own words, which win over them."""

    def __init__(self, own: StatusWords) -> None:
        self._own = own

    @cached_property
    def statuses(self) -> Lexicon[Status]:
        return Lexicon(self._status_of_word)

    @cached_property
    def supersessions(self) -> Lexicon[Phrase]:
        return Lexicon(self._phrases)

    @cached_property
    def _status_of_word(self) -> dict[str, Status]:
        built_in = {lower(word): status for status in Status for word in in_any_language(status)}
        return built_in | {lower(word): status for status in Status for word in getattr(self._own, status)}

    @cached_property
    def _phrases(self) -> dict[str, Phrase]:
        bare = {word for word, status in self._status_of_word.items() if status is Status.SUPERSEDED}
        phrases: dict[str, Phrase] = {}
        for direction, forms in (
            (Direction.SUPERSEDED_BY, in_any_language("superseded_by")),
            (Direction.SUPERSEDES, in_any_language("supersedes")),
            (Direction.SUPERSEDED_BY, self._own.superseded_by),
            (Direction.SUPERSEDES, self._own.supersedes),
        ):
            for form in forms:
                words = lower(form).strip().removeprefix("{}").removesuffix("{}").strip()
                if words not in bare:
                    phrases[words] = Phrase(direction, form.startswith("{}"))
                elif direction is Direction.SUPERSEDES:
                    phrases[words] = Phrase(Direction.EITHER)
        # These come last, so that "remplace" is read as itself and not as "remplacé" without its accent.
        return phrases | dict.fromkeys(sorted(bare - phrases.keys()), Phrase(Direction.SUPERSEDED))

    @cached_property
    def _field_names(self) -> dict[str, str]:
        names = {
            name_key(words): phrase.direction.name
            for words, phrase in reversed(self._phrases.items())
            if not phrase.follows_reference and "{}" not in words
        }
        names |= {name_key(word): name for name in (DATE, DECIDERS, STATUS) for word in in_any_language(name)}
        return names | dict.fromkeys(map(name_key, self._own.fields), STATUS)

    def field_name(self, written: str) -> str:
        """Return STATUS, DATE, DECIDERS or the name of a `Direction` for a known field, or else "".

        Known fields that share a name with the status, as in "Status and date", count as the status.
        """
        joined = [self._field_names.get(name_key(name)) for name in _AND.split(written)]
        return STATUS if STATUS in joined and all(joined) else self._field_names.get(name_key(written), "")


@cache
def languages() -> dict[str, Language]:
    """Return each table under its language's code, such as "de"."""
    tables = {}
    for file in sorted(Path(__file__).with_name("languages").glob("*.toml")):
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        name = table.pop("name")
        tables[file.stem] = Language(name=name, **{key: _all_forms(words) for key, words in table.items()})
    return tables


@lru_cache(maxsize=16)
def vocabulary_with(own: StatusWords) -> Vocabulary:
    return Vocabulary(own)


@cache
def in_any_language(key: str) -> Words:
    """Return the words that all the tables have under one key."""
    return tuple(dict.fromkeys(word for table in languages().values() for word in getattr(table, key)))


@cache
def any_of(*keys: str) -> re.Pattern[str]:
    """Return a pattern for the words under some keys, in text that `lower` has prepared."""
    return Lexicon({lower(word): key for key in keys for word in in_any_language(key)}).pattern


def lower(text: str) -> str:
    """Return text in lower case and with its length unchanged, so that positions hold for both."""
    return text.replace("İ", "i").lower()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return the form in which names are compared: only letters and digits, with no case or accents."""
    return _NOT_IN_KEY.sub("", fold(name))


def _all_forms(entries: Iterable[str]) -> Words:
    choices = ([part.split("|") for part in _FORMS.split(entry)] for entry in entries)
    return tuple(dict.fromkeys("".join(form) for parts in choices for form in product(*parts)))


def _pattern_of(phrase: str) -> str:
    """Return a phrase's pattern. Its one group holds what stands for "{}", or is empty and comes last."""
    before, encloses, after = phrase.partition("{}")
    if not encloses:
        return f"{_words_pattern(phrase)}()"
    opening = _words_pattern(before)
    step = rf"{MASK}++|(?!\. |{opening})[^;；。{MASK}]"
    edge = r"\b" if before.endswith(" ") and re.match(LETTER, before) else ""
    enclosed = rf"{edge}((?:{step}){{1,{_LONGEST_ENCLOSED}}}?){edge}"
    # In "von Anna geprüft und ersetzt ADR-1", the verb belongs to the reference that follows it.
    return rf"{opening}{enclosed}{_words_pattern(after)}(?![ *_:]*{MASK})"


def _words_pattern(words: str) -> str:
    patterns = ("".join(map(_letter_pattern, word)) for word in re.split(_BETWEEN_WORDS, words) if word)
    return f"{_BETWEEN_WORDS}{{0,6}}+".join(patterns)


def _letter_pattern(letter: str) -> str:
    if letter == "ß":
        return "(?:ß|ss)"
    plain = unicodedata.normalize("NFD", letter)[0]
    has_accent = plain != letter and (plain.isascii() or letter == "ё")
    return f"[{letter}{plain}]" if has_accent else re.escape(letter)
