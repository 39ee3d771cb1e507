"""What a check has to say."""

from typing import Literal

from msgspec import Struct


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "problem"]  # a warning: hookd works, but not as well as it could
    detail: str
    fix: str = ""


def ok(check: str, detail: str) -> Finding:
    return Finding(check, "ok", detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "warning", detail, fix)


def problem(check: str, detail: str, fix: str) -> Finding:
    return Finding(check, "problem", detail, fix)
