"""The results, as markdown tables."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from unittest import mock

from bench.quality.baselines import baselines
from bench.quality.cases import Setting
from bench.quality.fitting import GENRE, WORDING
from bench.quality.observing import Observation
from bench.quality.scoring import Choose, Figures, by_weights, figures
from bench.quality.study import Study
from hookd.recall import pacing
from hookd.recall.ranking.calibration import Mode, Weights
from hookd.recall.ranking.query import read_prompt

_EAGERNESS = (0.0, 0.25, 0.5, 0.75, 1.0)
_ABLATIONS = {
    "nothing": (),
    "cosines": ("passage meaning", "record meaning"),
    "matching words": ("passage words", "record words", "share of words", "rare word"),
    "identifiers, labels and rare words": ("identifier", "label", "rare word"),
    "kind of text and wording": (*GENRE, *WORDING),
    "likeness to everyday prompts, and chore words": ("everyday meaning", "chore"),
}


def show(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def show_corpora(study: Study, choose: Choose) -> None:
    for setting in (Setting.TYPED, Setting.AS_LABELLED):
        named = study.trials(choose, setting)
        trials = [trial for _, trial in named]
        rows = [(name, *figures([t for own, t in named if own == name])) for name in dict(named)]
        show((f"Held out, {setting}", *Figures._fields), [*rows, ("all", *figures(trials))])
    kinds = dict.fromkeys(trial.label.kind for trial in trials)
    show(list(kinds), [[statistics.fmean(t.is_right for t in trials if t.label.kind == k) for k in kinds]])


def show_modes(study: Study, modes: dict[Mode, Choose]) -> None:
    def hit_and_silence(choose: Choose, setting: Setting) -> str:
        found = study.pooled(choose, setting)
        return f"{_cell(found.hit)} / {_cell(found.silence)}"

    in_conversations = ((mode, *study.pooled(choose, Setting.TYPED)) for mode, choose in modes.items())
    show(("Mode", *Figures._fields), in_conversations)
    rows = ((setting, *(hit_and_silence(each, setting) for each in modes.values())) for setting in Setting)
    show(("hit / silence", *modes), rows)


def show_thresholds(study: Study, weights: Mapping[str, Weights]) -> None:
    """Show the real conversations at each eagerness, and with each baseline at each of its thresholds."""
    methods = [("hookd", each, by_weights(weights, Mode.MEANING, each)) for each in _EAGERNESS]
    for name, baseline in baselines(study.embeddings).items():
        methods += [(name, each, baseline.at(each)) for each in baseline.thresholds]
    rows = ((name, str(level), *study.pooled(choose, Setting.TYPED)) for name, level, choose in methods)
    show(("Method", "eagerness or threshold", *Figures._fields), rows)


def show_ablation(study: Study) -> None:
    def row(name: str, without: Sequence[str] = (), seen: Sequence[Observation] = ()) -> Sequence[object]:
        choose = by_weights(study.held_out(Mode.MEANING, without, seen), Mode.MEANING)
        written = study.pooled(choose, observations=seen)
        return name, *study.pooled(choose, Setting.TYPED, seen), written.hit, written.silence

    def rows() -> Iterable[Sequence[object]]:
        yield from (row(name, without) for name, without in _ABLATIONS.items())
        yield row(
            "the last reply", seen=study.observed(lambda prompt, before, _: read_prompt(prompt, before))
        )
        yield row(
            "the last reply and earlier prompts", seen=study.observed(lambda prompt, *_: read_prompt(prompt))
        )
        with mock.patch.multiple(pacing, FURTHER_COST=0, TOPIC_COST=0, REPEAT_COST=0):
            yield row("the rising bar")

    show(("Without", *Figures._fields, "model-written hit", "model-written silence"), rows())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value > 1 else f"{value:.2f}"
    return "-" if value is None else str(value)
