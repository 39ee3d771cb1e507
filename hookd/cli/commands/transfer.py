"""Commands that copy many memories at once: checkpoint, export, import and adopt."""

import os
from argparse import Namespace
from datetime import datetime
from typing import get_args

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import ago, complain, print_json, print_list, print_table, say, styled
from hookd.errors import HookdError
from hookd.memory_format.model import ScopeName
from hookd.protocol.memories import (
    Adopt,
    CheckpointInfo,
    CreateCheckpoint,
    DeleteCheckpoint,
    Export,
    Import,
    Imported,
    ListCheckpoints,
    ListOtherProjects,
    OtherProject,
    RestoreCheckpoint,
)
from hookd.text.format import counted

_SKIPPED_FILES_SHOWN = 5
_SCOPE_HELP = "whose memories (default: this project's)"


def register(commands: Commands) -> None:
    group = commands.group("checkpoint", "Save this project's memories under a name, and go back to them")
    for name, run, summary in (
        ("create", create_checkpoint, "Save the memories as they are now"),
        ("restore", restore_checkpoint, "Put them back as they were, after saving them as they are"),
        ("delete", delete_checkpoint, "Delete a checkpoint"),
    ):
        group.add(name, run, summary, json=True).add_argument("name", metavar="NAME")
    group.add("list", list_checkpoints, "List the checkpoints, the newest first", json=True)

    summary = "Write this project's memories to a folder, one markdown file each"
    parser = commands.add("export", export, summary, json=True)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--scope", choices=get_args(ScopeName), default="project", help=_SCOPE_HELP)

    parser = commands.add("import", import_, "Read exported memories into this project", json=True)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--scope", choices=("project", "user"), default="project", help=_SCOPE_HELP)

    parser = commands.add("adopt", adopt, "Copy memories from a project that moved or is gone", json=True)
    parser.add_argument("key", nargs="?", metavar="KEY", help="with none, list the other projects")


def create_checkpoint(arguments: Namespace) -> None:
    request = CreateCheckpoint(folder=client.here(), name=arguments.name)
    info = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(info)
    else:
        say(f"Saved {_count_memories(info.memories)} as", styled(info.name, "cyan"))


def restore_checkpoint(arguments: Namespace) -> None:
    request = RestoreCheckpoint(folder=client.here(), name=arguments.name)
    done = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(done)
        return
    changes = f"{done.brought_back:,} brought back, {done.forgotten:,} newer forgotten"
    say("Restored", styled(done.name, "cyan"), f"with {_count_memories(done.memories)}: {changes}")
    say(styled(f"To undo this: hookd checkpoint restore {done.safety}", "dim"))


def delete_checkpoint(arguments: Namespace) -> None:
    info = client.call(DeleteCheckpoint(folder=client.here(), name=arguments.name))
    if arguments.json:
        print_json(info)
    else:
        say("Deleted checkpoint", styled(info.name, "cyan"))


def list_checkpoints(arguments: Namespace) -> None:
    found = client.call(ListCheckpoints(folder=client.here()))
    if_none = "This project has no checkpoints; hookd checkpoint create NAME makes one."
    print_list(found, _checkpoint_row, arguments.json, if_none)


def export(arguments: Namespace) -> int:
    request = Export(folder=client.here(), directory=_absolute(arguments.directory), scope=arguments.scope)
    reply = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(reply)
    else:
        total = _count_memories(reply.written + reply.unchanged)
        counts = {"written": reply.written, "unchanged": reply.unchanged, "removed": reply.removed}
        say(f"Exported {total} to {arguments.directory}{_format_counts(counts)}")
    return _print_problems(reply.problems)


def import_(arguments: Namespace) -> int:
    request = Import(folder=client.here(), directory=_absolute(arguments.directory), scope=arguments.scope)
    return _print_imported(client.call(request, timeout=client.BULK_SECONDS), arguments.json)


def adopt(arguments: Namespace) -> int:
    if arguments.key is not None:
        request = Adopt(folder=client.here(), key=arguments.key)
        return _print_imported(client.call(request, timeout=client.BULK_SECONDS), arguments.json)
    projects = client.call(ListOtherProjects(folder=client.here()))
    print_list(projects, _project_row, arguments.json, "No other project has memories.")
    if projects and not arguments.json:
        say("To copy one's memories here: hookd adopt KEY")
    return 0


def _checkpoint_row(info: CheckpointInfo) -> tuple[str, ...]:
    if info.problem:
        return styled(info.name, "cyan"), styled(info.problem, "red"), ""
    age = ago(datetime.fromisoformat(info.created).timestamp())
    return styled(info.name, "cyan"), _count_memories(info.memories), age


def _project_row(project: OtherProject) -> tuple[str, ...]:
    remark = "" if project.present else "(gone)"
    return styled(project.key, "cyan"), _count_memories(project.memories), project.path, remark


def _absolute(directory: str) -> bytes:
    if not directory:
        raise HookdError("the folder's name is empty; name a folder")
    return os.path.join(client.here(), os.fsencode(os.path.expanduser(directory)))


def _print_imported(reply: Imported, as_json: bool) -> int:
    for warning in reply.warnings:
        complain(warning)
    if as_json:
        print_json(reply)
        return _print_problems(reply.problems)
    counts = {
        "new": reply.added,
        "updated": reply.updated,
        "already here": reply.unchanged,
        "older than the one kept": reply.older,
    }
    say(f"Read {_count_memories(sum(counts.values()))}{_format_counts(counts)}")
    if reply.skipped:
        say(f"Skipped {counted(len(reply.skipped), 'file')} with no hookd_schema, or marked forgotten:")
        print_table(([path] for path in reply.skipped[:_SKIPPED_FILES_SHOWN]), indent="  ")
    return _print_problems(reply.problems)


def _format_counts(counts: dict[str, int]) -> str:
    """Format the counts that are not zero as the end of a sentence, such as ": 3 new, 1 updated"."""
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    return f": {', '.join(parts)}" if parts else ""


def _print_problems(problems: list[str]) -> int:
    """Print each problem as an error, and return the exit code."""
    for problem in problems:
        complain(problem)
    return 1 if problems else 0


def _count_memories(number: int) -> str:
    return counted(number, "memory", "memories")
