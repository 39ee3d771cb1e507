"""Rows of the results table."""

from dataclasses import dataclass


@dataclass
class Row:
    measure: str
    target: str
    measured: str
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        return f"| {self.measure} | {self.target} | {self.measured} | {verdict} |"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.1f}"


def at_most(measure: str, value: float, limit: float, unit: str, detail: str = "") -> Row:
    measured = f"{figure(value)} {unit}" + (f" ({detail})" if detail else "")
    return Row(measure, f"{limit:g} {unit}", measured, value <= limit)
