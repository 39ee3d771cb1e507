"""The phrases that should bring a record to mind."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from hookd.sources.references import LINK
from hookd.text.stopwords import STOP_WORDS

MAX_TRIGGERS = 10

_SAMPLE = 6_000  # characters; a document has shown its subject by then
_LONGEST = 60
_SHORT_TEXT = 400  # too short for a phrase to come up twice
_TOKEN = re.compile(r"\w++(?:[-.']\w++)*+|[^\w \t*`]")
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
# They name the parts of a document, and never its subject.
_FORM = """
adr adrs alternatives background checklist consequences considered context decision decisions description
design doc docs documentation drivers goals implementation index introduction md memory negative notes option
options outcome overview plan positive problem proposal pros cons rationale readme record redacted references
requirement requirements rfc scenario spec specs statement status summary tasks use used uses using
"""
_EMPTY_WORDS = STOP_WORDS | frozenset(_FORM.split())


def derive_triggers(
    text: str, *, title: str = "", headings: Iterable[str] = (), path: str = "", spec_folder: str = ""
) -> tuple[str, ...]:
    """From the content, else the headings, else the file's name, else the name of its spec folder."""
    return (
        tidy_triggers(_from_content(text, title))
        or tidy_triggers(map(_subject, (title, *headings)))
        or tidy_triggers([_subject(posixpath.splitext(posixpath.basename(path))[0])])
        or tidy_triggers([_subject(posixpath.basename(spec_folder or posixpath.dirname(path)))])
    )


def tidy_triggers(phrases: Iterable[str]) -> tuple[str, ...]:
    tidied = (" ".join(phrase.lower().split()) for phrase in phrases)
    return tuple(dict.fromkeys(phrase for phrase in tidied if 1 < len(phrase) <= _LONGEST))[:MAX_TRIGGERS]


def _from_content(text: str, title: str) -> list[str]:
    """Pairs of meaningful words that recur, those that share a word with the title first."""
    prose = LINK.sub(r"\1", _FENCED.sub("\n", text[:_SAMPLE]))
    counts = Counter(pairwise(_TOKEN.findall(prose.lower())))
    title_words = set(_WORD.findall(title.lower()))
    least = 1 if len(text) < _SHORT_TEXT else 2
    scores = {
        f"{first} {second}": count * (1 + (first in title_words) + (second in title_words))
        for (first, second), count in counts.items()
        if count >= least and first != second and _has_meaning(first) and _has_meaning(second)
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _subject(name: str) -> str:
    words = _WORD.findall(name.lower())
    meaningful = [position for position, word in enumerate(words) if _has_meaning(word)]
    return " ".join(words[meaningful[0] : meaningful[-1] + 1]) if meaningful else ""


def _has_meaning(word: str) -> bool:
    return len(word) > 1 and word[0].isalpha() and word.partition("'")[0] not in _EMPTY_WORDS
