"""Fits the logistic model that judges a change, and scores it on labelled events."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bench.changes.repositories import Label, Repository
from bench.quality.corpora import Embeddings
from hookd.checks.guesses.additions import Additions
from hookd.checks.guesses.features import candidates
from hookd.checks.guesses.judge import ChangeWeights, Fitted, direct_findings, judge_change
from hookd.checks.guesses.scan import NameCounts
from hookd.recall.catalog import Catalog
from hookd.recall.files import claims_on, records_for_file
from hookd.recall.ranking.features import QueryVectors

# A false alarm on a routine edit costs most, because such edits are the commonest.
_IMPORTANCE = {"routine": 3.0, "breaks": 2.0, "bears": 0.7}
_SMALL_SHARE = 0.5  # An event in a project with few decisions counts for this much.
_PENALTY = 5.0  # An L2 penalty on the weights of the standardised features.
_ROUTINE_SHARE = 0.015  # The bar is set so that the model speaks for this share of the routine events.


@dataclass(frozen=True)
class Case:
    """One labelled event, in a project with all of its repository's decisions or with only a few."""

    repository: str
    label: Label
    additions: Additions | None
    catalog: Catalog
    counts: NameCounts
    vectors: QueryVectors | None
    is_small: bool


class Figures(NamedTuple):
    breaks: float
    bears: float
    silence: float
    strict: float
    precision: float


def cases_of(repository: Repository, embeddings: Embeddings) -> Iterator[Case]:
    smalls = repository.small_catalogs
    for number, (label, additions) in enumerate(repository.events):
        vectors = (
            QueryVectors(embeddings.identity, [embeddings.of(summary)])
            if (summary := additions and additions.summary)
            else None
        )
        holding = (each for each in smalls if any(r.source in label.relevant for r in each.corpus.records))
        for catalog in (repository.catalog, next(holding, smalls[number % len(smalls)])):
            is_small = catalog is not repository.catalog
            yield Case(repository.name, label, additions, catalog, repository.counts, vectors, is_small)


class _Example(NamedTuple):
    case: Case
    features: dict[str, float]
    is_relevant: bool


class Fitter:
    def __init__(self, cases: Sequence[Case], model: str) -> None:
        self._cases, self._model = cases, model
        self._examples = {
            with_meaning: [example for case in cases for example in _examples(case, with_meaning)]
            for with_meaning in (True, False)
        }

    def fit(self, held_out: str = "", without: Sequence[str] = ()) -> Fitted:
        routine = sum(
            c.label.kind == "routine" and not c.is_small for c in self._cases if c.repository != held_out
        )
        with_meaning, by_names = (
            _fit([each for each in examples if each.case.repository != held_out], without, routine)
            for examples in self._examples.values()
        )
        return Fitted(self._model, with_meaning, by_names)


def _examples(case: Case, with_meaning: bool) -> Iterator[_Example]:
    """Yield the candidates of an event that has no direct evidence, except those that are merely harmless."""
    if not (case.additions and case.vectors) or direct_findings(case.catalog, case.additions, case.counts):
        return
    corpus = case.catalog.corpus
    similarities = corpus.similarities(case.vectors.model, case.vectors.vectors[0]) if with_meaning else None
    for candidate in candidates(corpus, case.additions, case.counts, lambda: similarities):
        source = case.catalog.current_versions(candidate.record)[0].source
        if source not in case.label.also_ok:
            yield _Example(case, candidate.features, source in case.label.relevant)


def _fit(examples: Sequence[_Example], without: Sequence[str], routine_events: int) -> ChangeWeights:
    names = [name for name in examples[0].features if name not in without]
    values = np.array([[each.features[name] for name in names] for each in examples])
    relevant = np.array([each.is_relevant for each in examples])
    is_routine = np.array([each.case.label.kind == "routine" for each in examples])
    is_small = np.array([each.case.is_small for each in examples])
    importance = [_IMPORTANCE[each.case.label.kind] for each in examples] * np.where(
        is_small, _SMALL_SHARE, 1
    )
    scale = values.std(axis=0) + 1e-9
    design = np.column_stack([(values - values.mean(axis=0)) / scale, np.ones(len(values))])
    penalty = np.array([_PENALTY] * len(names) + [0])

    def loss(weights: np.typing.NDArray[np.float64]) -> tuple[float, np.typing.NDArray[np.float64]]:
        odds = design @ weights
        misfit = importance @ np.logaddexp(0, np.where(relevant, -odds, odds)) + penalty @ weights**2
        return float(misfit), (importance * (expit(odds) - relevant)) @ design + 2 * penalty * weights

    weights = (minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B").x[:-1] / scale).round(2)
    noise = np.sort((values @ weights)[is_routine & ~is_small])[::-1]
    bias = -float(noise[round(_ROUTINE_SHARE * routine_events)])
    return ChangeWeights(dict(zip(names, weights.tolist(), strict=True)), round(bias, 2))


def shown(case: Case, weights: Fitted, *, with_meaning: bool = True) -> list[str]:
    """Return the sources that the conversation is given: those for reading the file, then for the change."""
    catalog, path = case.catalog, case.label.path
    records = [
        c.record for c in records_for_file(catalog, claims_on(catalog.corpus, path), path).choices if path
    ]
    if case.additions:
        vectors = case.vectors if with_meaning else None
        findings = judge_change(catalog, case.additions, case.counts, lambda: vectors, weights)
        records += [finding.record for finding in findings if finding.is_shown]
    return list(dict.fromkeys(record.source for record in records))


def figures(cases: Sequence[Case], sources_for: Callable[[Case], list[str]]) -> Figures:
    trials = [(case.label, sources_for(case)) for case in cases]
    routine = [(label, sources) for label, sources in trials if label.kind == "routine"]

    def hit(kind: str) -> float:
        return statistics.fmean(
            bool({*s[:3]} & {*label.relevant}) for label, s in trials if label.kind == kind
        )

    return Figures(
        hit("breaks"),
        hit("bears"),
        statistics.fmean(set(sources) <= set(label.also_ok) for label, sources in routine),
        statistics.fmean(not sources for _, sources in routine),
        statistics.fmean(s in label.relevant + label.also_ok for label, sources in trials for s in sources),
    )
