"""`hookd check`."""

import os
from argparse import Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING

from hookd import client
from hookd.cli.parser import EXIT_BAD_USAGE, Commands
from hookd.cli.terminal import complain, print_json, progress_bar, say, styled
from hookd.errors import HookdError
from hookd.records import status_label

if TYPE_CHECKING:
    from hookd.checks.check import CheckResult

_LABEL_STYLES = {"conflict": "red", "waived": "yellow", "changed": "yellow"}


def register(commands: Commands) -> None:
    parser = commands.add("check", check, "Check a change against the guards and the decisions", json=True)
    parser.add_argument(
        "revisions",
        nargs="?",
        default="",
        metavar="REV | REV..REV",
        help="everything since the merge base with REV, or a range; by default, uncommitted changes",
    )
    parser.add_argument("--staged", action="store_true", help="only what is staged for the next commit")
    parser.add_argument("--strict", action="store_true", help="fail if the change breaks a guard")
    parser.add_argument("--guards-only", action="store_true", help="make no guesses, and start no daemon")
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "github", "sarif"),
        default="text",
        help="markdown for a pull request comment, github for annotations, sarif for code scanning",
    )


def check(arguments: Namespace) -> int:
    from hookd.checks import formats
    from hookd.checks.check import check as run_check

    revisions, staged = arguments.revisions, arguments.staged
    # This is how `pre-commit run --from-ref A --to-ref B` tells its hooks what to check.
    if staged and not revisions and (start := os.environ.get("PRE_COMMIT_FROM_REF")):
        revisions, staged = f"{start}..{os.environ.get('PRE_COMMIT_TO_REF', '')}", False
    try:
        with (
            nullcontext() if arguments.guards_only else client.leaving_no_daemon(),
            progress_bar(not arguments.guards_only) as on_progress,
        ):
            result = run_check(
                client.here(),
                revisions,
                staged=staged,
                guards_only=arguments.guards_only,
                strict=arguments.strict,
                to_publish=arguments.format != "text",
                on_progress=on_progress,
            )
    except (HookdError, OSError) as error:
        complain(str(error))
        return EXIT_BAD_USAGE
    if arguments.json:
        print_json(result.findings)
    elif arguments.format == "sarif":
        print_json(formats.as_sarif(result))
    elif arguments.format == "text":
        _print_text(result)
    else:
        for line in (formats.as_markdown if arguments.format == "markdown" else formats.as_annotations)(
            result
        ):
            say(line)
    for message in (*(result.notes if arguments.json else ()), *result.failures):
        complain(message)
    return result.exit_code(arguments.strict)


def _print_text(result: "CheckResult") -> None:
    from hookd.checks.formats import label_of, summary

    for finding in result.findings:
        label = label_of(finding)
        kind = styled(f"{label}:", _LABEL_STYLES.get(label, "cyan"))
        say(f"{finding.path}:{finding.line}:", kind, styled(finding.title, "bold"))
        waiver = finding.waiver and f"Waived: {finding.waiver}"
        for line in filter(
            None, (finding.reason, finding.quote and f'"{finding.quote}"', finding.text, waiver)
        ):
            say(" ", line)
        details = (
            status_label(finding.status, finding.status_note),
            finding.guard and f"guard {finding.guard}",
        )
        say(" ", styled(finding.source, "dim"), *(f"({detail})" for detail in details if detail))
        say()
    for line in filter(None, (summary(result), *result.notes)):
        say(line)
