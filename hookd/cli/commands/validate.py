"""hookd validate: checks spec folders, supersession links and statuses."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hookd import paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, say, styled
from hookd.errors import HookdError
from hookd.text.format import counted

if TYPE_CHECKING:
    from hookd.decisions.validate import Report

_BAD_USAGE = 2  # 1 would read as "warnings"
_COLOURS = {"error": "red", "warning": "yellow", "note": "dim"}


def register(commands: Commands) -> None:
    parser = commands.add("validate", run, "Check spec folders, supersession links and statuses", json=True)
    parser.epilog = "Exits 0 on a pass, 1 on warnings, 2 on errors."
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="default: the whole project")
    parser.add_argument("--strict", action="store_true", help="treat warnings as errors")


def run(arguments: argparse.Namespace) -> int:
    from hookd.decisions.validate import validate

    try:
        folder = arguments.folder.resolve() if arguments.folder else None
        root = paths.project_root(Path.cwd())
        if folder and folder.is_dir() and not folder.is_relative_to(root):
            root = paths.project_root(folder)
        report = validate(root, folder)
    except (HookdError, OSError, RuntimeError) as error:
        complain(str(error))
        return _BAD_USAGE
    if arguments.json:
        print_json(report)
    else:
        _print(report)
    return report.exit_code(arguments.strict)


def _print(report: "Report") -> None:
    for finding in report.findings:
        place = f"{finding.path}:{finding.line}:" if finding.line else f"{finding.path}:"
        severity = styled(f"{finding.severity}:", _COLOURS[finding.severity])
        say(place, severity, finding.message, styled(f"[{finding.check}]", "dim"))
    checked = f"{counted(len(report.folders), 'spec folder')} and {counted(report.records, 'record')}"
    if report.errors or report.warnings:
        say(f"{counted(report.errors, 'error')} and {counted(report.warnings, 'warning')} in {checked}.")
    else:
        say(styled("Passed:", "green"), f"{checked}.")
