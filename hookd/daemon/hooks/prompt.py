"""UserPromptSubmit: the records that bear on a prompt, and the spec folder gate."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookd.daemon.hooks.context import Answer, HookContext
from hookd.lru import LruCache
from hookd.recall.prompt import PromptRecall, PromptResult
from hookd.recall.ranking.query import read_prompt
from hookd.recall.render.block import headline
from hookd.recall.spec_folders import (
    QUESTION_CHARACTERS,
    asks_for_change,
    chosen_spec,
    gate_question,
    settles_it,
)

_MOST_PROJECTS = 64


class LastPrompt(NamedTuple):
    """For `hookd why`, in memory only."""

    text: str
    result: PromptResult | None  # None if it was not a query
    was_late: bool = False


class Prompts:
    def __init__(self, prompt_recall: PromptRecall) -> None:
        self.last: LruCache[Path, LastPrompt] = LruCache(_MOST_PROJECTS)
        self._prompt_recall = prompt_recall

    def on_prompt(self, hook: HookContext) -> Answer:
        conversation, settings = hook.conversation, hook.project.settings
        query = read_prompt(hook.event.prompt, tuple(conversation.history))
        said = conversation.hear(hook.event.prompt)
        request = query.request if query else _bare_order(said)
        asks = settings.surface.spec_folder_gate and _gate_is_due(hook, request)
        if query is None or not (settings.surface.prompts or asks):
            self.last.put(hook.project.root, LastPrompt(said, None))
            return _with_gate(hook, None) if asks else Answer(occasion="prompt")

        found = self._prompt_recall.consider(
            hook.catalog,
            query,
            conversation,
            settings.detector,
            hook.call.deadline,
            reserved=QUESTION_CHARACTERS if asks else 0,
        )
        if not settings.surface.prompts:
            found = replace(found, memories=[])
        self.last.put(hook.project.root, LastPrompt(said, found, time.monotonic() > hook.call.deadline))
        if asks:
            return _with_gate(hook, found)
        return hook.answer("prompt", found.memories, degraded=found.degraded)


def _bare_order(prompt: str) -> str:
    """One with no subject to search for ("fix it") may still ask for a change, if a person typed it."""
    return "" if "<" in prompt else prompt


def _with_gate(hook: HookContext, found: PromptResult | None) -> Answer:
    def mark_asked() -> None:
        hook.conversation.state.spec_folder_settled = True

    memories = found.memories if found else []
    question = gate_question(hook.catalog, found.judgement.candidates if found else [])
    message = f"{headline(memories)}; spec folder gate" if memories else "hookd: spec folder gate"
    degraded = bool(found and found.degraded)
    return hook.answer("prompt", memories, [question], message=message, degraded=degraded, then=mark_asked)


def _gate_is_due(hook: HookContext, request: str) -> bool:
    conversation, catalog = hook.conversation, hook.catalog
    if conversation.state.spec_folder_settled:
        return False
    if settles_it(request, catalog.corpus):
        conversation.state.spec_folder_settled = True
        conversation.save()
        return False
    return asks_for_change(request) and not chosen_spec(
        catalog.root, catalog.corpus.records, hook.call.feature
    )
