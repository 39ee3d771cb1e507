"""hookd report."""

from argparse import Namespace
from pathlib import Path

from msgspec.structs import asdict

from hookd import client, paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import print_json, say
from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.protocol.records import GetReport


def register(commands: Commands) -> None:
    parser = commands.add("report", report, "Write an HTML page about this project's records", json=True)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="by default, a file in hookd's own folder"
    )


def report(arguments: Namespace) -> None:
    from hookd.report.page import render

    folder = client.here()
    usual = paths.state_dir() / "reports" / f"{paths.folder_key(paths.project_root(folder))}.html"
    path = (arguments.output or usual).absolute()
    if path.exists() and not path.is_file():
        raise HookdError(f"{path} is not a regular file; name one, such as report.html")
    survey = client.call(GetReport(folder=folder))
    replace_file(path, render(survey).encode(), durable=False)
    if arguments.json:
        print_json({"path": paths.printable(path), **asdict(survey)})
    else:
        say(path)
