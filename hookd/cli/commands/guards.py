"""`hookd guards`, and its subcommands draft, test and confirm. None of them uses the daemon."""

from argparse import SUPPRESS, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from hookd import client
from hookd.cli.parser import Commands, positive_integer
from hookd.cli.terminal import print_json, print_table, say, styled
from hookd.protocol.guards import GuardSummary, GuardSurvey, Matches
from hookd.text.format import counted

if TYPE_CHECKING:
    from hookd.checks.guards.trial import GuardTrial

HOW_TO_DRAFT = 'To have edits checked against it, tell your agent: "Write hookd guards for {}".'

_STATE_STYLES = {"ok": "green", "stale": "yellow", "off": "dim", "invalid": "red"}
_SOURCE_HELP = "a file with written rules, or a label such as ADR-7"


def register(commands: Commands) -> None:
    group = commands.group("guards", "List the guards, and the decisions that have none", run=list_guards)

    parser = group.add("draft", draft, "Print the instructions from which a coding agent writes guards")
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help=f"{_SOURCE_HELP}; default: the next batch"
    )

    parser = group.add("test", test, "Run the guards' examples, and count their matches in the code")
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=f"{_SOURCE_HELP}; default: all")
    parser.add_argument(
        "--history", type=positive_integer, metavar="N", help="also search the last N commits"
    )
    parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")

    parser = group.add("confirm", confirm, "Note that a source's guards still fit it, as it is now")
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=_SOURCE_HELP)


def list_guards(arguments: Namespace) -> None:
    survey = survey_here()
    if arguments.json:
        print_json(survey)
        return
    print_table(
        (styled(guard.state, _STATE_STYLES[guard.state]), guard.id, guard.level, guard.source, _remark(guard))
        for guard in survey.guards
    )
    waiting = [each for each in survey.unguarded if not each.is_considered]
    if survey.unguarded:
        say(f"{chr(10) * bool(survey.guards)}These decisions have no guards:")
        rows = (
            (each.source, each.title, "(nothing to check)" * each.is_considered) for each in survey.unguarded
        )
        print_table(rows, indent="  ")
    if waiting or not survey.guards:
        say('To get guards, tell your agent: "Write hookd guards for this project".')


def draft(arguments: Namespace) -> None:
    from hookd.checks.guards.drafting import instructions

    with _trial_here() as trial:
        say(instructions(trial, arguments.sources, Path.cwd(), has_tools=False))


def test(arguments: Namespace) -> int:
    with _trial_here() as trial:
        survey = trial.survey(_sources(trial, arguments), examples=True, commits=arguments.history or 0)
    if arguments.json:
        print_json(survey)
        return int(survey.has_failures)
    for guard in survey.guards:
        _print_tested(guard, survey.commits)
    failed = sum(guard.state == "invalid" or bool(guard.failed_examples) for guard in survey.guards)
    off = sum(guard.state == "off" for guard in survey.guards)
    remark = f" {counted(off, 'is', 'are')} off." if off else ""
    say(f"{counted(len(survey.guards), 'guard')} tested, {failed or 'none'} failed.{remark}")
    return int(survey.has_failures)


def confirm(arguments: Namespace) -> None:
    from hookd.checks.guards.drafting import confirm as set_reviewed

    with _trial_here() as trial:
        for source in _sources(trial, arguments):
            for path in set_reviewed(trial, source):
                say("Confirmed", styled(path, "cyan"))


def survey_here() -> GuardSurvey:
    with _trial_here() as trial:
        return trial.survey()


def _trial_here() -> "AbstractContextManager[GuardTrial]":
    from hookd.checks.guards.trial import trial_in

    return trial_in(client.here())


def _sources(trial: "GuardTrial", arguments: Namespace) -> list[str]:
    from hookd.checks.guards.drafting import source_named

    return [source_named(trial, name, Path.cwd()) for name in arguments.sources]


def _remark(guard: GuardSummary) -> str:
    if guard.state == "invalid":
        return f"{guard.file}:{guard.line}: {guard.reason}"
    remarks = [guard.reason, "it matches no files" * guard.matches_no_files]
    if guard.level == "conflict" and guard.in_code and guard.in_code.count:
        remarks.append(f"the code breaks it in {counted(guard.in_code.count, 'place')}")
    return "; ".join(filter(None, remarks))


def _print_tested(guard: GuardSummary, commits: int) -> None:
    verdict = "failed" if guard.failed_examples and guard.state != "invalid" else guard.state
    say(
        styled(verdict, _STATE_STYLES.get(verdict, "red")),
        guard.id,
        styled(f"{guard.level} {guard.file}:{guard.line}", "dim"),
    )
    lines = [
        guard.reason,
        *guard.failed_examples,
        *(f"it has no {kind} example" for kind in guard.missing_examples),
        *(f"no file matches {glob}" for glob in guard.unmatched_files),
        *_matches(guard.in_code, "today's code"),
        *_matches(guard.in_history, f"the last {counted(commits, 'commit')}"),
    ]
    for line in filter(None, lines):
        say(" ", line)


def _matches(matches: Matches | None, where: str) -> Iterator[str]:
    if matches:
        yield f"{counted(matches.count, 'match', 'matches')} in {where}" + ", such as" * (
            matches.count > len(matches.first)
        )
        yield from (f"  {line}" for line in matches.first)
