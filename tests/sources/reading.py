"""Short ways to read a fixture."""

from textwrap import dedent

from hookd.sources.reader import read_document

ADR = "docs/adr/0007-money.md"
BODY = "\n## Context\n\nFloats lose cents.\n\n## Decision\n\nAmounts are whole cents.\n"


def document(text, path=ADR):
    return read_document(path, dedent(text).lstrip("\n").encode())


def record(text, path=ADR):
    (only,) = document(text, path).records
    return only


def adr(header, path=ADR, title="Store money as cents"):
    return record(f"# {title}\n\n{header}\n{BODY}", path)


def text_of(found):
    return "\n".join(passage.text for passage in found.passages)


def role_of(found, words):
    (role,) = {passage.role for passage in found.passages if words in passage.text}
    return role
