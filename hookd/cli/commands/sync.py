"""hookd sync."""

from argparse import Namespace

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.progress import progress_bar
from hookd.cli.terminal import complain, print_json, say
from hookd.protocol.records import Sync

_OUTCOMES = ("indexed", "unchanged", "removed", "skipped")


def register(commands: Commands) -> None:
    parser = commands.add(
        "sync", sync, "Index and embed this project now, and wait until it is done", json=True
    )
    parser.add_argument("--force", action="store_true", help="read unchanged files again too")


def sync(arguments: Namespace) -> int:
    with progress_bar() as show:
        result = client.call(Sync(folder=client.here(), force=arguments.force), on_progress=show)
    for warning in result.warnings:
        complain(warning)
    if arguments.json:
        print_json(result)
    else:
        say(", ".join(f"{getattr(result, outcome):,} {outcome}" for outcome in _OUTCOMES))
    return int(result.settings_are_wrong)
