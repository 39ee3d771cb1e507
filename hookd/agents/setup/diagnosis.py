"""The result of a check."""

from typing import Literal

from msgspec import Struct


class Finding(Struct):
    """The result of one check, with the fix if something is wrong."""

    check: str
    level: Literal["ok", "warning", "problem"]  # With a warning, hookd works but could work better.
    detail: str
    fix: str = ""


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "warning", detail, fix)


def problem(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "problem", detail, fix)
