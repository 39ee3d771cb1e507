"""hookd config."""

import json
from argparse import Namespace

from hookd import client, paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, print_table, say, styled


def register(commands: Commands) -> None:
    commands.add("config", config, "Show the settings in force here, and where each comes from", json=True)


def config(arguments: Namespace) -> int:
    from hookd.settings import configuration_files, load_configuration

    root = paths.project_root(client.here())
    configuration = load_configuration(root)
    settings = [
        {
            "key": ".".join(key),
            "value": value,
            "source": paths.printable(configuration.origins.get(key, "default")),
        }
        for key, value in configuration.values.items()
    ]
    if arguments.json:
        print_json(settings)
    else:
        for whose, file in zip(("Yours", "The project's"), configuration_files(root), strict=True):
            say(styled(f"{whose}: {file}{'' if file.exists() else ' (not there)'}", "dim"))
        say()
        print_table(
            (f"{each['key']} = {json.dumps(each['value'], ensure_ascii=False)}", _source(each["source"]))
            for each in settings
        )
    for problem in configuration.problems:
        complain(problem)
    return 1 if configuration.problems else 0


def _source(source: str) -> str:
    return styled(source, "dim" if source == "default" else "cyan")
