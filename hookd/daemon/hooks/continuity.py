"""Keeps hookd's record of what a conversation has seen true to what Claude still has in its context.

Compaction drops the injections, a rewind drops the later ones, and a fork subagent inherits them all. This
runs for every event, even in a paused project, because they happen whether or not hookd speaks.
"""

from pathlib import Path

from hookd.agents.claude.payloads import Event
from hookd.recall.conversation import Conversation, Conversations

_FORK_TYPE = "fork"


def follow_conversation(conversations: Conversations, launch_root: Path, event: Event) -> Conversation:
    """Return the event's conversation. It is known by where it began, so it stays the same when it moves."""
    conversation = conversations.get(launch_root, event.session_id, event.agent_id)
    if event.starts_session:
        if event.source != "resume" and conversation.forget(keep_subject=event.source == "compact"):
            conversation.save()
    elif not event.agent_id:
        _follow_rewinds(conversation, event)
    elif event.hook_event_name == "SubagentStart" and event.agent_type == _FORK_TYPE:
        conversation.inherit(conversations.get(launch_root, event.session_id))
    return conversation


def _follow_rewinds(conversation: Conversation, event: Event) -> None:
    if not (event.transcript_path and event.prompt_id):
        return
    transcript, turns = Path(event.transcript_path), conversation.turns
    rewound = turns.rewound_before_latest(transcript)
    if event.hook_event_name == "UserPromptSubmit":
        rewound += turns.begin(transcript, event.session_id, event.prompt_id, event.prompt)
    conversation.forget_turns(rewound)
