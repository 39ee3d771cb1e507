"""hookd search."""

import argparse
import textwrap

from hookd import client
from hookd.cli.parser import Commands, positive_integer
from hookd.cli.terminal import WRAP_WIDTH, complain, print_json, say, styled
from hookd.errors import HookdError
from hookd.protocol.recall import DEFAULT_LIMIT, Hit, LoadReranker, Search
from hookd.text.format import shorten

_PREVIEW_CHARACTERS = 280
_DOWNLOAD_SECONDS = 1800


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
    parser.add_argument("--deep", action="store_true", help="expand the query and rerank: slower, and closer")


def search(arguments: argparse.Namespace) -> None:
    request = Search(
        folder=client.here(),
        query=" ".join(arguments.query),
        limit=arguments.limit,
        namespace=arguments.namespace,
        deep=arguments.deep and _can_rerank(),
    )
    hits = client.call(request)
    if arguments.json:
        print_json(hits)
    elif not hits:
        say("No record matches; hookd list shows what is indexed")
    else:
        for number, hit in enumerate(hits):
            _print(hit, gap="\n" if number else "")


def _can_rerank() -> bool:
    try:
        client.call(LoadReranker(), timeout=_DOWNLOAD_SECONDS)
    except HookdError as error:
        complain(f"searching without --deep: {error}")
        return False
    return True


def _print(hit: Hit, gap: str) -> None:
    labels = ", ".join(filter(None, (hit.status, hit.origin and f"from {hit.origin}")))
    say(styled(gap + hit.title, "bold"), *([styled(f"({labels})", "yellow")] if labels else []))
    say(" ", styled(f"{hit.source}:{hit.lines}" if hit.lines else hit.source, "cyan"))
    preview = shorten(" ".join(hit.text.split()), _PREVIEW_CHARACTERS)
    for line in (*textwrap.wrap(hit.note, WRAP_WIDTH), *textwrap.wrap(preview, WRAP_WIDTH)):
        say(" ", line)
