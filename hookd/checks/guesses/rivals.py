"""Knows which tools do the same job, from the table in rivals.toml.

A decision that says "use TypeORM" rarely lists every ORM that it rules out. This table lets a change that
adds Prisma find it all the same.
"""

import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hookd.checks.guesses.names import term_of


class Job(NamedTuple):
    """What else does the job of some tool."""

    name: str  # Such as "browser tests".
    rivals: dict[str, str]  # Each rival's name, by the term for any of its names.
    phrases: tuple[str, ...]  # What a title may call the job.
    own_names: dict[str, str]  # The names of the tool itself, each by its term.


def jobs_of(term: str) -> list[Job]:
    """Return the jobs of the tool that a term names. There are none if it is not in the table."""
    return _table().get(term, [])


def has_rival_among(term: str, terms: frozenset[str]) -> bool:
    return any(not terms.isdisjoint(job.rivals) for job in jobs_of(term))


def is_known_tool(term: str) -> bool:
    return term in _table()


def is_unmistakable_tool(term: str) -> bool:
    """Tell whether a term names a known tool, and is not also an everyday word, as Express is."""
    return is_known_tool(term) and term not in _everyday_terms()


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("rivals.toml").read_text("utf-8"))


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset(map(term_of, _file()["everyday-words"].split()))


@cache
def _table() -> dict[str, list[Job]]:
    jobs = defaultdict(list)
    for key, group in _file()["jobs"].items():
        tools = [{term_of(name): name for name in tool.split("|")} for tool in group["tools"]]
        for tool in tools:
            rivals = {term: name for other in tools if other is not tool for term, name in other.items()}
            for term in tool:
                jobs[term].append(Job(key.replace("-", " "), rivals, tuple(group.get("about", ())), tool))
    return dict(jobs)
