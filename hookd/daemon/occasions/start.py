"""SessionStart: the briefing and the standing rules."""

from hookd.daemon.occasions.moment import Moment
from hookd.recall.answer import Answer
from hookd.recall.block import MAX_UNITS, room_within
from hookd.recall.briefing import briefing, inventory
from hookd.recall.standing import standing_rules
from hookd.sources.active_spec import active_spec
from hookd.wording import counted


def on_start(moment: Moment) -> Answer:
    conversation, library = moment.conversation, moment.library
    # Claude Code has dropped the earlier injections whether or not this answer arrives.
    if moment.event.source != "resume" and conversation.forget(keep_subject=moment.event.source == "compact"):
        conversation.save()
    if not moment.project.settings.surface.briefing or not library.corpus.records:
        return Answer(occasion="start")

    remarks = []
    if not conversation.state.briefed:
        remarks = briefing(
            library.corpus, active_spec(library.root, library.corpus.records, moment.call.feature)
        )
    rules = standing_rules(library, conversation, room_within(MAX_UNITS, remarks))
    if not remarks:
        return moment.answer("start", rules)

    def mark_briefed() -> None:
        conversation.state.briefed = True

    given = f"; {counted(len(rules), 'standing rule')} given" if rules else ""
    message = f"hookd: {library.corpus.derived(inventory)}{given}"
    return moment.answer("start", rules, remarks, message=message, then=mark_briefed)
