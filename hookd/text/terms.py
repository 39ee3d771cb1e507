"""Turns text into the terms that it is searched by, and the topics that it is filed under.

An ordinary term is a word's stem. Identifiers, record labels and phrases are terms too. Each of those kinds
starts with its own mark, so that the kinds share one index without colliding: "=maxsize", "#adr32", "~feature
flag".
"""

import re
import threading
import unicodedata
from collections import Counter

import Stemmer

from hookd.records import Record

_STOP_WORD_LIST = """
a about above after again all also am an and any are aren as at be because been before being below between
both but by can cannot cant could couldn d did didn didnt do does doesn doesnt doing don done dont down during
each either else etc even ever every few for from further had has have having he her here hers him his how
however i if im in into is isn isnt it its itself ive just let lets ll m may me might more most much must my
no nor not now of off on once only onto or other our ours out over own per re s same shall she should shouldn
since so some such t than that thats the their them then there theres these they this those though through
thus to too under until up upon us ve very via was wasn we were what whats when where whether which while who
whom whose why will with within without won wont would yet you your yours
"""
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())

# Thai, Japanese, Chinese and Korean are searched by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z])(?:[A-Z]?+[a-z]++[A-Z]|[A-Z]{3,}+[a-z]{2})[A-Za-z]*+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_per_thread = threading.local()  # Each thread has its own stemmer, because a stemmer is not thread-safe.

IDENTIFIER_MARK, LABEL_MARK, PHRASE_MARK = "=#~"
LONGEST_PHRASE = 5  # A phrase of more words than this is matched by its start.

_IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9])(?:[A-Za-z0-9]++(?:(?:[-./]|::|__?)[A-Za-z0-9]++)++"  # snake_case, a.path, ERR-42
    r"|[A-Z]?+[a-z]++[A-Z][A-Za-z0-9]*+"  # camelCase
    r"|[A-Za-z]{1,6}+[0-9]{3,6}+(?![A-Za-z0-9]))"  # TS2307
)
_QUALIFIER = re.compile(r"[./:]+")
_DROP_SEPARATORS = str.maketrans("", "", "-_./:")
_LABEL = re.compile(r"(?<![a-z])([a-z]{1,12})[-_ :]{0,2}#?0*([0-9]{1,6})(?![0-9a-z]|\.[0-9])")

KEYWORD_COUNT = 5
SHORTEST_KEYWORD, LONGEST_KEYWORD = 3, 30

_TOPIC_WORD = re.compile(r"[^\W_]+")
_URL_OR_REDACTION = re.compile(r"\]\([^\s()]{0,500}\)|https?://\S+|\[redacted\]")
_TOPIC_SEPARATORS = re.compile(r"[\s_/-]+")


def fold(text: str) -> str:
    """Return the text without differences of letter case, accent or Unicode normal form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()


def words(text: str) -> list[str]:
    """Return the folded words, in order.

    A script that is written without spaces, such as Chinese, gives overlapping pairs of characters instead.
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for unspaced, word in _WORD.findall(fold(text)):
        if word:
            found.append(word)
        else:
            found.extend(unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1)))
    return found


def terms(text: str) -> list[str]:
    """Return the stems of all but the stop words, in order. A camelCase word is followed by its parts."""
    with_parts = _CAMEL_CASE.sub(lambda word: f"{word[0]} {_CAMEL_CASE_BOUNDARY.sub(' ', word[0])}", text)
    return stems([word for word in words(with_parts) if word not in STOP_WORDS])


def stems(folded_words: list[str]) -> list[str]:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer(
            "english", 0
        )  # 0 turns off a cache that costs more than it saves.
    found: list[str] = _per_thread.stemmer.stemWords(folded_words)
    return found


def is_unspaced(term: str) -> bool:
    """Tell whether a term comes from a script without spaces, and so may not be a real word."""
    return _UNSPACED_START.match(term) is not None


def identifier_terms(text: str) -> list[str]:
    """Return a term for each identifier in the text.

    `max_size`, `maxSize` and `--max-size` give the same term. A qualified name such as `pool.max_size` gives
    one for the whole, and one for each part that is itself an identifier.
    """
    found = []
    for whole in _IDENTIFIER.findall(text):
        found.append(whole)
        if len(parts := _QUALIFIER.split(whole)) > 1:
            found += filter(_IDENTIFIER.fullmatch, parts)
    return [IDENTIFIER_MARK + identifier.translate(_DROP_SEPARATORS).lower() for identifier in found]


def label_terms(text: str) -> list[str]:
    """Return a term for anything that could be a record's label. "ADR-0032" and "adr 32" give the same."""
    return [LABEL_MARK + series + number for series, number in _LABEL.findall(text.lower())]


def phrase_term(phrase: str) -> str:
    """Return the one term under which a phrase is indexed."""
    return _phrase_of(stems(words(phrase))[:LONGEST_PHRASE])


def phrase_terms(text: str) -> list[str]:
    """Return a term for every run of words that could match an indexed phrase."""
    run = stems(words(text))
    return [
        _phrase_of(run[start:end])
        for start in range(len(run))
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(run)) + 1)
    ]


def normalise_topic(text: str) -> str:
    """Return a topic as lower-case words joined by hyphens: "Tech Debt!" becomes "tech-debt"."""
    parts = _TOPIC_SEPARATORS.split(unicodedata.normalize("NFC", text.lower()))
    return "-".join(filter(None, ("".join(filter(str.isalnum, part)) for part in parts)))


def keywords(text: str) -> tuple[str, ...]:
    """Return the most frequent words, leaving out stop words and numbers. The earlier word wins a tie."""
    counts = Counter(
        _TOPIC_WORD.findall(_URL_OR_REDACTION.sub(" ", unicodedata.normalize("NFC", text.lower())))
    )
    found = []
    for word, _ in counts.most_common():
        if (
            SHORTEST_KEYWORD <= len(word) <= LONGEST_KEYWORD
            and word not in STOP_WORDS
            and not word.isnumeric()
        ):
            found.append(word)
            if len(found) == KEYWORD_COUNT:
                break
    return tuple(found)


def topics_of(record: Record) -> set[str]:
    return set(map(normalise_topic, (*record.tags, record.namespace, *record.keywords))) - {""}


def _phrase_of(run: list[str]) -> str:
    return PHRASE_MARK + " ".join(run)
