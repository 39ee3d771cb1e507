"""The validate command, which checks spec folders, supersession links and statuses without the daemon."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hookd import paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, say, styled
from hookd.errors import HookdError
from hookd.text.format import counted

if TYPE_CHECKING:
    from hookd.decisions.validate import Report

_EXIT_BAD_USAGE = 2  # Other commands fail with 1, which here means "warnings".
_SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "dim"}


def register(commands: Commands) -> None:
    parser = commands.add(
        "validate", validate, "Check spec folders, supersession links and statuses", json=True
    )
    parser.epilog = "Exits 0 on a pass, 1 on warnings, 2 on errors."
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="default: the whole project")
    parser.add_argument("--strict", action="store_true", help="treat warnings as errors")


def validate(arguments: Namespace) -> int:
    from hookd.decisions.validate import validate as run_checks

    try:
        folder = arguments.folder.resolve() if arguments.folder else None
        root = paths.project_root(Path.cwd())
        if folder and folder.is_dir() and not folder.is_relative_to(root):
            root = paths.project_root(folder)
        report = run_checks(root, folder)
    except (HookdError, OSError, RuntimeError) as error:
        complain(str(error))
        return _EXIT_BAD_USAGE
    if arguments.json:
        print_json(report)
    else:
        _print_report(report)
    return report.exit_code(arguments.strict)


def _print_report(report: "Report") -> None:
    for finding in report.findings:
        location = f"{finding.path}:{finding.line}:" if finding.line else f"{finding.path}:"
        severity = styled(f"{finding.severity}:", _SEVERITY_STYLES[finding.severity])
        say(location, severity, finding.message, styled(f"[{finding.check}]", "dim"))
    checked = f"{counted(len(report.folders), 'spec folder')} and {counted(report.records, 'record')}"
    if report.errors or report.warnings:
        say(f"{counted(report.errors, 'error')} and {counted(report.warnings, 'warning')} in {checked}.")
    else:
        say(styled("Passed:", "green"), f"{checked}.")
