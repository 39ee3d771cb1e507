"""`hookd feedback`: says whether the last thing that hookd showed was welcome."""

from argparse import Namespace
from typing import get_args

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import print_json, say, styled
from hookd.protocol.feedback import FeedbackVerdict, GiveFeedback

_VERBS = {"good": "Marked good:", "bad": "Marked bad:", "undo": "Took back feedback on"}


def register(commands: Commands) -> None:
    parser = commands.add("feedback", feedback, "Say whether what hookd last showed here helped", json=True)
    parser.add_argument(
        "verdict",
        choices=get_args(FeedbackVerdict),
        help="after bad, it does not come for that prompt or file again; undo takes back the last feedback",
    )
    parser.add_argument(
        "name",
        nargs="?",
        default="",
        metavar="SOURCE",
        help="only this record; with undo, all feedback on it",
    )


def feedback(arguments: Namespace) -> None:
    given = client.call(GiveFeedback(folder=client.here(), verdict=arguments.verdict, name=arguments.name))
    if arguments.json:
        print_json(given)
        return
    for record in given.records:
        say(_VERBS[given.verdict], styled(record.id, "cyan"), record.title)
        if record.raised_bar:
            say(
                f"With {record.bad} bad and {record.good} good, it must match better to come in this project."
            )
    if given.verdict == "bad":
        subject = "They" if len(given.records) > 1 else "It"
        say(f"{subject} will not come for that {given.occasion} again.")
        say(styled("To take this back: hookd feedback undo", "dim"))
