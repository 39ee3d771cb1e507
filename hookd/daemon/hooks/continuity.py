"""Keeps hookd's record of what a conversation has seen true to what the agent has in its context.

Compaction drops the injections, a rewind drops the later ones, and a fork subagent inherits them all. This
runs for every event, even in a paused project, because they happen whether or not hookd speaks.
"""

import time
from pathlib import Path

from hookd.agents.interface import Agent
from hookd.events import Event, Prompted, Started, SubagentStarted
from hookd.recall.conversation import Conversation, Conversations


def follow_conversation(
    conversations: Conversations, launch_root: Path, agent: Agent, event: Event
) -> Conversation:
    """Return the event's conversation. It is known by where it began, so it stays the same when it moves."""
    session = event.session
    conversation = conversations.get(launch_root, session.id, session.subagent)
    if rewound := agent.rewind_before(event):
        conversation.forget_turns(rewound.turns)
    match event:
        case Started(how="new" | "compacted"):
            if conversation.forget(keep_subject=event.how == "compacted"):
                conversation.save()
        case Prompted():
            conversation.prompted_ns = time.time_ns()
            if session.turn:
                conversation.begin_turn(session.turn)
        case SubagentStarted(is_fork=True):
            conversation.inherit(conversations.get(launch_root, session.id))
    return conversation
