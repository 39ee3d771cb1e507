"""Splits text into sentences."""

import re

from hookd.text.markdown import FENCED_CODE, strip_markdown

# In a document, lines are wrapped anywhere, and no sentence starts in lower case. "See e.g. RQ" is one.
_PROSE_BREAK = re.compile(r"(?<=[^\d\s][.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[^a-z\s])|(?<=[。！？])")
# In a chat, each line starts a sentence, and capitals are optional. "ok. do it" is two, and "1. Do it" one.
_CHAT_BREAK = re.compile(r"(?<=[.!?])(?<!^\d\.)\s+|\n+", re.MULTILINE)
_BLOCK_START = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+] |\d{1,3}[.)] |\||#|\*\*))")


def split_sentences(text: str, *, is_chat: bool = False) -> list[str]:
    """Split a paragraph of a document or, with `is_chat`, a text such as a prompt or a reply."""
    breaks = _CHAT_BREAK if is_chat else _PROSE_BREAK
    return [sentence for sentence in breaks.split(text) if sentence.strip()]


def sentence_ends(paragraph: str) -> list[int]:
    """Return the positions at which `split_sentences` splits a paragraph."""
    return [found.start() for found in _PROSE_BREAK.finditer(paragraph)]


def sentences_of(markdown: str) -> list[str]:
    """Split markdown into plain sentences. Each list item or table row starts one, and code is dropped."""
    prose = FENCED_CODE.sub("\n", markdown).replace("’", "'")
    blocks = map(strip_markdown, _BLOCK_START.split(prose))
    return [sentence for block in blocks for sentence in split_sentences(block)]
