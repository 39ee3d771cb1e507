"""The result of a check."""

from typing import Literal

from msgspec import Struct


class Diagnosis(Struct):
    """The result of one check, with the fix if something is wrong."""

    check: str
    level: Literal["ok", "warning", "problem"]  # With a warning, hookd works but could work better.
    detail: str
    fix: str = ""


def ok(check: str, detail: str) -> Diagnosis:
    return Diagnosis(check, "ok", detail)


def warning(check: str, detail: str, fix: str) -> Diagnosis:
    return Diagnosis(check, "warning", detail, fix)


def problem(check: str, detail: str, fix: str) -> Diagnosis:
    return Diagnosis(check, "problem", detail, fix)
