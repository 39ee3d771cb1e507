"""One file's bytes to its records."""

from hookd.files import decode
from hookd.records import Document, Passage, Record
from hookd.text.clean import clean
from hookd.text.markdown import blocks
from hookd.text.redact import redact
from hookd.text.topics import keywords


def read_document(path: str, content: bytes) -> Document:
    text = redact(clean(decode(content)))
    lines = text.split("\n")
    found = blocks(text)
    title = next((lines[b.start].strip("# ") for b in found if b.kind == "heading"), path)
    passages = tuple(
        Passage("\n".join(lines[b.start : b.end])[:900], "", b.start + 1, b.end)
        for b in found
        if b.kind == "text"
    )
    return Document((Record(id=path, source=path, title=title, passages=passages, keywords=keywords(text)),))
