"""How prompts have fared since the daemon started."""

import threading
from collections import Counter, deque

from hookd.protocol.lifecycle import PromptCounts

_TIMINGS_KEPT = 1000
_OUTCOMES_KEPT = 10
_FAILING_FROM = 5  # of those


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._seconds: deque[float] = deque(maxlen=_TIMINGS_KEPT)
        self._outcomes: deque[str] = deque(maxlen=_OUTCOMES_KEPT)
        self._lock = threading.Lock()

    def add(self, outcome: str, seconds: float, degraded: bool) -> None:
        with self._lock:
            self._counts.update({outcome: 1, "degraded": int(degraded)})
            self._seconds.append(seconds)
            self._outcomes.append(outcome)

    def counts(self) -> PromptCounts:
        with self._lock:
            return PromptCounts(**self._counts)

    def latency_ms(self) -> dict[str, float]:
        with self._lock:
            ordered = sorted(self._seconds)
        shares = (50, 95, 99) if ordered else ()
        return {f"p{share}": round(ordered[len(ordered) * share // 100] * 1000, 1) for share in shares}

    def is_failing(self) -> bool:
        with self._lock:
            return sum(outcome in ("late", "failed") for outcome in self._outcomes) >= _FAILING_FROM
