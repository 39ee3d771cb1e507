"""The topics a record is filed under."""

import re
import unicodedata
from collections import Counter

from hookd.records import Record
from hookd.text.stopwords import STOP_WORDS

KEYWORD_COUNT = 5
SHORTEST_KEYWORD, LONGEST_KEYWORD = 3, 30

_WORD = re.compile(r"[^\W_]+")
_ADDRESS = re.compile(r"\]\([^\s()]{0,500}\)|https?://\S+|\[redacted\]")
_SEPARATORS = re.compile(r"[\s_/-]+")


def normalise_topic(text: str) -> str:
    """Trimmed and in lower case, with only letters, digits and '-'. A '-' stands between words."""
    parts = _SEPARATORS.split(unicodedata.normalize("NFC", text.lower()))
    return "-".join(filter(None, ("".join(filter(str.isalnum, part)) for part in parts)))


def keywords(text: str) -> tuple[str, ...]:
    """The most frequent words that say something, the earlier first among equals."""
    counts = Counter(_WORD.findall(_ADDRESS.sub(" ", unicodedata.normalize("NFC", text.lower()))))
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
