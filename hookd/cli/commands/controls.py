"""hookd pause, resume, mute, unmute and log."""

from argparse import Namespace

from hookd import client
from hookd.cli.parser import Commands, positive_integer
from hookd.cli.terminal import ago, print_json, print_table, say, styled
from hookd.protocol.daemon import GetLog, Mute, Pause


def register(commands: Commands) -> None:
    commands.add("pause", pause, "Say nothing in this project until hookd resume")
    commands.add("resume", resume, "Speak in this project again")
    muting = commands.add(
        "mute", mute, "Never surface a record unasked; with none, list the muted", json=True
    )
    muting.add_argument("name", nargs="?", metavar="SOURCE")
    commands.add("unmute", unmute, "Let a muted record surface again").add_argument("name", metavar="SOURCE")
    journal = commands.add("log", log, "Show what was surfaced lately in this project", json=True)
    journal.add_argument("-n", "--limit", type=positive_integer, default=20)


def pause(arguments: Namespace) -> None:
    state = client.call(Pause(folder=client.here(), paused=True))
    say(f"Paused in {state.root}; hookd resume undoes it.")


def resume(arguments: Namespace) -> None:
    state = client.call(Pause(folder=client.here(), paused=False))
    say(f"Resumed in {state.root}.")


def mute(arguments: Namespace) -> None:
    state = client.call(Mute(folder=client.here(), name=arguments.name))
    if arguments.json:
        print_json(state.muted)
    elif arguments.name is not None:
        say(f"Muted {arguments.name}. Search still finds it; hookd unmute undoes this.")
    else:
        say("\n".join(state.muted) or "Nothing is muted.")


def unmute(arguments: Namespace) -> None:
    client.call(Mute(folder=client.here(), name=arguments.name, muted=False))
    say(f"{arguments.name} can surface again.")


def log(arguments: Namespace) -> None:
    journal = client.call(GetLog(folder=client.here(), limit=arguments.limit))
    if arguments.json:
        print_json(journal)
    elif not journal:
        say("Nothing has been surfaced in this project yet.")
    else:
        print_table((styled(ago(each.time), "dim"), each.occasion, ", ".join(each.ids)) for each in journal)
