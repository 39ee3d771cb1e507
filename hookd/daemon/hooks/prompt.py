"""Shows the records that bear on a prompt, and asks the spec folder gate's question."""

import time
from dataclasses import replace

from hookd.daemon.explanations import explain_prompt
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.open_project import Explain
from hookd.events import Prompted
from hookd.protocol.recall import Explanation
from hookd.recall import spec_folders
from hookd.recall.prompt import PromptResult
from hookd.recall.ranking.query import read_prompt, subject_of
from hookd.recall.render.block import headline


def on_prompt(hook: HookContext, event: Prompted) -> Answer:
    conversation, settings = hook.conversation, hook.project.settings
    reply = hook.project.agent.last_reply(hook.session)
    hook.project.feedback.note_use(conversation.uses.cited(hook.catalog.corpus, reply), "cited")
    query = read_prompt(event.prompt, tuple(conversation.history), reply)
    text = conversation.add_prompt(event.prompt)
    conversation.opened.note_prompt(hook.catalog, text)
    request = query.request if query else _typed_by_a_person(text)
    asks_for_folder = settings.surface.spec_folder_gate and _gate_is_due(hook, request)
    if query is None or not (settings.surface.prompts or asks_for_folder):
        _keep_explanation(hook, text, None)
        return _with_gate_question(hook, None, "") if asks_for_folder else hook.answer("prompt", [])
    result = hook.prompt_recall.recall(
        hook.catalog,
        query,
        conversation,
        settings.detector,
        hook.call.deadline,
        reserved=spec_folders.QUESTION_CHARACTERS if asks_for_folder else 0,
        feature=hook.call.feature,
    )
    if not settings.surface.prompts:
        result = replace(result, citations=[])
    explain = _keep_explanation(hook, text, result)
    if asks_for_folder:
        return _with_gate_question(hook, result, _subject(event, result), explain)
    return hook.answer(
        "prompt",
        result.citations,
        degraded=result.degraded,
        explain=explain,
        subject=_subject(event, result),
        terms=query.terms,
    )


def _subject(event: Prompted, result: PromptResult) -> str:
    """What is shown for hookd's own slash commands gets no feedback, which is meant for what came before."""
    if not result.citations or event.prompt.lstrip().startswith("/hookd:"):
        return ""
    return subject_of(result.query)


def _keep_explanation(hook: HookContext, prompt: str, result: PromptResult | None) -> Explain:
    project, was_late = hook.project, time.monotonic() > hook.call.deadline

    def explain() -> Explanation:
        explanation = explain_prompt(project, prompt, result)
        if was_late:
            explanation.spoke, explanation.reason = (
                False,
                "the answer was not ready in time; see hookd status",
            )
        return explanation

    project.last_answers.prompt = explain
    return explain


def _typed_by_a_person(prompt: str) -> str:
    """A prompt with nothing to search for, such as "fix it", may still ask for a change.

    One with a tag in it is taken for a notification from the client, which asks for nothing.
    """
    return "" if "<" in prompt else prompt


def _with_gate_question(
    hook: HookContext, result: PromptResult | None, subject: str, explain: Explain | None = None
) -> Answer:
    def mark_asked() -> None:
        hook.conversation.state.spec_folder_settled = True

    citations = result.citations if result else []
    question = spec_folders.gate_question(hook.catalog, result.judgement.candidates if result else [])
    message = f"{headline(citations)}; spec folder gate" if citations else "hookd: spec folder gate"
    degraded = bool(result and result.degraded)
    return hook.answer(
        "prompt",
        citations,
        [question],
        message=message,
        degraded=degraded,
        then=mark_asked,
        explain=explain,
        subject=subject,
        terms=result.query.terms if result else (),
    )


def _gate_is_due(hook: HookContext, request: str) -> bool:
    conversation, catalog = hook.conversation, hook.catalog
    if conversation.state.spec_folder_settled:
        return False
    if spec_folders.answers_gate_question(request, catalog.corpus):
        conversation.state.spec_folder_settled = True
        conversation.save()
        return False
    return spec_folders.asks_for_change(request) and not spec_folders.chosen_spec(
        catalog.root, catalog.corpus.records, hook.call.feature
    )
