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
from hookd.recall.relevance.query import Query, read_prompt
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
        asks = query is not None and settings.surface.spec_folder_gate and _gate_is_due(moment, query)
        if query is None or not (settings.surface.prompts or asks):
            self.last.put(moment.project.root, LastPrompt(said, None))
            return Answer(occasion="prompt")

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
        if not asks:
            return moment.answer("prompt", found.memories, degraded=found.degraded)

        def mark_asked() -> None:
            conversation.state.spec_folder_settled = True

        question = spec_folder_gate.question(moment.library, found.judgement.candidates)
        message = (
            f"{headline(found.memories)}; spec folder gate" if found.memories else "hookd: spec folder gate"
        )
        return moment.answer(
            "prompt", found.memories, [question], message=message, degraded=found.degraded, then=mark_asked
        )


def _gate_is_due(moment: Moment, query: Query) -> bool:
    conversation, library = moment.conversation, moment.library
    if conversation.state.spec_folder_settled:
        return False
    if spec_folder_gate.settles_it(query.request, library.corpus):
        conversation.state.spec_folder_settled = True
        conversation.save()
        return False
    return spec_folder_gate.asks_for_change(query.request) and not chosen_spec(
        library.root, library.corpus.records, moment.call.feature
    )
