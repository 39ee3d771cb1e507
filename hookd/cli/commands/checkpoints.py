"""hookd checkpoint create, restore, delete and list."""

import argparse
from datetime import datetime

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import ago, print_json, print_table, say, styled
from hookd.protocol.memories import CreateCheckpoint, DeleteCheckpoint, ListCheckpoints, RestoreCheckpoint
from hookd.text.format import counted


def register(commands: Commands) -> None:
    group = commands.group("checkpoint", "Save this project's memories under a name, and go back to them")
    for name, run, summary in (
        ("create", create, "Save the memories as they are now"),
        ("restore", restore, "Put them back as they were, after saving them as they are"),
        ("delete", delete, "Delete a checkpoint"),
    ):
        group.add(name, run, summary, json=True).add_argument("name", metavar="NAME")
    group.add("list", listing, "List the checkpoints, the newest first", json=True)


def create(arguments: argparse.Namespace) -> None:
    request = CreateCheckpoint(folder=client.here(), name=arguments.name)
    info = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(info)
    else:
        say(f"Saved {_memories(info.memories)} as", styled(info.name, "cyan"))


def restore(arguments: argparse.Namespace) -> None:
    request = RestoreCheckpoint(folder=client.here(), name=arguments.name)
    done = client.call(request, timeout=client.BULK_SECONDS)
    if arguments.json:
        print_json(done)
        return
    changes = f"{done.brought_back:,} brought back, {done.forgotten:,} newer forgotten"
    say("Restored", styled(done.name, "cyan"), f"with {_memories(done.memories)}: {changes}")
    say(styled(f"To undo this: hookd checkpoint restore {done.safety}", "dim"))


def delete(arguments: argparse.Namespace) -> None:
    info = client.call(DeleteCheckpoint(folder=client.here(), name=arguments.name))
    if arguments.json:
        print_json(info)
    else:
        say("Deleted checkpoint", styled(info.name, "cyan"))


def listing(arguments: argparse.Namespace) -> None:
    found = client.call(ListCheckpoints(folder=client.here()))
    if arguments.json:
        print_json(found)
    elif found:
        print_table(
            (styled(info.name, "cyan"), styled(info.problem, "red"), "")
            if info.problem
            else (styled(info.name, "cyan"), _memories(info.memories), _age(info.created))
            for info in found
        )
    else:
        say("This project has no checkpoints; hookd checkpoint create NAME makes one.")


def _memories(number: int) -> str:
    return counted(number, "memory", "memories")


def _age(created: str) -> str:
    return ago(datetime.fromisoformat(created).timestamp())
