"""A few decisions to fill a project with."""

from hookd.access.policy import Access
from hookd.settings import IndexSettings


def adr(title, decision, status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"


MONEY = "docs/adr/0001-money.md"
QUEUE = "docs/adr/0002-queue.md"
DATES = "docs/adr/0003-dates.md"
MONEY_PROMPT = "should I store money amounts as floats or integer cents?"

SHOP = {
    MONEY: adr(
        "Store money as integer cents",
        "Money amounts are whole cents in a 64-bit integer. Floats are never used for money, as they round.",
    ),
    QUEUE: adr(
        "Use RabbitMQ for background jobs",
        "Background jobs go through RabbitMQ. Each queue has a dead-letter exchange; workers retry twice.",
    ),
    DATES: adr(
        "Keep timestamps in UTC",
        "Every timestamp is saved in UTC and converted to the customer's time zone only for display.",
    ),
}


def many(count, folder="docs/notes"):
    return {
        f"{folder}/{number}.md": f"# Note {number}\n\nThe gadget{number} service owns its tables.\n"
        for number in range(count)
    }


def access_to(root, include=(), exclude=()):
    return Access.of(root, settings=IndexSettings(include, exclude, auto_memory=False))
