"""Counts how prompts have fared since the daemon started."""

from collections import Counter, deque
from typing import Literal

from hookd.protocol.daemon import PromptCounts

_TIMINGS_KEPT = 1000
_OUTCOMES_KEPT = 10
_FAILING_FROM = 5  # hookd is failing when this many of the outcomes kept are late or failed.

Outcome = Literal["answered", "silent", "late", "failed"]


class PromptStats:
    """Only the event loop adds to it; readers copy it."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._seconds: deque[float] = deque(maxlen=_TIMINGS_KEPT)
        self._outcomes: deque[Outcome] = deque(maxlen=_OUTCOMES_KEPT)

    def add(self, outcome: Outcome, seconds: float, degraded: bool) -> None:
        self._counts.update({outcome: 1, "degraded": int(degraded)})
        self._seconds.append(seconds)
        self._outcomes.append(outcome)

    def counts(self) -> PromptCounts:
        return PromptCounts(**dict(self._counts))

    def latency_ms(self) -> dict[str, float]:
        ordered = sorted(self._seconds.copy())
        shares = (50, 95, 99) if ordered else ()
        return {f"p{share}": round(ordered[len(ordered) * share // 100] * 1000, 1) for share in shares}

    def is_failing(self) -> bool:
        return sum(outcome in ("late", "failed") for outcome in self._outcomes.copy()) >= _FAILING_FROM
