"""Takes each hook call from the socket to its answer: finds its project, keeps its deadline, counts it."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hookd import __version__
from hookd.daemon.hooks import prompt, session_start, subagents, tools
from hookd.daemon.hooks.context import Answer, HookContext
from hookd.daemon.hooks.continuity import follow_conversation
from hookd.daemon.hooks.place import Place, place_of
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.daemon.usage import Outcome
from hookd.disks import HungFolderError
from hookd.lru import LruCache
from hookd.paths import printable
from hookd.priority import PROMPTS
from hookd.protocol.events import FILE_TOOLS, Event, decode_event, encode_answer
from hookd.protocol.wire import HookCall, is_newer
from hookd.recall.subagent_tasks import SubagentTasks

# A wait for the index ends this long before the deadline, which leaves time to answer.
_ANSWER_SECONDS = 0.08
_START_ANSWER_SECONDS = 0.35
_LONGEST_WAIT_SECONDS = 60.0
_IDENTIFY_SECONDS = 2.0  # The longest wait to learn whose memories a folder has.
_GRACE_SECONDS = 1.0  # This long after the deadline, a thread that has not answered is given up on.
_LAST_CHANCE_SECONDS = 0.05  # This long before its deadline, a call stops waiting for earlier ones.
_DUPLICATE_SECONDS = 6.0
_CACHE_ENTRIES = 256
_LONGEST_MESSAGE = 400

log = logging.getLogger(__name__)


class _Reply(NamedTuple):
    output: bytes = b""  # What the hook prints.
    outcome: Outcome | None = None  # None when the call was not for us: no such folder, or a paused project.
    degraded: bool = False


class HookDispatcher:
    """`answer` runs on the event loop, and hands the work to a thread."""

    def __init__(self, services: Services, hook_threads: Executor, slow_threads: Executor) -> None:
        self._services = services
        self._hook_threads = hook_threads
        self._slow_threads = slow_threads
        self._recent_events: LruCache[int, tuple[str, float]] = LruCache(_CACHE_ENTRIES)
        self._problems_told: LruCache[str, bool] = LruCache(_CACHE_ENTRIES)
        self._subagent_tasks = SubagentTasks()  # A subagent may start in another project than its parent's.
        self._handlers: dict[str, Callable[[HookContext], Answer]] = {
            "SessionStart": session_start.on_session_start,
            "UserPromptSubmit": prompt.on_prompt,
            "PreToolUse": subagents.on_task,
            "SubagentStart": subagents.on_subagent_start,
            "PostToolUse": tools.on_tool_use,
            "PostToolUseFailure": tools.on_tool_failure,
        }

    async def answer(self, call: HookCall) -> bytes | None:
        """Return what the hook should print. None makes SessionStart ask again, and reach a newer daemon."""
        arrived = time.monotonic()
        try:
            event = decode_event(call.event)
        except ValueError:
            return b""
        if is_newer(call.version, than=__version__):
            self._services.stop("a newer release is installed")
            if event.starts_session:
                return None
        if self._is_duplicate(call):
            return b""
        # SessionStart may wait seconds for a first index, so it must not take a thread from the prompts.
        threads = self._slow_threads if event.starts_session else self._hook_threads
        work = asyncio.wrap_future(threads.submit(self._reply, call, event, arrived))
        await asyncio.wait([work], timeout=call.deadline - arrived + _GRACE_SECONDS)
        try:
            reply = work.result() if work.done() else _Reply(outcome="late")
        except HungFolderError:
            reply = _Reply()
        except Exception as error:
            log.exception("answering %s failed with %s", event.hook_event_name[:40], type(error).__name__)
            reply = _Reply(outcome="failed")
        if reply.outcome and event.hook_event_name == "UserPromptSubmit":
            self._services.prompt_stats.add(reply.outcome, time.monotonic() - arrived, reply.degraded)
        return reply.output

    def _is_duplicate(self, call: HookCall) -> bool:
        """Tell whether another registration of the hook, such as the plugin's, has just sent this event."""
        key, now = hash(call.event), time.monotonic()
        via, seen = self._recent_events.get(key) or (call.via, now)
        if via != call.via and now - seen < _DUPLICATE_SECONDS:
            return True
        self._recent_events.put(key, (call.via, now))
        return False

    def _reply(self, call: HookCall, event: Event, arrived: float) -> _Reply:
        if not (place := place_of(event, call.project_dir)):
            return _Reply()
        conversation = follow_conversation(self._services.conversations, place.launch_root, event)
        project, original = self._projects_at(place, call, event)
        if project.controls.paused or original.controls.paused:
            return _Reply()
        is_scanned = self._wait_for_index(project, call, event, is_new=project.opened >= arrived)
        if not is_scanned and event.tool_name not in FILE_TOOLS:
            project = original  # A new work tree has much the same records, and a subagent starts only once.
        answer = Answer()
        handler = None if project.access.is_closed else self._handlers.get(event.hook_event_name)
        if handler is prompt.on_prompt and is_scanned and project.root != place.launch_root:
            handler = session_start.on_prompt_after_moving
        if handler and time.monotonic() < call.deadline:
            muted = project.muted_by(project.controls) | project.muted_by(original.controls)
            catalog = replace(self._services.catalog_of(project), muted=muted)
            recall = self._services.prompt_recall
            hook = HookContext(project, event, call, conversation, recall, catalog, self._subagent_tasks)
            patience = call.deadline - time.monotonic() - _LAST_CHANCE_SECONDS
            with nullcontext() if event.starts_session else PROMPTS.urgent(patience):
                answer = handler(hook)
        if time.monotonic() > call.deadline:
            return _Reply(outcome="late")  # The hook has gone, so nothing is noted as shown.
        _note_delivery(project, event, answer)
        message = self._untold_problem(project, event) or answer.message
        return _Reply(
            encode_answer(event, answer.context, message),
            "answered" if answer.context else "silent",
            answer.degraded or not is_scanned,
        )

    def _projects_at(self, place: Place, call: HookCall, event: Event) -> tuple[Project, Project]:
        """Return the project that answers, and the one whose pause and mutes it obeys besides its own.

        They differ in a work tree that Claude has made of the launch project.
        """
        if place.is_linked:
            return self._open(place.root, place, call, event), self._open(
                place.launch_root, place, call, event
            )
        root = place.root
        if root != place.launch_root and root.is_relative_to(place.launch_root):
            outer = self._open(place.launch_root, place, call, event)
            if outer.access.why_forbidden(f"{root.relative_to(outer.root)}/"):
                root = outer.root  # An excluded folder stays so, although it is a repository of its own.
        project = self._open(root, place, call, event)
        return project, project

    def _open(self, root: Path, place: Place, call: HookCall, event: Event) -> Project:
        projects = self._services.projects
        project = projects.open(str(root))
        if root in (place.launch_root, place.working_root):  # Reading one file there does not keep it open.
            project.note_client(call.claude_pid)
        for started_in in {place.launch_folder, str(place.launch_root)}:
            projects.note_client_settings(project, started_in, event.transcript_path or "")
        return project

    def _wait_for_index(self, project: Project, call: HookCall, event: Event, is_new: bool) -> bool:
        """Tell whether every file has been read. A prompt does not wait if some of them already have."""
        should_wait = event.starts_session or is_new or not project.documents.index.segments
        spare = _START_ANSWER_SECONDS if event.starts_session else _ANSWER_SECONDS
        until = min(call.deadline - spare, time.monotonic() + _LONGEST_WAIT_SECONDS)
        is_scanned = project.wait_until_scanned(until - time.monotonic() if should_wait else 0)
        project.monitor.identified.wait(min(until - time.monotonic(), _IDENTIFY_SECONDS))
        if event.starts_session and project.corpus().records:
            # Loading the model holds the interpreter for long enough to make the first prompt late.
            self._services.embedder.loader.wait(until - time.monotonic())
        return is_scanned

    def _untold_problem(self, project: Project, event: Event) -> str:
        """A silent failure looks just like having nothing to say, so the person is told of each one, once."""
        if not event.starts_session and event.hook_event_name != "UserPromptSubmit":
            return ""
        # A broken file is told of at the next prompt. The rest can wait for the next conversation.
        problems = [*project.configuration.urgent_problems, *project.access.problems]
        if event.starts_session:
            problems += project.configuration.problems
        if event.starts_session and self._services.prompt_stats.is_failing():
            problems.append("recent prompts were not answered in time; run hookd doctor")
        for problem in problems:
            if not self._problems_told.get(problem):
                self._problems_told.put(problem, True)
                return printable(f"hookd: {problem}")[:_LONGEST_MESSAGE]
        return ""


def _note_delivery(project: Project, event: Event, answer: Answer) -> None:
    if answer.on_delivered:
        answer.on_delivered()
    if answer.ids:
        project.activity.note(answer.occasion, answer.ids, len(answer.context))
        if not event.agent_id:
            project.last_surfaced.put(event.session_id, answer.ids)
