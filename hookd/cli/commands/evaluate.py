"""hookd eval."""

import argparse
from pathlib import Path

import msgspec

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.progress import progress_bar
from hookd.cli.terminal import complain, print_json, print_table, say, styled
from hookd.errors import HookdError
from hookd.files import decode
from hookd.protocol.recall import Evaluate, LabelledPrompt, Scores
from hookd.protocol.wire import MAX_REQUEST_BYTES
from hookd.text.format import counted

_MOST_NAMED_LINES = 10
_LONGEST_PROMPT = 70
_EXAMPLE = '{"prompt": "...", "relevant": ["docs/..."]}'
_RATES = {
    "hit": "of prompts that deserve a record got one",
    "quoted": "got it with text, not as a bare pointer",
    "silence": "of prompts that deserve nothing got nothing",
    "precision": "of the records shown were welcome",
}


def register(commands: Commands) -> None:
    parser = commands.add("eval", evaluate, "Score surfacing on a file of labelled prompts", json=True)
    parser.add_argument("file", type=Path, metavar="FILE", help=f"lines such as {_EXAMPLE}")
    parser.add_argument("--misses", action="store_true", help="list the prompts that went wrong")


def evaluate(arguments: argparse.Namespace) -> None:
    request = Evaluate(folder=client.here(), prompts=_read(arguments.file))
    with progress_bar() as show:
        scores = client.call(request, on_progress=show)
    if unknown := scores.unknown_sources:
        complain(
            f"{counted(len(unknown), 'relevant source')} not indexed, such as {unknown[0]}; see hookd list"
        )
    if arguments.json:
        print_json(scores)
    else:
        _print(scores, arguments.misses)


def _read(file: Path) -> list[LabelledPrompt]:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_REQUEST_BYTES + 1)
    except OSError as error:
        raise HookdError(f"cannot read {file} ({error.strerror}); name a file of labelled prompts") from None
    if len(content) > MAX_REQUEST_BYTES:
        raise HookdError(f"{file} is over {MAX_REQUEST_BYTES >> 20} MB; split it")
    prompts, faults = [], {}
    for number, line in enumerate(decode(content).text.split("\n"), 1):
        try:
            if line.strip():
                prompts.append(msgspec.json.decode(line, type=LabelledPrompt))
        except (ValueError, RecursionError) as error:
            faults[number] = error
    if faults:
        first, *others = list(faults)[:_MOST_NAMED_LINES]
        also = f" (also line {', '.join(map(str, others))})" if others else ""
        raise HookdError(f"{file}, line {first}: {faults[first]}{also}; write each as {_EXAMPLE}")
    return prompts


def _print(scores: Scores, with_misses: bool) -> None:
    rows = [("prompts", f"{scores.prompts:,}", "")]
    for name, meaning in _RATES.items():
        share = getattr(scores, name)
        rows.append((name, "-" if share is None else f"{share:.2f}", meaning))
    rows += [
        ("stale", str(scores.stale), "times a dead record was shown as current"),
        ("chars", f"{scores.chars:.0f}", "injected for a prompt, on average"),
        ("p50, p95", f"{scores.p50:.0f}, {scores.p95:.0f}", "milliseconds inside the daemon"),
    ]
    print_table((styled(name, "bold"), value, styled(meaning, "dim")) for name, value, meaning in rows)
    if scores.by_kind:
        say("\nRight, by kind:", ", ".join(f"{kind} {share:.2f}" for kind, share in scores.by_kind.items()))
    if with_misses and scores.misses:
        say(styled("\nWent wrong:", "bold"))
        print_table(
            (miss.id, " ".join(miss.prompt.split())[:_LONGEST_PROMPT], ", ".join(miss.shown) or "silent")
            for miss in scores.misses
        )
