"""Commands that run the daemon, show what it is doing, and quieten it.

They are status, start, stop, daemon, pause, resume, mute, unmute and log.
"""

import os
import sys
from argparse import Namespace

from msgspec.structs import asdict

from hookd import __version__, client
from hookd.cli.parser import Commands, positive_integer
from hookd.cli.terminal import ago, complain, print_json, print_list, print_table, say, styled
from hookd.errors import HookdError, NotRunningError, SandboxError
from hookd.hook import launch
from hookd.protocol.daemon import (
    DaemonStatus,
    GetLog,
    GetStatus,
    Mute,
    Pause,
    ProjectStatus,
    Start,
    TeamStatus,
)
from hookd.records import Surfacing
from hookd.text.format import counted

_EXIT_NOT_RUNNING = 3
_STATUS_TIMEOUT_SECONDS = 5

_SOURCE_HELP = "a path, a label such as ADR-7, or a quoted glob such as 'notes/**'"


def register(commands: Commands) -> None:
    commands.add("status", status, "Show what the daemon is doing; exit 3 if it is not running", json=True)
    commands.add("start", start, "Start the daemon in the background")
    commands.add("stop", stop, "Stop the daemon")
    commands.add("daemon", daemon, "Run the daemon in the foreground")

    commands.add("pause", pause, "Show Claude nothing in this project until hookd resume")
    commands.add("resume", resume, "Show Claude records in this project again")
    parser = commands.add(
        "mute", mute, "Stop showing a record to Claude; with none, list the muted", json=True
    )
    parser.add_argument("names", nargs="*", metavar="SOURCE", help=_SOURCE_HELP)
    parser = commands.add("unmute", unmute, "Show a muted record to Claude again")
    parser.add_argument("names", nargs="+", metavar="SOURCE", help=_SOURCE_HELP)
    parser = commands.add("log", log, "List what Claude was shown lately in this project", json=True)
    parser.add_argument("-n", "--limit", type=positive_integer, default=20)


def status(arguments: Namespace) -> int:
    try:
        running = client.call(GetStatus(), start=False, timeout=_STATUS_TIMEOUT_SECONDS)
    except SandboxError:
        raise  # The daemon may well be running.
    except HookdError as error:
        if arguments.json:
            print_json({"running": False, "pid": None, "version": __version__, "projects": []})
        if not isinstance(error, NotRunningError):
            complain(str(error))
        elif not arguments.json:
            say("hookd is not running. The next prompt starts it, as does hookd start.")
        return _EXIT_NOT_RUNNING
    if arguments.json:
        print_json(running)
    else:
        _print_status(running)
    return 0


def start(arguments: Namespace) -> None:
    """Start the daemon, replacing a running one that is older than this command."""
    client.call(Start())
    say(f"hookd is running as process {client.call(GetStatus()).pid}.")


def stop(arguments: Namespace) -> None:
    say("hookd has stopped." if client.stop_daemon() else "hookd was not running.")


def daemon(arguments: Namespace) -> None:
    if launch.is_locked():
        raise HookdError("a daemon is already running; run hookd stop first")
    os.execve(sys.executable, launch.daemon_command(), launch.daemon_environment())


def pause(arguments: Namespace) -> None:
    state = client.call(Pause(folder=client.here(), paused=True))
    say(f"Paused in {state.root}; hookd resume undoes it.")


def resume(arguments: Namespace) -> None:
    state = client.call(Pause(folder=client.here(), paused=False))
    say(f"Resumed in {state.root}.")


def mute(arguments: Namespace) -> None:
    state = client.call(Mute(folder=client.here(), names=tuple(arguments.names)))
    if arguments.json:
        print_json(state.muted)
    elif arguments.names:
        say(f"Muted {', '.join(arguments.names)}. Search still finds it; hookd unmute undoes this.")
    else:
        say("\n".join([*state.globs, *state.muted]) or "Nothing is muted.")


def unmute(arguments: Namespace) -> None:
    client.call(Mute(folder=client.here(), names=tuple(arguments.names), muted=False))
    say(f"{', '.join(arguments.names)} can be shown again.")


def log(arguments: Namespace) -> None:
    entries = client.call(GetLog(folder=client.here(), limit=arguments.limit))
    print_list(entries, _log_row, arguments.json, "Nothing has been shown in this project yet.")


def _log_row(entry: Surfacing) -> tuple[str, ...]:
    shown = ", ".join(entry.ids) or "the decision list"
    return styled(ago(entry.time), "dim"), entry.agent, entry.occasion, shown


def _print_status(running: DaemonStatus) -> None:
    say(styled(f"hookd {running.version}", "bold"), f"is running as process {running.pid}")
    model, ram = running.model, running.ram
    counts = asdict(running.prompts)
    rows = [
        ("model", f"{model.name} ({model.state})" if model.name else "off, so keywords alone"),
        ("prompts", ", ".join(f"{count} {outcome}" for outcome, count in counts.items())),
        ("latency", ", ".join(f"{name} {ms:g} ms" for name, ms in running.latency_ms.items())),
        ("RAM", f"{ram.private_mb} MB private, {ram.rss_mb} MB with shared code" if ram else ""),
        ("team", _team_line(running.team) if running.team else ""),
    ]
    _print_rows(rows, running.problems)
    for project in running.projects:
        _print_project(project)
    if running.incidents:
        say()
        say(styled("Lately", "bold"))
        print_table(
            ((styled(ago(each.time), "dim"), each.message) for each in running.incidents), indent="  "
        )


def _print_project(project: ProjectStatus) -> None:
    say()
    say(styled(project.root, "bold"), *([styled("(paused)", "yellow")] if project.paused else []))
    contents = [counted(project.documents, "document"), counted(project.passages, "passage")]
    contents += [counted(project.memories, "memory", "memories")] if project.memories else []
    backlog = ["reading files"] if project.indexing else []
    backlog += [f"{project.pending_embeddings:,} to embed"] if project.pending_embeddings else []
    scanned = f"; scanned {ago(project.last_scan)} ({project.last_scan_reason})" if project.last_scan else ""
    rows = [
        ("holds", ", ".join(contents)),
        ("backlog", ", ".join(backlog) or "none"),
        ("watcher", project.watcher + scanned),
    ]
    _print_rows(rows, project.problems)


def _team_line(team: TeamStatus) -> str:
    lag = "never read" if team.lag_seconds is None else f"read {team.lag_seconds:.0f} s ago"
    line = f"{team.name}: {team.state}, {lag}, {team.queued} queued"
    return f"{line}; {team.problem}" if team.problem else line


def _print_rows(rows: list[tuple[str, str]], problems: list[str]) -> None:
    filled = [(styled(name, "dim"), value) for name, value in rows if value]
    print_table([*filled, *((styled("problem", "yellow"), problem) for problem in problems)], indent="  ")
