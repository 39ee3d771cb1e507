"""Prints, as JSON, the commands and flags of whichever hookd the interpreter has installed."""

import argparse
import json

from hookd.cli.main import build_parser


def describe(parser, name="hookd"):
    """For each command, one line for everything that can be typed after it."""
    offered, commands, position = [], {}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                commands |= describe(child, f"{name} {word}")
            continue
        position += not action.option_strings
        for flag in action.option_strings or [f"argument {position}"]:
            takes_value = action.option_strings and action.nargs != 0
            offered.append(f"{flag} VALUE" if takes_value else flag)
            offered += [f"{flag} = {choice}" for choice in action.choices or ()]
            if action.nargs in ("+", "*") or isinstance(action, argparse._AppendAction):
                offered.append(f"{flag} may be repeated")
            if not action.option_strings and action.nargs in ("?", "*"):
                offered.append(f"{flag} may be left out")
    return {name: offered} | commands


if __name__ == "__main__":
    print(json.dumps(describe(build_parser())))
