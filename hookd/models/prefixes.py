"""The text that some embedding models were trained to find before each query and passage.

fastembed does not add it, and without it such a model ranks worse.
"""

import re
from typing import NamedTuple

from hookd.settings import ModelSettings


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


_REPRESENT = "Represent this sentence for searching relevant passages: "
_INSTRUCT = "Instruct: Given a question, retrieve the passages that answer it\nQuery:"

# The first pattern that is found in a model's name, in lower case and without its owner, applies.
_KNOWN = {
    r"\be5\b.*instruct": Prefixes(f"{_INSTRUCT} "),
    r"\be5\b": Prefixes("query: ", "passage: "),
    r"nomic-embed-text|modernbert-embed": Prefixes("search_query: ", "search_document: "),
    r"arctic-embed.*v2": Prefixes("query: "),
    r"arctic-embed|mxbai-embed-large|bge-(small|base|large)-en": Prefixes(_REPRESENT),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding": Prefixes(_INSTRUCT),
}


def prefixes_for(settings: ModelSettings) -> Prefixes:
    name = settings.name.rpartition("/")[2].lower()
    known = next((prefixes for pattern, prefixes in _KNOWN.items() if re.search(pattern, name)), Prefixes())
    return Prefixes(
        known.query if settings.query_prefix == "auto" else settings.query_prefix,
        known.passage if settings.passage_prefix == "auto" else settings.passage_prefix,
    )
