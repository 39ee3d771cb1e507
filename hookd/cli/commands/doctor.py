"""hookd doctor."""

import argparse

from hookd import client, paths
from hookd.cli.parser import Commands
from hookd.cli.terminal import print_json, print_table, say, styled
from hookd.text.format import counted

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def register(commands: Commands) -> None:
    commands.add("doctor", doctor, "Check the installation, and say how to mend it", json=True)


def doctor(arguments: argparse.Namespace) -> int:
    from hookd.doctor import (
        check_config,
        check_daemon,
        check_hooks,
        check_packages,
        check_socket,
        check_store,
    )

    root = paths.project_root(client.here())
    findings = [
        check_packages(),
        *check_config(root),
        *check_hooks(root),
        check_store(),
        check_socket(),
        *check_daemon(root),
    ]
    problems = sum(finding.level == "problem" for finding in findings)
    if arguments.json:
        print_json({"ok": not problems, "findings": findings})
        return 1 if problems else 0
    rows: list[tuple[str, str, str]] = []
    for finding in findings:
        rows.append((styled(finding.level, _COLOURS[finding.level]), finding.check, finding.detail))
        if finding.fix:
            rows.append(("", "", styled(f"fix: {finding.fix}", "bold")))
    print_table(rows)
    say(f"\n{counted(problems, 'problem')} found." if problems else "\nNo problems found.")
    return 1 if problems else 0
