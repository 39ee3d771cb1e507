"""A small project of our own, and ways to recall from records without a daemon."""

from pathlib import Path

from msgspec.structs import replace

from hookd.index.corpus import Corpus
from hookd.index.segment import Segment, make_entry
from hookd.recall.catalog import Catalog
from hookd.recall.ranking.gate import Candidate, Verdict
from hookd.records import Kind, Passage, Record, Role
from hookd.settings import load_configuration

MONEY = "docs/adr/0001-money.md"
POLLING = "docs/adr/0002-polling.md"
WEBHOOKS = "docs/adr/0003-webhooks.md"
GRAPHQL = "docs/adr/0004-graphql.md"
THUMBNAILS = "docs/adr/0005-thumbnails.md"
CONSTITUTION = ".specify/memory/constitution.md"

ABOUT_MONEY = "Should we store money amounts as floats or as integer cents in the ledger?"
ABOUT_POLLING = "How often do we poll the warehouse inventory feed for stock levels?"
ABOUT_GRAPHQL = "Let's add a GraphQL gateway in front of the catalogue API"
ABOUT_THUMBNAILS = "Which format do we render product thumbnails in, WebP or JPEG?"


def adr(title, context, decision, status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\n{context}\n\n## Decision\n\n{decision}\n"


SHOP = {
    MONEY: adr(
        "1. Store money as integer cents",
        "Floats lost a cent of money in the ledger on large amounts.",
        "We store money amounts as integer cents in the ledger, never as floats. "
        "`src/billing/ledger.py` does all the arithmetic.",
    ),
    POLLING: adr(
        "2. Poll the warehouse inventory feed",
        "Stock levels come from the warehouse inventory feed.",
        "We poll the warehouse inventory feed for stock levels every minute, from `src/stock/poller.py`.",
        "Superseded by [3](0003-webhooks.md)",
    ),
    WEBHOOKS: adr(
        "3. Receive signed webhooks",
        "Suppliers can call us.",
        "Suppliers push each change to a signed webhook, and nothing runs on a timer.",
    ),
    GRAPHQL: adr(
        "4. Add a GraphQL gateway",
        "A GraphQL gateway in front of the catalogue API was suggested.",
        "We will not add a GraphQL gateway: the catalogue API stays REST.",
        "Rejected",
    ),
    THUMBNAILS: adr(
        "5. Render product thumbnails as WebP",
        "JPEG product thumbnails are heavy. The encoder says `VipsJpeg: out of order read` on old scans.",
        "We render product thumbnails in the WebP format, not JPEG. On IMG-4012, open the scan again.",
    ),
}
RULED_SHOP = SHOP | {
    CONSTITUTION: "# Shop constitution\n\n## Tests first\n\nEvery change begins with a test.\n"
}


def record(name, *passages, **fields):
    """A passage is a `Passage`, or the text of one."""
    made = tuple(
        each if isinstance(each, Passage) else Passage(each) for each in passages or [f"About {name}."]
    )
    source = fields.pop("source", f"docs/{name}.md")
    return Record(**{"id": source, "source": source, "title": name, "passages": made} | fields)


def decision(name, text="", **fields):
    return record(
        name, Passage(text or f"We chose {name}.", role=Role.DECISION), kind=Kind.DECISION, **fields
    )


def catalog(*records, root=Path("/nowhere"), muted=(), **settings):
    corpus = Corpus([Segment.of(list(map(make_entry, records)))] if records else [])
    return Catalog(root, corpus, replace(load_configuration().settings.recall, **settings), frozenset(muted))


def candidate(found, relevance=0.9, verdict=Verdict.QUOTE, passage=0):
    return Candidate(found, passage, relevance, verdict, {})
