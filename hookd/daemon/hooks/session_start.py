"""Gives a conversation that starts the briefing, the always-on rules, the decision list and any reminders."""

from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from hookd.checks.guesses.judge import prepare_to_judge
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.listing import with_decision_list
from hookd.daemon.hooks.prompt import on_prompt
from hookd.events import Prompted, Started
from hookd.recall.files import PathIndex
from hookd.recall.render.block import cost
from hookd.recall.session_start import REMINDER_NOTE, briefing, inventory, reminders
from hookd.recall.spec_folders import QUESTION_CHARACTERS, active_spec
from hookd.records import Kind
from hookd.text.format import counted

_GUARDS_HINT = '. To have each edit checked against the decisions, say: "Write hookd guards for this project"'


def on_session_start(hook: HookContext, event: Started) -> Answer:
    conversation, catalog = hook.conversation, hook.catalog
    # Do now what the first prompt or tool call would otherwise wait for.
    hook.prompt_recall.prepare(catalog, hook.project.settings.detector)
    catalog.corpus.derived(PathIndex)
    prepare_to_judge()
    hook.project.shared.guards.files.prepare()
    if not catalog.corpus.records:
        return Answer(occasion="start")
    if not hook.project.settings.surface.briefing:
        hook, _ = with_decision_list(hook, catalog.room(), has_rules=False, is_start=True)
        return hook.answer("start", []) if hook.decision_list else Answer(occasion="start")

    remarks = []
    if not conversation.state.briefed:
        remarks = briefing(
            catalog.corpus, active_spec(catalog.root, catalog.corpus.records, hook.call.feature)
        )
    earlier = reminders(catalog, conversation) if event.how == "compacted" else []
    remarks = [REMINDER_NOTE, *remarks] if earlier else remarks
    room = catalog.room(remarks) - sum(map(cost, earlier))
    hook, rules = with_decision_list(hook, room, has_rules=True, is_start=True)
    if not remarks:
        return hook.answer("start", rules)

    hint = _GUARDS_HINT if _should_hint_at_guards(hook) else ""

    def mark_briefed() -> None:
        conversation.state.briefed = True
        if hint:
            with suppress(OSError):
                hook.project.shared.change_controls(
                    lambda controls: structs.replace(controls, was_told_of_guards=True)
                )

    given = f"; {counted(len(rules), 'always-on rule')} given" if rules else ""
    message = f"hookd: {catalog.corpus.derived(inventory)}{given}{hint}"
    return hook.answer("start", rules, remarks, message=message, then=mark_briefed, reminders=earlier)


def _should_hint_at_guards(hook: HookContext) -> bool:
    project = hook.project
    if (
        project.controls.was_told_of_guards
        or project.shared.guards.files.files
        or not project.settings.surface.edits
    ):
        return False
    return any(
        record.kind is Kind.DECISION and not record.origin and not record.is_captured
        for record in hook.catalog.corpus.records
    )


def on_prompt_after_moving(hook: HookContext, event: Prompted) -> Answer:
    """No session starts on a move to another project, so a prompt brings that one's rules and list."""
    settings, given = hook.project.settings, hook.conversation.rules_given_in
    if hook.project.root in given:
        return on_prompt(hook, event)
    room = hook.catalog.room() - settings.recall.max_characters - QUESTION_CHARACTERS
    hook, rules = with_decision_list(hook, room, has_rules=settings.surface.briefing)
    hook = replace(hook, owed=rules)
    answer = on_prompt(hook, event)
    answer = answer if answer.context else hook.answer("prompt", [])

    def mark_given() -> None:
        given.add(hook.project.root)
        if answer.on_delivered:
            answer.on_delivered()

    return replace(answer, on_delivered=mark_given)
