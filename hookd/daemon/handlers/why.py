"""Explaining what a prompt or a file brings up."""

import os
import time
from collections.abc import Sequence

from hookd import paths
from hookd.daemon.dispatch import handles
from hookd.daemon.occasions.moment import library_of
from hookd.daemon.occasions.tools import inside, quote_for_file
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.recall import Considered, Explanation, Why, WhyFile
from hookd.recall.block import Memory, render
from hookd.recall.claims import claims_on
from hookd.recall.conversation import Conversation
from hookd.recall.deliberation import Deliberation
from hookd.recall.governance import governing
from hookd.recall.library import Library
from hookd.recall.meaning import PATIENCE_SECONDS
from hookd.recall.relevance.query import read_prompt
from hookd.records import Record
from hookd.text.terms import words

MOST_CANDIDATES = 8
MOST_TOPICS = 10
_NOT_A_QUERY = "it is not a query: chatter, a notification, a bare command or hookd's own text"


@handles(Why)
def why(services: Services, request: Why) -> Explanation:
    project = services.projects.open_scanned(request.folder)
    silenced = _why_silenced(project, "prompts", project.settings.surface.prompts)
    if request.prompt is not None:
        services.embedder.slot.wait()
        prompt, found = request.prompt, consider(services, project, request.prompt, Conversation())
    elif last := services.responder.prompts.last.get(project.root):
        prompt, found = last.text, last.deliberation
        silenced = "the answer was not ready in time; see hookd status" if last.was_late else silenced
    else:
        raise HookdError(
            "no prompt has come from this project since the daemon started; try hookd why PROMPT"
        )
    if found is None:
        return Explanation(subject=prompt, spoke=False, reason=silenced or _NOT_A_QUERY, candidates=[])
    is_held_back = bool(found.held) and not found.memories
    return Explanation(
        subject=prompt,
        spoke=bool(found.memories) and not silenced,
        reason=silenced
        or ("all that passed the gate was held back" if is_held_back else found.judgement.reason),
        candidates=_candidates(library_of(project), found),
        context=render(found.memories),
        intent=found.intent,
        topics=_topics(project, found),
        used_meaning=found.judgement.used_meaning,
    )


@handles(WhyFile)
def why_file(services: Services, request: WhyFile) -> Explanation:
    project = services.projects.open_scanned(request.folder)
    named = os.fsdecode(request.path)
    path = inside(project.root, os.path.join(os.fsdecode(request.folder), named))
    if not path:
        raise HookdError(
            paths.printable(f"{named} is not inside {project.root}; name a file of this project")
        )
    library = library_of(project)
    claims = claims_on(library.corpus, path)
    listed = governing(library, claims, path)
    memories = quote_for_file(library, listed, path, Conversation())
    grounds = {
        claim.record.id: claim.grounds
        for claim in sorted(claims, key=lambda c: (not c.objection, c.specificity))
    }
    grounds |= {c.record.id: f"it replaces {c.replaces.id}" for c in listed.choices if c.replaces}
    records = {each.record.id: each.record for each in memories} | {c.record.id: c.record for c in claims}
    candidates = [_considered(library, r, memories, listed.held, grounds[r.id]) for r in records.values()]
    silenced = _why_silenced(project, "files", project.settings.surface.files)
    reason = "a record governs it" if memories else "no record governs it"
    return Explanation(
        subject=paths.printable(path),
        spoke=bool(memories) and not silenced,
        reason=silenced or reason,
        candidates=candidates,
        context=render(memories),
    )


def consider(
    services: Services, project: Project, prompt: str, conversation: Conversation
) -> Deliberation | None:
    """As the hook would, but with time to spare. None if the prompt is not a query."""
    query = read_prompt(prompt, tuple(conversation.history))
    if query is None:
        return None
    deadline = time.monotonic() + PATIENCE_SECONDS
    return services.responder.deliberator.consider(
        library_of(project), query, conversation, project.settings.detector, deadline
    )


def _why_silenced(project: Project, switch: str, is_on: bool) -> str:
    if project.controls.paused:
        return "hookd is paused in this project; run hookd resume"
    return "" if is_on else f"surface.{switch} is off"


def _candidates(library: Library, found: Deliberation) -> list[Considered]:
    """Those shown, then the best of the others."""
    judged = {candidate.record.id: candidate for candidate in found.judgement.candidates[:MOST_CANDIDATES]}
    chosen = {choice.record.id: choice for choice in found.choices}
    records = {m.record.id: m.record for m in found.memories} | {key: c.record for key, c in judged.items()}
    rows = []
    for key, record in records.items():
        choice = chosen.get(key)
        if choice and choice.replaces:
            grounds = f"it replaces {choice.replaces.id}, which matched"
        else:
            grounds = "it passed the gate" if choice or key in found.held else "it is below the gate"
        row = _considered(library, record, found.memories, found.held, grounds)
        if candidate := judged.get(key):
            row.relevance = round(float(candidate.relevance), 3)
            row.evidence = {name: round(float(value), 3) for name, value in candidate.evidence.items()}
        rows.append(row)
    return rows


def _considered(
    library: Library, record: Record, memories: Sequence[Memory], held: dict[str, str], grounds: str
) -> Considered:
    shown = next((memory for memory in memories if memory.record.id == record.id), None)
    return Considered(
        id=record.id,
        source=record.source,
        title=record.title,
        status=library.status(record),
        outcome="held" if shown is None else "quoted" if shown.parts else "pointer",
        reason=f"{grounds}, but {held[record.id]}" if shown is None and record.id in held else grounds,
    )


def _topics(project: Project, found: Deliberation) -> list[str]:
    """The project's topics that the request names, and those that the detector proposed."""
    shelves = project.shelves()
    named = [word for word in words(found.query.request) if any(s.topics.lookup(word) for s in shelves)]
    return list(dict.fromkeys([*found.proposed_topics, *named]))[:MOST_TOPICS]
