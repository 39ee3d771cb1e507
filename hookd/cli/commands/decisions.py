"""Commands about decisions: decide, check, audit and validate."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hookd import client, paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, progress_bar, say, styled
from hookd.cli.text_input import chosen_editor, edit_in_editor, refuse_expanded_pattern, text_or_stdin
from hookd.errors import HookdError
from hookd.protocol.changes import Audit, CheckFinding
from hookd.records import status_label
from hookd.text.format import counted

if TYPE_CHECKING:
    from hookd.decisions.validate import Report

_EXIT_BAD_USAGE = 2  # Other commands fail with 1, which here means that something was found.
_SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "dim"}


def register(commands: Commands) -> None:
    parser = commands.add("decide", decide, "Write the project's next ADR, in its own style", json=True)
    parser.add_argument("title", nargs="+", metavar="TITLE", help='such as "Store money as cents"')
    parser.add_argument(
        "--text",
        help="what was decided and why; headings such as ## Context put text in those sections; "
        "- for standard input; without it, your editor opens",
    )
    parser.add_argument(
        "--supersedes", action="append", default=[], metavar="ID", help="a decision that this one replaces"
    )
    parser.add_argument(
        "--status", default="", help="accepted (the default), proposed, rejected or deprecated"
    )

    parser = commands.add("check", check, "List the decisions that a change to the code touches", json=True)
    parser.add_argument(
        "revisions",
        nargs="?",
        default="",
        metavar="REV | REV..REV",
        help="everything since the merge base with REV, or a range; by default, uncommitted changes",
    )
    parser.add_argument("--staged", action="store_true", help="only what is staged for the next commit")
    parser.add_argument("--strict", action="store_true", help="fail if the change uses what a record rejects")
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "github"),
        default="text",
        help="markdown suits a pull request comment, and github prints annotations",
    )

    parser = commands.add("audit", audit, "List the decisions that look stale", json=True)
    parser.add_argument("--strict", action="store_true", help="fail if anything is found")

    parser = commands.add(
        "validate", validate, "Check spec folders, supersession links and statuses", json=True
    )
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="default: the whole project")
    parser.add_argument("--strict", action="store_true", help="treat warnings as errors")


def decide(arguments: Namespace) -> None:
    from hookd.decisions.writing.decide import Decider

    refuse_expanded_pattern(arguments.title, arguments.supersedes)
    title = " ".join(arguments.title)
    decider = Decider(client.here(), title, arguments.status, arguments.supersedes)
    if arguments.text is None and chosen_editor():
        with edit_in_editor(f"## Context\n\n\n## Decision\n\n{title}\n\n## Consequences\n") as text:
            decided = decider.write(text)
    else:
        decided = decider.write(title if arguments.text is None else text_or_stdin(arguments.text))
    for note in decided.notes:
        complain(note)
    if arguments.json:
        print_json(decided)
        return
    say("Wrote", styled(decided.source, "cyan"), f"({decided.status})")
    for source in decided.superseded:
        say("Marked", styled(source, "cyan"), "as superseded")


def check(arguments: Namespace) -> int:
    from hookd.checks import formats as checking

    try:
        with client.leaving_no_daemon(), progress_bar() as on_progress:
            findings = checking.check(
                client.here(),
                arguments.revisions,
                staged=arguments.staged,
                to_publish=arguments.format != "text",
                on_progress=on_progress,
            )
    except (HookdError, OSError) as error:
        complain(str(error))
        return _EXIT_BAD_USAGE
    if arguments.json:
        print_json(findings)
    elif arguments.format == "text":
        for finding in findings:
            _print_finding(finding)
        say(checking.summary(findings))
    else:
        lines_of = checking.as_markdown if arguments.format == "markdown" else checking.as_annotations
        for line in lines_of(findings):
            say(line)
    return int(arguments.strict and any(finding.conflict for finding in findings))


def _print_finding(finding: CheckFinding) -> None:
    kind = styled("conflict:", "red") if finding.conflict else styled("see:", "cyan")
    say(f"{finding.path}:{finding.line}:", kind, styled(finding.title, "bold"))
    say(" ", finding.reason)
    if finding.quote:
        say(" ", f'"{finding.quote}"')
    status = status_label(finding.status, finding.status_note)
    say(" ", styled(finding.source, "dim"), *([f"({status})"] if status else []))
    say()


def audit(arguments: Namespace) -> int:
    try:
        with client.leaving_no_daemon(), progress_bar() as on_progress:
            findings = client.call(Audit(folder=client.here()), on_progress=on_progress)
    except (HookdError, OSError) as error:
        complain(str(error))
        return _EXIT_BAD_USAGE
    if arguments.json:
        print_json(findings)
    else:
        for finding in findings:
            say(_place(finding.source, finding.line), finding.message, styled(f"[{finding.kind}]", "dim"))
        stale = counted(len({finding.source for finding in findings}), "record")
        say(f"{counted(len(findings), 'finding')} in {stale}." if findings else "No decision looks stale.")
    return int(arguments.strict and bool(findings))


def validate(arguments: Namespace) -> int:
    from hookd.decisions.validate import validate as run_checks

    try:
        folder = arguments.folder.resolve() if arguments.folder else None
        root = paths.project_root(Path.cwd())
        if folder and folder.is_dir() and not folder.is_relative_to(root):
            root = paths.project_root(folder)
        report = run_checks(root, folder, client.here())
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
        severity = styled(f"{finding.severity}:", _SEVERITY_STYLES[finding.severity])
        say(
            _place(finding.path, finding.line), severity, finding.message, styled(f"[{finding.check}]", "dim")
        )
    checked = f"{counted(len(report.folders), 'spec folder')} and {counted(report.records, 'record')}"
    if report.errors or report.warnings:
        say(f"{counted(report.errors, 'error')} and {counted(report.warnings, 'warning')} in {checked}.")
    else:
        say(styled("Passed:", "green"), f"{checked}.")


def _place(path: str, line: int) -> str:
    return f"{path}:{line}:" if line else f"{path}:"
