"""The results, as markdown tables."""

import statistics
from collections.abc import Iterable, Sequence

from bench.quality.cases import Setting
from bench.quality.observing import Observation
from bench.quality.scoring import Choose, Figures, by_weights, figures
from bench.quality.study import Study
from hookd.recall.ranking.calibration import Mode
from hookd.recall.ranking.query import Query, read_prompt

_WORDS = ("passage words", "record words", "words together", "share of words")
_ABLATIONS = {
    "nothing": (),
    "cosines": ("passage meaning", "record meaning"),
    "matching words": (*_WORDS, "rare word"),
    "whole-record evidence": ("record meaning", "record words", "record size"),
    "identifiers, labels and rare words": ("identifier", "label", "rare word"),
    "kind of record": ("decision or rule", "task list"),
    "likeness to everyday prompts": ("everyday meaning",),
    "chore words": ("chore",),
    "request length": ("request length",),
    "project size": ("project size",),
    "lead over the other records": ("lead",),
}
_PLAIN_CHARACTERS = 600


def show(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def show_corpora(study: Study, choose: Choose) -> None:
    named = study.trials(choose)
    trials = [trial for _, trial in named]
    rows = [(name, *figures([t for own, t in named if own == name])) for name in dict(named)]
    show(("Held-out corpus", *Figures._fields), [*rows, ("all", *figures(trials))])
    kinds = dict.fromkeys(trial.label.kind for trial in trials)
    show(list(kinds), [[statistics.fmean(t.is_right for t in trials if t.label.kind == k) for k in kinds]])


def show_modes(study: Study, modes: dict[Mode, Choose]) -> None:
    def hit_and_silence(choose: Choose, setting: Setting) -> str:
        found = study.pooled(choose, setting)
        return f"{_cell(found.hit)} / {_cell(found.silence)}"

    show(("Mode", *Figures._fields), ((mode, *study.pooled(choose)) for mode, choose in modes.items()))
    rows = ((setting, *(hit_and_silence(each, setting) for each in modes.values())) for setting in Setting)
    show(("hit / silence", *modes), rows)


def show_ablation(study: Study) -> None:
    def row(name: str, without: Sequence[str] = (), seen: Sequence[Observation] = ()) -> Sequence[object]:
        choose = by_weights(study.held_out(Mode.MEANING, without, seen), Mode.MEANING)
        found = study.pooled(choose, observations=seen)
        return name, found.hit, found.silence, found.precision, study.pooled(choose, Setting.SMALL, seen).hit

    def rows() -> Iterable[Sequence[object]]:
        yield from (row(name, without) for name, without in _ABLATIONS.items())
        yield row("the list of common terms", seen=study.observed(knows_common_terms=False))
        yield row("carrying the topic", seen=study.observed(lambda prompt, _: read_prompt(prompt)))
        yield row("boiling pastes down", seen=study.observed(_read_plainly))

    show(("Without", "hit", "silence", "precision", "hit in 1-10 documents"), rows())


def _read_plainly(prompt: str, history: Sequence[str]) -> Query | None:
    return read_prompt(" ".join(prompt[:_PLAIN_CHARACTERS].split()), history)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value > 1 else f"{value:.2f}"
    return "-" if value is None else str(value)
