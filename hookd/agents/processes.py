"""Finds an agent's process, and reads its command line, where it may have been given rules."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import psutil


def parent_of(pid: int) -> int:
    """Return 0 if the process is gone."""
    with suppress(psutil.Error, OSError, OverflowError):
        return psutil.Process(pid).ppid() if pid > 0 else 0
    return 0


def ancestors() -> Iterator[int]:
    """Yield the processes above this one, the nearest first."""
    pid = os.getppid()
    while pid:
        yield pid
        pid = parent_of(pid)


def ancestor_named(name: str) -> int:
    """Return the nearest process above this one that runs a program, or a script, of this name. Or else 0."""
    return next((pid for pid in ancestors() if name in map(os.path.basename, command_line(pid)[:3])), 0)


def command_line(pid: int) -> list[str]:
    """Return a process's arguments, or nothing if it is gone."""
    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).cmdline() if pid else []
    return []


def values_of(arguments: list[str], *names: str) -> list[str]:
    """Return the values of an option that takes every argument up to the next option."""
    values, is_taking = [], False
    for argument in arguments:
        if argument.startswith("-"):
            name, _, argument = argument.partition("=")
            is_taking = name in names
        if is_taking and argument:
            values.append(argument)
    return values


def single_values_of(arguments: list[str], *names: str) -> list[str]:
    """Return the values of an option that takes one each time that it is given."""
    words = [word for each in arguments for word in (each.split("=", 1) if each.startswith("--") else [each])]
    return [value for name, value in pairwise(words) if name in names]
