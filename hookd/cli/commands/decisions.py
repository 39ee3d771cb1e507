"""Commands about decisions: decide, audit and validate."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hookd import client, paths
from hookd.cli.commands.guards import HOW_TO_DRAFT, survey_here
from hookd.cli.parser import EXIT_BAD_USAGE, Commands
from hookd.cli.terminal import complain, print_json, progress_bar, say, styled
from hookd.cli.text_input import chosen_editor, edit_in_editor, refuse_expanded_pattern, text_or_stdin
from hookd.errors import HookdError
from hookd.protocol.changes import Audit
from hookd.text.format import counted

if TYPE_CHECKING:
    from hookd.decisions.validate import Report

_SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "dim"}
_ONLY_ADVICE = ("no-guards", "duplicate-number-on-branch")  # These kinds of finding never fail an audit.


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
    parser.add_argument("--number", type=int, metavar="N", help="its number; default: the next that is free")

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
    decider = Decider(client.here(), title, arguments.status, arguments.supersedes, arguments.number)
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
    if decided.status == "accepted":
        say(styled(HOW_TO_DRAFT.format(decided.source), "dim"))


def audit(arguments: Namespace) -> int:
    from hookd.checks.guards.trial import audit_findings

    try:
        with client.leaving_no_daemon(), progress_bar() as on_progress:
            findings = client.call(Audit(folder=client.here()), on_progress=on_progress)
        survey = survey_here()
    except (HookdError, OSError) as error:
        complain(str(error))
        return EXIT_BAD_USAGE
    findings += audit_findings(survey)
    if arguments.json:
        print_json(findings)
    else:
        for finding in findings:
            say(_place(finding.source, finding.line), finding.message, styled(f"[{finding.kind}]", "dim"))
        stale = counted(len({finding.source for finding in findings}), "record")
        say(f"{counted(len(findings), 'finding')} in {stale}." if findings else "No decision looks stale.")
        if waiting := sum(not each.is_considered for each in survey.unguarded):
            say(f"{counted(waiting, 'decision has', 'decisions have')} no guards; see hookd guards.")
    return int(arguments.strict and any(finding.kind not in _ONLY_ADVICE for finding in findings))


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
        return EXIT_BAD_USAGE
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
