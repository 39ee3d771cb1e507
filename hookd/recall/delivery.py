"""Tells whoever has just saved a memory when Claude will see it."""

from hookd.recall.catalog import TEMPORARY_DAYS, Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.decision_list import DecisionList
from hookd.recall.session_start import is_always_on, rules_and_list
from hookd.records import Record, Tier, is_retired
from hookd.settings import SurfaceSettings
from hookd.text.globs import split_negated

_WHEN_RELEVANT = "when a prompt bears on it"


def delivery_of(catalog: Catalog, record: Record, surface: SurfaceSettings, is_paused: bool) -> str:
    """Return a line on when Claude will see a memory, and on what keeps it from coming sooner."""
    if reason := catalog.why_hidden(record):
        return f"Claude will not see it, because {reason}."
    if is_retired(status := catalog.status(record)):
        return f"Claude will not see it, because it is {status}."
    occasions, remarks = [], []
    if is_always_on(record):
        if obstacle := _why_not_at_start(catalog, record, surface):
            remarks.append(f"It cannot come at the start, because {obstacle}.")
        else:
            occasions.append("at the start of every conversation")
    if record.governs and surface.files:
        globs = " but not ".join(" or ".join(part) for part in split_negated(record.governs) if part)
        occasions.append(f"when it opens or writes a file that matches {globs}")
    elif record.governs:
        remarks.append("It cannot come with its files, because surface.files is off.")
    if not (occasions or remarks or record.tier is Tier.TEMPORARY):
        remarks.append("To make it always on, run hookd edit ID --tier constitutional.")
    if is_paused:
        remarks.append("hookd is paused here until you run hookd resume.")
    when = ", and ".join(occasions) or (_WHEN_RELEVANT if surface.prompts else "only if it searches for it")
    period = f", for {TEMPORARY_DAYS} days" if record.tier is Tier.TEMPORARY else ""
    return " ".join([f"Claude will see it {when}{period}.", *remarks])


def _why_not_at_start(catalog: Catalog, record: Record, surface: SurfaceSettings) -> str:
    if not surface.briefing:
        return "surface.briefing is off"
    decisions = DecisionList(catalog) if surface.decision_list else None
    given, _ = rules_and_list(catalog, Conversation(), catalog.room(), decisions, has_rules=True)
    if any(citation.record.id == record.id for citation in given):
        return ""
    return "the always-on rules have filled recall.standing_tokens; forget one, or tie some to files"
