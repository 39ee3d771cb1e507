"""Text to the terms it is found by."""

import re
import threading
import unicodedata

import Stemmer

from hookd.text.stopwords import STOP_WORDS

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z])(?:[A-Z]?+[a-z]++[A-Z]|[A-Z]{3,}+[a-z]{2})[A-Za-z]*+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_per_thread = threading.local()  # a stemmer is not thread-safe


def fold(text: str) -> str:
    """One spelling for every letter case, accent and normal form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()


def words(text: str) -> list[str]:
    """Folded words, in order. Scripts written without spaces give overlapping pairs of characters."""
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
    """The stems of the words that carry meaning, in order. A camelCase word is followed by its parts."""
    opened = _CAMEL_CASE.sub(lambda word: f"{word[0]} {_HUMP.sub(' ', word[0])}", text)
    return stems([word for word in words(opened) if word not in STOP_WORDS])


def stems(folded_words: list[str]) -> list[str]:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)  # its cache costs more than it saves
    found: list[str] = _per_thread.stemmer.stemWords(folded_words)
    return found


def is_unspaced(term: str) -> bool:
    """Whether it is a pair of characters, which may be no word at all."""
    return _UNSPACED_START.match(term) is not None
