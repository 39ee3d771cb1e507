"""UserPromptSubmit: the records that bear on a prompt, and the spec folder gate."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookd.daemon.occasions.moment import Moment
from hookd.lru import LruCache
from hookd.recall import spec_folder_gate
from hookd.recall.answer import Answer
from hookd.recall.block import headline
from hookd.recall.deliberation import Deliberation, Deliberator
from hookd.recall.relevance.query import read_prompt
from hookd.sources.active_spec import chosen_spec

_MOST_PROJECTS = 64


class LastPrompt(NamedTuple):
    """For `hookd why`, in memory only."""

    text: str
    deliberation: Deliberation | None  # None if it was not a query
    was_late: bool = False


class Prompts:
    def __init__(self, deliberator: Deliberator) -> None:
        self.last: LruCache[Path, LastPrompt] = LruCache(_MOST_PROJECTS)
        self._deliberator = deliberator

    def on_prompt(self, moment: Moment) -> Answer:
        conversation, settings = moment.conversation, moment.project.settings
        query = read_prompt(moment.event.prompt, tuple(conversation.history))
        said = conversation.hear(moment.event.prompt)
        request = query.request if query else _bare_order(said)
        asks = settings.surface.spec_folder_gate and _gate_is_due(moment, request)
        if query is None or not (settings.surface.prompts or asks):
            self.last.put(moment.project.root, LastPrompt(said, None))
            return _with_gate(moment, None) if asks else Answer(occasion="prompt")

        found = self._deliberator.consider(
            moment.library,
            query,
            conversation,
            settings.detector,
            moment.call.deadline,
            reserved=spec_folder_gate.ROOM if asks else 0,
        )
        if not settings.surface.prompts:
            found = replace(found, memories=[])
        self.last.put(moment.project.root, LastPrompt(said, found, time.monotonic() > moment.call.deadline))
        if asks:
            return _with_gate(moment, found)
        return moment.answer("prompt", found.memories, degraded=found.degraded)


def _bare_order(prompt: str) -> str:
    """One with no subject to search for ("fix it") may still ask for a change, if a person typed it."""
    return "" if "<" in prompt else prompt


def _with_gate(moment: Moment, found: Deliberation | None) -> Answer:
    def mark_asked() -> None:
        moment.conversation.state.spec_folder_settled = True

    memories = found.memories if found else []
    question = spec_folder_gate.question(moment.library, found.judgement.candidates if found else [])
    message = f"{headline(memories)}; spec folder gate" if memories else "hookd: spec folder gate"
    degraded = bool(found and found.degraded)
    return moment.answer("prompt", memories, [question], message=message, degraded=degraded, then=mark_asked)


def _gate_is_due(moment: Moment, request: str) -> bool:
    conversation, library = moment.conversation, moment.library
    if conversation.state.spec_folder_settled:
        return False
    if spec_folder_gate.settles_it(request, library.corpus):
        conversation.state.spec_folder_settled = True
        conversation.save()
        return False
    return spec_folder_gate.asks_for_change(request) and not chosen_spec(
        library.root, library.corpus.records, moment.call.feature
    )
