"""Gives hookd's tags a form that Gemini leaves alone.

Gemini turns every "<" into "&lt;". That is just how hookd defuses a tag that a document has forged, so the
real ones would look the same. They get brackets of their own instead, which no quoted text may have.
"""

import re

# In a block, only hookd's own tags match this, and no attribute holds a bracket.
_TAG = re.compile(r"<(/?(?:project-)?memory(?: [^<>]*)?)>")
_DOUBLE_BRACKET = re.compile("[⟦⟧〚〛]")
# A tag in plainer brackets could be mistaken for one, unlike a link such as [memory](memory.md).
_IMITATION = re.compile(
    r"[\[［【〖](?=\s*(?:/\s*memory\b|/?\s*project[\s_-]*memory\b(?!\]\()|memory\s+\w+=))", re.I
)


def with_square_tags(block: str) -> str:
    for pattern in (_DOUBLE_BRACKET, _IMITATION):
        block = pattern.sub(lambda bracket: f"&#{ord(bracket[0])};", block)
    return _TAG.sub(r"⟦\1⟧", block)
