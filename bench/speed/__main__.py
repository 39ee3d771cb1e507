"""Prints a table of figures beside their targets. Exit 1 if one is missed."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.speed import agents, changes, costs, guards, load, peer, rig, sizes, soak
from bench.speed.results import Row

_PARTS = (
    "sizes",
    "limit",
    "costs",
    "changes",
    "guards",
    "agents",
    "large",
    "load",
    "embedding",
    "topics",
    "soak",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=_PARTS, default=_PARTS, help="all take about 45 minutes")
    parser.add_argument("--quick", action="store_true", help="synthetic vectors from 10,000 passages too")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw latency against corpus size")
    parser.add_argument("--release", metavar="PYTHON", help="compare the costs with the hookd that this runs")
    parser.add_argument("--costs", nargs="+", choices=costs.MEASURES, default=costs.USUAL)
    parser.add_argument(
        "--against",
        nargs=3,
        metavar=("COMMAND", "PROJECT", "PROMPTS"),
        help="also time another tool's prompt hook, in a project it has indexed, on JSONL prompts",
    )
    arguments = parser.parse_args()
    parts: dict[str, Callable[[Path], Iterator[Row]]] = {
        "sizes": partial(
            sizes.measure_sizes, real_up_to=1_000 if arguments.quick else 10_000, plot=arguments.plot
        ),
        "limit": sizes.measure_limit,
        "costs": partial(costs.measure_costs, release=arguments.release, only=arguments.costs),
        "changes": changes.measure_changes,
        "guards": guards.measure_guards,
        "agents": agents.measure_agents,
        "large": guards.measure_large_work_tree,
        "load": load.measure_load,
        "embedding": load.measure_embedding,
        "topics": load.measure_topics,
        "soak": soak.measure_soak,
    }
    chosen = [parts[name] for name in arguments.only]
    if arguments.against:
        command, project, prompts = arguments.against
        chosen.append(lambda _: peer.measure_peer(command, Path(project).resolve(), Path(prompts)))

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Target | Measured | |\n| --- | --- | --- | --- |")
    missed = False
    for part in chosen:
        with rig.scratch_home() as home:
            subprocess.run([sys.executable, "-m", "hookd.models.download"], check=True)
            for row in part(home):
                print(row, flush=True)
                missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
