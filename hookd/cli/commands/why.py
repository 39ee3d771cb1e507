"""`hookd why`: explains in sentences why hookd spoke or stayed silent."""

import os
import sys
import textwrap
from argparse import Namespace

from hookd import client
from hookd.agents import agent_named
from hookd.cli.parser import Commands
from hookd.cli.terminal import WRAP_WIDTH, print_json, say, styled
from hookd.errors import HookdError
from hookd.files import NotTextError, decode
from hookd.protocol.recall import ExplainedCandidate, Explanation, Why, WhyChange, WhyFile
from hookd.records import status_label
from hookd.text.format import counted, shorten

_SUBJECT_CHARACTERS = 200
_MOST_PROMPT_BYTES = 1 << 20
_MOST_HELD = 3  # Without --numbers, only this many of the records that were held back are listed.
_OUTCOME_STYLES = {"quoted": "green", "pointer": "cyan", "held": "dim"}
_INDENT = " " * len("pointer")


def register(commands: Commands) -> None:
    parser = commands.add("why", why, "Explain why hookd showed a record, or showed nothing", json=True)
    parser.add_argument(
        "prompt", nargs="*", metavar="PROMPT", help="- for standard input; by default, this project's last"
    )
    parser.add_argument("--file", metavar="PATH", help="explain what opening this file brings up")
    parser.add_argument("--change", action="store_true", help="explain the last plan, edit or install")
    parser.add_argument("--numbers", action="store_true", help="list every candidate, with its evidence")


def why(arguments: Namespace) -> None:
    if bool(arguments.prompt) + (arguments.file is not None) + arguments.change > 1:
        raise HookdError("hookd why explains a prompt, a file or a change; give one of them")
    if arguments.change:
        explanation = client.call(WhyChange(folder=client.here()))
    elif arguments.file is not None:
        explanation = client.call(WhyFile(folder=client.here(), path=os.fsencode(arguments.file)))
    else:
        explanation = client.call(Why(folder=client.here(), prompt=_prompt(arguments.prompt)))
    if arguments.json:
        print_json(explanation)
        return
    _print_explanation(explanation, arguments.numbers)
    if explanation.last_shown:
        say(styled("\nThe last time that hookd showed something:\n", "bold"))
        _print_explanation(explanation.last_shown, arguments.numbers)


def _prompt(words: list[str]) -> str | None:
    if words != ["-"]:
        return " ".join(words) if words else None
    content = sys.stdin.buffer.read(_MOST_PROMPT_BYTES + 1)
    if len(content) > _MOST_PROMPT_BYTES:
        raise HookdError(f"the prompt is over {_MOST_PROMPT_BYTES >> 20} MB; shorten it")
    try:
        text = decode(content).text
    except NotTextError:
        raise HookdError("standard input is not text; pipe in the prompt as plain text") from None
    if not text.strip():
        raise HookdError("standard input is empty; pipe in a prompt, or give it as an argument")
    return text


def _print_explanation(explanation: Explanation, with_numbers: bool) -> None:
    subject = shorten(" ".join(explanation.subject.split()), _SUBJECT_CHARACTERS)
    agent = agent_named(explanation.agent)
    where, reader = ("", "Claude") if agent is agent_named() else (f" in {agent.title}", agent.title)
    say(styled(f"{explanation.occasion.capitalize()}{where}:", "bold"), subject)
    outcome = f"hookd {'shows something' if explanation.spoke else 'is silent'}: {explanation.reason}."
    for sentence in (outcome, *explanation.notes):
        say(textwrap.fill(sentence, WRAP_WIDTH))
    if with_numbers and explanation.intent:
        say(f"Intent: {explanation.intent}. Topics: {', '.join(explanation.topics) or 'none'}.")
    weak = [each for each in explanation.candidates if each.outcome == "held" and each.relevance is not None]
    left_out = [] if with_numbers else weak[_MOST_HELD:]
    for candidate in explanation.candidates:
        if candidate not in left_out:
            _print_candidate(candidate, with_numbers)
    if left_out:
        say(styled(f"\n--numbers lists {counted(len(left_out), 'weaker record')} too.", "dim"))
    if explanation.spoke:
        say(styled(f"\n{reader} reads:", "bold"))
        say(explanation.context)


def _print_candidate(candidate: ExplainedCandidate, with_numbers: bool) -> None:
    outcome = styled(f"\n{candidate.outcome:{len(_INDENT)}}", _OUTCOME_STYLES[candidate.outcome])
    status = status_label(candidate.status, candidate.status_note)
    say(outcome, candidate.id, *([f"({status})"] if status else []))
    _print_indented(f"{candidate.match} {candidate.reason[:1].upper()}{candidate.reason[1:]}.".strip())
    if with_numbers and candidate.relevance is not None:
        numbers = [("relevance", candidate.relevance), *sorted(candidate.evidence.items())]
        _print_indented(", ".join(f"{name} {value:.2f}" for name, value in numbers), "dim")


def _print_indented(text: str, style: str = "") -> None:
    for line in textwrap.wrap(
        text, WRAP_WIDTH - len(_INDENT), break_on_hyphens=False, break_long_words=False
    ):
        say(_INDENT, styled(line, style))
