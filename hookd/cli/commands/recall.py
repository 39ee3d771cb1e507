"""Commands that search the records, and score what hookd surfaces: search and eval."""

import textwrap
from argparse import Namespace
from pathlib import Path

import msgspec

from hookd import client
from hookd.cli.parser import Commands, positive_integer
from hookd.cli.terminal import WRAP_WIDTH, complain, print_json, print_table, progress_bar, say, styled
from hookd.errors import HookdError
from hookd.files import NotTextError, decode
from hookd.protocol.recall import (
    DEFAULT_LIMIT,
    Evaluate,
    Hit,
    LabelledPrompt,
    LoadReranker,
    Scores,
    Search,
)
from hookd.protocol.wire import MAX_REQUEST_BYTES
from hookd.records import status_label
from hookd.text.format import counted, shorten

# hookd search
_PREVIEW_CHARACTERS = 280
_RERANKER_DOWNLOAD_SECONDS = 1800

# hookd eval
_MAX_BAD_LINES_NAMED = 10
_MISS_CHARACTERS = 70  # How much of each prompt --misses prints.
_EXAMPLE_LINE = '{"prompt": "...", "relevant": ["docs/..."]}'
_RATE_MEANINGS = {
    "hit": "of prompts that deserve a record got one",
    "quoted": "got it with text, not as a bare pointer",
    "silence": "of prompts that deserve nothing got nothing",
    "precision": "of the records shown were welcome",
}


def register(commands: Commands) -> None:
    parser = commands.add("search", search, "Search this project's records", json=True)
    parser.add_argument("query", nargs="+", metavar="QUERY")
    parser.add_argument(
        "--limit",
        type=positive_integer,
        default=DEFAULT_LIMIT,
        metavar="N",
        help="the most results (%(default)s)",
    )
    parser.add_argument("--namespace", help="only records of this namespace, such as decisions")
    parser.add_argument("--deep", action="store_true", help="expand the query and rerank, which is slower")

    parser = commands.add("eval", evaluate, "Score hookd on a file of labelled prompts", json=True)
    parser.add_argument("file", type=Path, metavar="FILE", help=f"lines such as {_EXAMPLE_LINE}")
    parser.add_argument("--misses", action="store_true", help="list the prompts that went wrong")


def search(arguments: Namespace) -> None:
    request = Search(
        folder=client.here(),
        query=" ".join(arguments.query),
        limit=arguments.limit,
        namespace=arguments.namespace,
        deep=arguments.deep and _load_reranker(),
    )
    hits = client.call(request)
    if arguments.json:
        print_json(hits)
    elif not hits:
        say("No record matches; hookd list shows what is indexed")
    else:
        for number, hit in enumerate(hits):
            _print_hit(hit, gap="\n" if number else "")


def evaluate(arguments: Namespace) -> None:
    request = Evaluate(folder=client.here(), prompts=_read_labelled_prompts(arguments.file))
    with progress_bar() as on_progress:
        scores = client.call(request, on_progress=on_progress)
    if unknown := scores.unknown_sources:
        complain(
            f"{counted(len(unknown), 'relevant source')} not indexed, such as {unknown[0]}; see hookd list"
        )
    if arguments.json:
        print_json(scores)
    else:
        _print_scores(scores, arguments.misses)


def _load_reranker() -> bool:
    """Have the daemon load the model for --deep. If it cannot, warn and return False."""
    try:
        client.call(LoadReranker(), timeout=_RERANKER_DOWNLOAD_SECONDS)
    except HookdError as error:
        complain(f"searching without --deep: {error}")
        return False
    return True


def _print_hit(hit: Hit, gap: str) -> None:
    status = status_label(hit.status, hit.status_note)
    labels = ", ".join(filter(None, (status, hit.origin and f"from {hit.origin}")))
    say(styled(gap + hit.title, "bold"), *([styled(f"({labels})", "yellow")] if labels else []))
    say(" ", styled(f"{hit.source}:{hit.lines}" if hit.lines else hit.source, "cyan"))
    preview = shorten(" ".join(hit.text.split()), _PREVIEW_CHARACTERS)
    for line in (*textwrap.wrap(hit.note, WRAP_WIDTH), *textwrap.wrap(preview, WRAP_WIDTH)):
        say(" ", line)


def _read_text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_REQUEST_BYTES + 1)
    except OSError as error:
        raise HookdError(f"cannot read {file} ({error.strerror}); name a file of labelled prompts") from None
    if len(content) > MAX_REQUEST_BYTES:
        raise HookdError(f"{file} is over {MAX_REQUEST_BYTES >> 20} MB; split it")
    try:
        return decode(content).text
    except NotTextError as error:
        raise HookdError(f"cannot read {file}: {error}") from None


def _read_labelled_prompts(file: Path) -> list[LabelledPrompt]:
    prompts, errors = [], {}
    for number, line in enumerate(_read_text(file).split("\n"), 1):
        try:
            if line.strip():
                prompts.append(msgspec.json.decode(line, type=LabelledPrompt))
        except (ValueError, RecursionError) as error:
            errors[number] = error
    if errors:
        first, *others = list(errors)[:_MAX_BAD_LINES_NAMED]
        also = f" (also line {', '.join(map(str, others))})" if others else ""
        raise HookdError(f"{file}, line {first}: {errors[first]}{also}; write each as {_EXAMPLE_LINE}")
    return prompts


def _print_scores(scores: Scores, with_misses: bool) -> None:
    rows = [("prompts", f"{scores.prompts:,}", "")]
    for name, meaning in _RATE_MEANINGS.items():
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
            (miss.id, " ".join(miss.prompt.split())[:_MISS_CHARACTERS], ", ".join(miss.shown) or "silent")
            for miss in scores.misses
        )
