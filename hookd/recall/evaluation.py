"""Scores recall on labelled prompts, for `hookd eval` and the benchmarks.

Each prompt is tried in a new conversation that is never saved. `hookd eval --help` defines the scores.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hookd.protocol.recall import LabelledPrompt, Miss, Scores
from hookd.recall.catalog import Catalog
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import Citation, render
from hookd.recall.session_start import always_on_rules
from hookd.records import is_retired

TOP_SOURCES = 3  # A relevant record is a hit only if it is among the first sources shown.
LEAST_QUOTED_CHARACTERS = 60  # A hit with less text does not count as quoted.

Ask = Callable[[str, Conversation], list[Citation]]


@dataclass(frozen=True)
class Trial:
    """What was shown for one labelled prompt."""

    label: LabelledPrompt
    shown: list[Citation]
    earlier: list[Citation]  # Shown before the prompt: as always-on rules, or for its history.
    milliseconds: float

    @property
    def sources(self) -> list[str]:
        return _sources(self.shown)

    @property
    def hits(self) -> list[Citation]:
        return [
            c for c in _from_top_sources(self.shown) + self.earlier if c.record.source in self.label.relevant
        ]

    @property
    def is_right(self) -> bool:
        """Tell whether a relevant record was shown or, if the prompt has none, nothing unwanted was."""
        return bool(self.hits) if self.label.relevant else all(map(self.welcomes, self.sources))

    def welcomes(self, source: str) -> bool:
        """Tell whether the label allows this source to be shown."""
        return source in self.label.relevant or source in self.label.also_ok


def run_trial(catalog: Catalog, label: LabelledPrompt, ask: Ask) -> Trial:
    """Play a conversation: the always-on rules, the prompts of the label's history, and then its prompt."""
    conversation = Conversation()
    rules = always_on_rules(catalog, conversation, catalog.room())
    conversation.mark_shown(rules)
    earlier = [rule for rule in rules if rule.record.is_always_on_rule]
    for prompt in label.history:
        conversation.mark_shown(shown := ask(prompt, conversation))
        conversation.add_prompt(prompt)
        earlier += _from_top_sources(shown)
    started = time.perf_counter()
    shown = ask(label.prompt, conversation)
    return Trial(label, shown, earlier, (time.perf_counter() - started) * 1000)


def score(catalog: Catalog, trials: Sequence[Trial]) -> Scores:
    positives = [trial for trial in trials if trial.label.relevant]
    times = sorted(round(trial.milliseconds, 1) for trial in trials)
    kinds = dict.fromkeys(trial.label.kind for trial in trials if trial.label.kind)
    indexed = {record.source for record in catalog.corpus.records}
    return Scores(
        prompts=len(trials),
        hit=_share(trial.is_right for trial in positives),
        quoted=_share(any(len(c.body) >= LEAST_QUOTED_CHARACTERS for c in t.hits) for t in positives),
        silence=_share(trial.is_right for trial in trials if not trial.label.relevant),
        precision=_share(trial.welcomes(source) for trial in trials for source in trial.sources),
        stale=sum(
            c.record.source in t.label.stale and not is_retired(c.status) for t in trials for c in t.shown
        ),
        chars=statistics.fmean(len(render(trial.shown)) for trial in trials),
        p50=times[len(times) // 2],
        p95=times[len(times) * 95 // 100],
        by_kind={
            kind: statistics.fmean(t.is_right for t in trials if t.label.kind == kind) for kind in kinds
        },
        misses=[
            Miss(id=t.label.id, prompt=t.label.prompt, relevant=t.label.relevant, shown=t.sources)
            for t in trials
            if not t.is_right
        ],
        unknown_sources=sorted({source for t in trials for source in t.label.relevant} - indexed),
    )


def _sources(citations: Sequence[Citation]) -> list[str]:
    return list(dict.fromkeys(citation.record.source for citation in citations))


def _from_top_sources(citations: Sequence[Citation]) -> list[Citation]:
    return [citation for citation in citations if citation.record.source in _sources(citations)[:TOP_SOURCES]]


def _share(outcomes: Iterable[bool]) -> float | None:
    counted = list(outcomes)
    return statistics.fmean(counted) if counted else None
