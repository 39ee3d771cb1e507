"""Hit and precision against silence, as each method's threshold moves."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from bench.quality.baselines import baselines
from bench.quality.cases import Setting
from bench.quality.scoring import Figures, by_weights
from bench.quality.study import Study
from bench.quality.tables import show
from hookd.recall.ranking.calibration import Mode, Weights

_EAGERNESS = (1.0, 0.875, 0.75, 0.625, 0.5, 0.375, 0.25, 0.0)
_DEFAULT = 0.5
_NAMES = {Mode.MEANING: "hookd", Mode.KEYWORDS: "hookd, keywords only"}
_COLOURS = ("#0b5cad", "#56a5e0", "#d9822b", "#3d9970", "#8a8a8a")
_TARGET_SILENCE, _TARGET = 0.92, 0.7

Curves = dict[str, dict[float, Figures]]


def draw_curve(study: Study, weights: Mapping[Mode, Mapping[str, Weights]], picture: Path) -> None:
    curves: Curves = {
        name: {
            each: study.pooled(by_weights(weights[mode], mode, each), Setting.TYPED) for each in _EAGERNESS
        }
        for mode, name in _NAMES.items()
    }
    for name, baseline in baselines(study.embeddings).items():
        curves[name] = {each: study.pooled(baseline.at(each), Setting.TYPED) for each in baseline.thresholds}
    rows = (
        (name, str(threshold), found.hit, found.silence, found.precision)
        for name, curve in curves.items()
        for threshold, found in curve.items()
    )
    show(("Method", "eagerness or threshold", "hit", "silence", "precision"), rows)
    _figure(curves).savefig(picture, dpi=130)


def _figure(curves: Curves) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("hit", "precision"), strict=True):
        axes.fill_between((_TARGET_SILENCE, 1), _TARGET, 1, color="#e4f1e4", label="target")
        for (name, curve), colour in zip(curves.items(), _COLOURS, strict=True):
            points = [(found.silence, getattr(found, measure)) for found in curve.values()]
            line = "-" if name in _NAMES.values() else "--"
            axes.plot(*zip(*points, strict=True), line, marker=".", color=colour, label=name)
        default = curves[_NAMES[Mode.MEANING]][_DEFAULT]
        axes.plot(default.silence, getattr(default, measure), "o", color=_COLOURS[0], ms=9, label="default")
        axes.set(xlim=(0.5, 1), ylim=(0.2, 1), xlabel="silence on prompts that deserve it", ylabel=measure)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.axes[0].legend(loc="lower left", framealpha=1)
    figure.suptitle("Each corpus judged by weights fitted on the others (real conversations, model-labelled)")
    return figure
