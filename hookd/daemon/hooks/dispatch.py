"""Takes each hook call from the socket to its answer: finds its project, keeps its deadline, counts it."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from hookd import events
from hookd.agents import sender_of
from hookd.agents.interface import Agent
from hookd.daemon import builds
from hookd.daemon.hooks import changes, prompt, session_start, subagents, tools
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.continuity import follow_conversation
from hookd.daemon.hooks.guarding import Guarding
from hookd.daemon.hooks.place import Place, place_of
from hookd.daemon.project import Project
from hookd.daemon.prompt_stats import Outcome
from hookd.daemon.services import Services
from hookd.disks import HungFolderError
from hookd.events import Edited, Event, Prompted, Ran, Started, TurnEnded
from hookd.lru import LruCache
from hookd.paths import printable
from hookd.priority import PROMPTS
from hookd.protocol.wire import HOOK_OUTDATED, HookCall
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import measured_in_bytes
from hookd.recall.subagent_tasks import SubagentTasks

# A wait for the index ends this long before the deadline, which leaves time to answer.
_ANSWER_SECONDS = 0.08
_START_ANSWER_SECONDS = 0.35
_LONGEST_WAIT_SECONDS = 60.0
_IDENTIFY_SECONDS = 2.0  # The longest wait to learn whose memories a folder has.
_GRACE_SECONDS = 1.0  # This long after the deadline, a thread that has not answered is given up on.
_SENDING_SECONDS = 0.002  # An answer needs this long to reach the hook.
_DUPLICATE_SECONDS = 6.0
_CACHE_ENTRIES = 256
_LONGEST_MESSAGE = 400

_HANDLERS: dict[type[Event], Callable[[HookContext, Any], Answer]] = {
    Started: session_start.on_session_start,
    Prompted: prompt.on_prompt,
    events.FileRead: tools.on_read,
    events.Edited: changes.on_edit,
    events.Planned: changes.on_plan,
    events.Ran: changes.on_command,
    events.Failed: changes.on_failed_command,
    events.Intended: changes.on_intent,
    events.TurnEnded: changes.on_turn_end,
    events.Delegated: subagents.on_task,
    events.SubagentStarted: subagents.on_subagent_start,
}

log = logging.getLogger(__name__)


class _Reply(NamedTuple):
    output: bytes = b""  # What the hook prints.
    outcome: Outcome | None = None  # None when the call was not for us: no such folder, or a paused project.
    degraded: bool = False
    note_delivery: Callable[[], None] | None = None


class HookDispatcher:
    """`answer` runs on the event loop, and hands the work to a thread."""

    def __init__(self, services: Services, hook_threads: Executor, slow_threads: Executor) -> None:
        self._services = services
        self._hook_threads = hook_threads
        self._slow_threads = slow_threads
        self._recent_events: LruCache[int, tuple[str, float]] = LruCache(_CACHE_ENTRIES)
        self._noting: dict[asyncio.Future[None], str] = {}  # The conversation of each delivery being noted.
        self._problems_told: LruCache[tuple[str, str], bool] = LruCache(_CACHE_ENTRIES)
        self._subagent_tasks = SubagentTasks()  # A subagent may start in another project than its parent's.

    async def answer(self, call: HookCall) -> bytes | None:
        """Return what the hook should print, which must be sent at once.

        None makes the hook of a start ask again, and reach a newer daemon.
        """
        arrived = time.monotonic()
        try:
            agent = sender_of(call)
            event = agent.decode(call)
        except ValueError:
            return b""
        if await builds.is_outranked_by_hook(call, isinstance(event, Started)):
            self._services.stop(builds.OUTRANKED)
            return None if isinstance(event, Started) else HOOK_OUTDATED
        if self._is_duplicate(call, event):
            return b""
        await self.until_noted(call.deadline - arrived, event.session.id)
        reply = await self._work_out(call, agent, event, arrived)
        if reply.outcome in ("answered", "silent") and time.monotonic() > call.deadline - _SENDING_SECONDS:
            reply = _Reply(outcome="late")  # The hook has gone, so nothing is noted as shown.
        if reply.note_delivery:  # This writes files, so the answer does not wait for it.
            noting = asyncio.wrap_future(self._hook_threads.submit(reply.note_delivery))
            self._noting[noting] = event.session.id
            noting.add_done_callback(self._end_noting)
        if reply.outcome and isinstance(event, Prompted):
            self._services.prompt_stats.add(reply.outcome, time.monotonic() - arrived, reply.degraded)
        return reply.output

    async def until_noted(self, seconds: float, conversation: str | None = None) -> None:
        """Wait until the answers that have been sent, to one conversation or to any, count as shown."""
        if pending := [noting for noting, whose in self._noting.items() if conversation in (None, whose)]:
            await asyncio.wait(pending, timeout=seconds)

    def _end_noting(self, noting: asyncio.Future[None]) -> None:
        del self._noting[noting]
        if error := noting.exception():
            log.error("noting what was shown failed with %s", type(error).__name__, exc_info=error)

    async def _work_out(self, call: HookCall, agent: Agent, event: Event, arrived: float) -> _Reply:
        # A start may wait seconds for a first index, so it must not take a thread from the prompts.
        threads = self._slow_threads if isinstance(event, Started) else self._hook_threads
        work = asyncio.wrap_future(threads.submit(self._reply, call, agent, event, arrived))
        await asyncio.wait([work], timeout=call.deadline - time.monotonic() + _GRACE_SECONDS)
        try:
            return work.result() if work.done() else _Reply(outcome="late")
        except HungFolderError:
            return _Reply()
        except Exception as error:
            log.exception("answering %s failed with %s", event.name[:40], type(error).__name__)
            return _Reply(outcome="failed")

    def _is_duplicate(self, call: HookCall, event: Event) -> bool:
        """Tell whether another registration of the hook, such as the plugin's, has just sent this event.

        An agent that also runs the default agent's hooks may have another name for it there.
        """
        key, now = hash(structs.replace(event, name="")), time.monotonic()
        registration = f"{call.agent} {call.via}"
        first, seen = self._recent_events.get(key) or (registration, now)
        if first != registration and now - seen < _DUPLICATE_SECONDS:
            return True
        self._recent_events.put(key, (registration, now))
        return False

    def _reply(self, call: HookCall, agent: Agent, event: Event, arrived: float) -> _Reply:
        if not (place := place_of(agent, event)):
            return _Reply()
        conversation = follow_conversation(self._services.conversations, place.launch_root, agent, event)
        # A work tree that the agent has made of the launch project obeys that project's pause and mutes too.
        project = self._open(place.root, place)
        original = self._open(place.launch_root, place) if place.is_linked else project
        if project.controls.paused or original.controls.paused:
            return _Reply()

        is_scanned = self._wait_for_index(project, call, event, is_new=project.shared.opened >= arrived)
        if not is_scanned and not event.files:
            project = original  # A new work tree has much the same records, and a subagent starts only once.
        hook = self._context(call, event, conversation, project, original)
        with measured_in_bytes(agent.counts_bytes):
            answer = _answer(hook, event, has_moved=is_scanned and project.root != place.launch_root)
        problem = self._untold_problem(hook, event, answer)

        def note_delivery() -> None:
            self._problems_told.put((agent.name, problem), True)
            _note_delivery(hook, answer)

        return _Reply(
            agent.encode(call, event, answer.context, _as_message(problem) if problem else answer.message),
            "answered" if answer.context else "silent",
            answer.degraded or not is_scanned,
            note_delivery if problem or answer.on_delivered else None,
        )

    def _open(self, root: Path, place: Place) -> Project:
        project = self._services.projects.open_at(str(root), place.reader)
        if root in (place.launch_root, place.working_root):  # Reading one file there does not keep it open.
            project.shared.note_agent(place.reader.pid)
        return project

    def _context(
        self, call: HookCall, event: Event, conversation: Conversation, project: Project, original: Project
    ) -> HookContext:
        services = self._services
        muted = project.muted_by(project.controls) | project.muted_by(original.controls)
        catalog = replace(project.catalog(), muted=muted)
        return HookContext(
            project,
            event.session,
            call,
            conversation,
            services.prompt_recall,
            catalog,
            services.name_counts(project),
            self._subagent_tasks,
            Guarding(project, catalog, event.session, call.deadline),
        )

    def _wait_for_index(self, project: Project, call: HookCall, event: Event, is_new: bool) -> bool:
        """Tell whether every file has been read. A prompt does not wait if some of them already have."""
        is_start = isinstance(event, Started)
        should_wait = is_start or is_new or not project.documents.index.segments
        spare = _START_ANSWER_SECONDS if is_start else _ANSWER_SECONDS
        until = min(call.deadline - spare, time.monotonic() + _LONGEST_WAIT_SECONDS)
        is_scanned = project.wait_until_scanned(until - time.monotonic() if should_wait else 0)
        project.shared.monitor.identified.wait(min(until - time.monotonic(), _IDENTIFY_SECONDS))
        if is_start and project.corpus().records:
            # Loading the model holds the interpreter for long enough to make the first prompt late.
            self._services.embedder.loader.wait(until - time.monotonic())
        return is_scanned

    def _untold_problem(self, hook: HookContext, event: Event, answer: Answer) -> str:
        """A silent failure looks just like having nothing to say, so the person is told of each one, once."""
        project, problems = hook.project, []
        # A broken file is told of at the next prompt. The rest can wait for the next conversation.
        if isinstance(event, Started | Prompted):
            problems += [*project.configuration.urgent_problems, *project.access.problems]
        if isinstance(event, Started):
            problems += project.configuration.problems
            if self._services.prompt_stats.is_failing():
                problems.append("recent prompts were not answered in time; run hookd doctor")
        if isinstance(event, Started | Prompted) or (isinstance(event, Edited | Ran) and not answer.message):
            problems += hook.guarding.problems()
        return next(
            (each for each in problems if not self._problems_told.get((project.agent.name, each))), ""
        )


def _as_message(problem: str) -> str:
    return printable(f"hookd: {problem}")[:_LONGEST_MESSAGE]


def _answer(hook: HookContext, event: Event, has_moved: bool) -> Answer:
    """Answer an event, and keep up with the work tree. `has_moved` says that the agent began elsewhere."""
    is_late = time.monotonic() >= hook.call.deadline
    if type(event) not in _HANDLERS or hook.project.access.is_closed or is_late:
        return Answer()
    arrived_ns = time.time_ns()
    if not isinstance(event, Started | Prompted):
        hook.guarding.follow_new_work_tree(hook.conversation.prompted_ns)
    with nullcontext() if isinstance(event, Started) else PROMPTS.urgent():
        answer = _handle_or_postpone(hook, event, has_moved)
        # Between turns, it is the person who changes the files. A compaction may come in the middle of one.
        is_start = isinstance(event, Started) and event.how != "compacted"
        is_prompt = isinstance(event, Prompted)
        if is_start or is_prompt or not hook.project.shared.guards.is_following:
            hook.guarding.accept_work_tree(until_ns=arrived_ns, waits=is_start, gives_way=is_prompt)
    return answer


def _handle_or_postpone(hook: HookContext, event: Event, has_moved: bool) -> Answer:
    """Some clients drop the answer to some events. Such an event is answered in the place of a later one."""
    postponed = hook.conversation.postponed
    if event.name in hook.project.agent.unheard_events:
        postponed[type(event)] = event
        return Answer()
    answer = _handle(hook, event, has_moved)
    # An answer has room for one block, so what is owed waits for an event that has none of its own.
    for kind in () if isinstance(event, TurnEnded) else (Prompted, Started):
        if not (answer.context or answer.on_delivered) and (owed := postponed.pop(kind, None)):
            answer = _handle(hook, owed, has_moved)
    return answer


def _handle(hook: HookContext, event: Event, has_moved: bool) -> Answer:
    if isinstance(event, Prompted) and has_moved:
        return session_start.on_prompt_after_moving(hook, event)
    return _HANDLERS[type(event)](hook, event)


def _note_delivery(hook: HookContext, answer: Answer) -> None:
    if answer.on_delivered:
        answer.on_delivered()
    if answer.ids:
        hook.project.activity.note(answer.occasion, answer.ids, len(answer.context), hook.project.agent.name)
        if not hook.session.subagent:
            hook.project.shared.last_surfaced.put(hook.session.id, answer.ids)
