"""hookd why."""

import argparse
import os
import textwrap
from collections.abc import Set

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import WRAP_WIDTH, print_json, print_table, say, styled
from hookd.errors import HookdError
from hookd.protocol.recall import Considered, Explanation, Why, WhyFile
from hookd.text.format import shorten

_LONGEST_SUBJECT = 200
_STYLES = {"quoted": "green", "pointer": "cyan", "held": "dim"}


def register(commands: Commands) -> None:
    parser = commands.add("why", why, "Explain why hookd spoke or stayed silent", json=True)
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="by default, this project's last one")
    parser.add_argument("--file", metavar="PATH", help="explain what opening this file brings up")


def why(arguments: argparse.Namespace) -> None:
    if arguments.file is None:
        prompt = " ".join(arguments.prompt) if arguments.prompt else None
        explanation = client.call(Why(folder=client.here(), prompt=prompt))
    elif arguments.prompt:
        raise HookdError("hookd why explains a prompt or a file; give one of them")
    else:
        explanation = client.call(WhyFile(folder=client.here(), path=os.fsencode(arguments.file)))
    if arguments.json:
        print_json(explanation)
    else:
        _print(explanation, "Prompt" if arguments.file is None else "File")


def _print(explanation: Explanation, subject_name: str) -> None:
    subject = " ".join(explanation.subject.split())
    rows = [(subject_name, shorten(subject, _LONGEST_SUBJECT))]
    if explanation.intent:
        rows += [
            ("Intent", explanation.intent),
            ("Topics", ", ".join(explanation.topics) or "none"),
            ("Judged by", "keywords and meaning" if explanation.used_meaning else "keywords alone"),
        ]
    if shared := _shared_evidence(explanation.candidates):
        rows.append(("Evidence", _listed(shared)))
    rows.append(("Outcome", f"{'speaks' if explanation.spoke else 'silent'}: {explanation.reason}"))
    print_table((styled(name, "bold"), value) for name, value in rows)
    for candidate in explanation.candidates:
        _print_candidate(candidate, shared)
    if explanation.spoke:
        say(styled("\nClaude reads:", "bold"))
        say(explanation.context)


def _print_candidate(candidate: Considered, shared: set[tuple[str, float]]) -> None:
    indent = " " * len("pointer")
    relevance = [] if candidate.relevance is None else [f"{candidate.relevance:.2f}"]
    status = [f"({candidate.status})"] if candidate.status else []
    say(
        styled(f"\n{candidate.outcome:{len(indent)}}", _STYLES[candidate.outcome]),
        *relevance,
        candidate.id,
        *status,
    )
    say(indent, candidate.reason)
    for line in textwrap.wrap(_listed(candidate.evidence.items() - shared), WRAP_WIDTH):
        say(indent, styled(line, "dim"))


def _shared_evidence(candidates: list[Considered]) -> set[tuple[str, float]]:
    """What is true of the prompt or the project, and so of every candidate."""
    judged = [set(candidate.evidence.items()) for candidate in candidates if candidate.evidence]
    return set.intersection(*judged) if len(judged) > 1 else set()


def _listed(evidence: Set[tuple[str, float]]) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in sorted(evidence))
