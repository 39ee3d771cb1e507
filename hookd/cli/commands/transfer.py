"""hookd export, import and adopt."""

import argparse
import os
from typing import get_args

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, print_table, say, styled
from hookd.errors import HookdError
from hookd.memories.model import ScopeName
from hookd.protocol.memories import Adopt, Export, Import, Imported, ListOtherProjects
from hookd.text.format import counted

_SKIPPED_SHOWN = 5
_SCOPE_HELP = "whose memories (default: this project's)"


def register(commands: Commands) -> None:
    summary = "Write this project's memories to a folder, one markdown file each"
    parser = commands.add("export", export, summary, json=True)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--scope", choices=get_args(ScopeName), default="project", help=_SCOPE_HELP)

    parser = commands.add("import", import_, "Read exported memories into this project", json=True)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--scope", choices=("project", "user"), default="project", help=_SCOPE_HELP)

    parser = commands.add("adopt", adopt, "Copy memories from a project that moved or is gone", json=True)
    parser.add_argument("key", nargs="?", metavar="KEY", help="with none, list the other projects")


def export(arguments: argparse.Namespace) -> int:
    request = Export(folder=client.here(), directory=_absolute(arguments.directory), scope=arguments.scope)
    reply = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(reply)
    else:
        total = counted(reply.written + reply.unchanged, "memory", "memories")
        changes = _tally({"written": reply.written, "unchanged": reply.unchanged, "removed": reply.removed})
        say(f"Exported {total} to {arguments.directory}{changes}")
    return _complain_of(reply.problems)


def import_(arguments: argparse.Namespace) -> int:
    request = Import(folder=client.here(), directory=_absolute(arguments.directory), scope=arguments.scope)
    return _report(client.call(request, timeout=client.BULK_SECONDS), arguments.json)


def adopt(arguments: argparse.Namespace) -> int:
    if arguments.key is not None:
        request = Adopt(folder=client.here(), key=arguments.key)
        return _report(client.call(request, timeout=client.BULK_SECONDS), arguments.json)
    projects = client.call(ListOtherProjects(folder=client.here()))
    if arguments.json:
        print_json(projects)
        return 0
    print_table(
        (
            styled(p.key, "cyan"),
            counted(p.memories, "memory", "memories"),
            p.path,
            "" if p.present else "(gone)",
        )
        for p in projects
    )
    say("To copy one's memories here: hookd adopt KEY" if projects else "No other project has memories.")
    return 0


def _absolute(directory: str) -> bytes:
    if not directory:
        raise HookdError("the folder's name is empty; name a folder")
    return os.path.join(client.here(), os.fsencode(os.path.expanduser(directory)))


def _report(reply: Imported, as_json: bool) -> int:
    if as_json:
        print_json(reply)
        return _complain_of(reply.problems)
    counts = {
        "new": reply.added,
        "updated": reply.updated,
        "already here": reply.unchanged,
        "older than the one kept": reply.older,
    }
    say(f"Read {counted(sum(counts.values()), 'memory', 'memories')}{_tally(counts)}")
    if reply.skipped:
        say(f"Skipped {counted(len(reply.skipped), 'file')} with no hookd_schema, or marked forgotten:")
        print_table(([path] for path in reply.skipped[:_SKIPPED_SHOWN]), indent="  ")
    return _complain_of(reply.problems)


def _tally(counts: dict[str, int]) -> str:
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    return f": {', '.join(parts)}" if parts else ""


def _complain_of(problems: list[str]) -> int:
    for problem in problems:
        complain(problem)
    return 1 if problems else 0
