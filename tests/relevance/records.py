"""A small project's records."""

from hookd.memory_format.model import Memory
from hookd.sources.families.memory import to_record
from hookd.sources.reader import read_document
from tests.support.documents import adr


def document(path, text):
    return read_document(path, text.encode()).records[0]


def decision(number, title, text):
    return document(f"docs/adr/{number:04}-record.md", adr(title, text))


def memory(text):
    return to_record(Memory(id=text[:8], text=text))


MONEY = decision(
    1,
    "Store money as integer cents",
    "Amounts are whole cents in a 64-bit integer. Floats are never used for money, because they round.",
)
DATABASE = decision(
    2, "Use PostgreSQL for persistence", "PostgreSQL is the only database. We rely on its transactions."
)
WEBHOOKS = decision(
    4,
    "Retry webhooks with backoff",
    "A failed webhook delivery is retried with exponential backoff by the flurbwick worker, "
    "up to MAX_HOOK_TRIES times. After that it fails with WH-4102 and goes to the dead-letter queue.",
)
SHOP = [MONEY, DATABASE, WEBHOOKS]

_PARTS = ["basket", "catalogue", "courier", "coupon", "warehouse", "review", "wishlist", "supplier"]
_ASPECTS = {
    "alerts": "The {} service pages its owner when a health check fails three times in a row.",
    "access": "Only staff with the manager role may change {} settings, and each change is audited.",
    "exports": "A spreadsheet of {} activity is mailed to the analysts at the end of the month.",
    "layout": "The {} screen has a sidebar of filters and a table that loads more rows on scrolling.",
    "start-up": "On deploy the {} process reads its configuration and warms its cache before it serves.",
}
HANDBOOK = [
    document(f"docs/{part}-{aspect}.md", f"# {part.title()} {aspect}\n\n{text.format(part)}\n")
    for part in _PARTS
    for aspect, text in _ASPECTS.items()
]
