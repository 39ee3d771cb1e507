"""sync."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, say
from hookd.protocol.records import Sync
from hookd.protocol.wire import Progress


def register(commands: Commands) -> None:
    parser = commands.add(
        "sync", sync, "Index and embed this project now, and wait until it is done", json=True
    )
    parser.add_argument("--force", action="store_true", help="read unchanged files again too")


def sync(arguments: Namespace) -> None:
    with _progress_bar() as show:
        result = client.call(Sync(folder=client.here(), force=arguments.force), on_progress=show)
    for warning in result.warnings:
        complain(warning)
    if arguments.json:
        print_json(result)
    else:
        say(
            f"{result.indexed} indexed, {result.unchanged} unchanged, {result.removed} removed, {result.skipped} skipped"
        )


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda step: bar.update(
            task, description=step.stage, completed=step.done, total=step.total or None
        )
