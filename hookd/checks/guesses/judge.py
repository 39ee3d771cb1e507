"""Decides which records to bring up for a change, and says why.

Direct evidence comes first (`evidence.py`). A change that has none is compared with each decision by its
names and its meaning (`features.py`), and a fitted logistic model says whether the closest one bears on it.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from hookd.checks.guesses import evidence
from hookd.checks.guesses.additions import Additions
from hookd.checks.guesses.features import CloseRecord, candidates
from hookd.checks.guesses.finding import Finding
from hookd.checks.guesses.names import NAME, term_of, words_of
from hookd.checks.guesses.rivals import is_unmistakable_tool, jobs_of
from hookd.checks.guesses.scan import NameCounts
from hookd.index.corpus import Corpus, Similarities
from hookd.recall.catalog import Catalog
from hookd.recall.files import is_binding
from hookd.recall.ranking.features import QueryVectors
from hookd.records import Kind, Record, Status, is_retired
from hookd.text.globs import governs
from hookd.text.terms import identifier_terms, terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_HIGHEST_CLOSE_SCORE = 0.98

# These two are in log-odds.
_EAGERNESS_RANGE = 4.0  # How far the bar moves between the two ends of `recall.eagerness`.
_RUNNER_UP_COST = 1.0

_MOST_RECORDS_READ = 10  # Of those that share a name with the change, so many are read for what they reject.
_MOST_NAMES_LOOKED_UP = 300
_DOCUMENTS_FOLDER = re.compile(r"(?<![^/])(?:docs?|adrs?|decisions)/", re.IGNORECASE)


class ChangeWeights(msgspec.Struct, frozen=True):
    features: dict[str, float]
    bias: float

    def log_odds(self, features: dict[str, float]) -> float:
        return self.bias + sum(weight * features[name] for name, weight in self.features.items())


class Fitted(msgspec.Struct, frozen=True):
    """What `python -m bench.changes --write` saves."""

    model: str  # The embedding model that `with_meaning` is for.
    with_meaning: ChangeWeights
    by_names: ChangeWeights


@cache
def fitted() -> Fitted:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Fitted)


def prepare_to_judge() -> None:
    """Load what the first change would otherwise wait for."""
    fitted()
    jobs_of("")


def judge_change(
    catalog: Catalog,
    additions: Additions,
    counts: NameCounts,
    await_vectors: Callable[[], QueryVectors | None],
    weights: Fitted | None = None,
) -> list[Finding]:
    """Return the findings, surest first. Those under the bar are included, for `hookd why`."""
    if not additions.summary:  # There is nothing to compare by words or meaning.
        return direct_findings(catalog, additions, counts)
    weights = weights or fitted()
    similarities = cache(lambda: _similarities(catalog.corpus, await_vectors(), weights.model))
    # Until the code has been scanned, every name would look rare.
    closest = candidates(catalog.corpus, additions, counts, similarities) if counts.files else []
    direct = direct_findings(catalog, additions, counts, [each.record for each in closest])
    # A change with direct evidence has been explained, so any other record for it needs more.
    bar = (0.5 - catalog.settings.eagerness) * _EAGERNESS_RANGE + (_RUNNER_UP_COST if direct else 0)
    model = weights.with_meaning if similarities() else weights.by_names
    close = _close_findings(catalog, additions, counts, closest, model, bar)
    found = {finding.record.id for finding in direct}
    return direct + [finding for finding in close if finding.record.id not in found]


def direct_findings(
    catalog: Catalog, additions: Additions, counts: NameCounts, closest: Sequence[Record] = ()
) -> list[Finding]:
    """Return a finding for each added name that a record rejects, or that is a rival of what it chose."""
    packages = evidence.new_packages(additions, counts)
    records = [*closest, *_sharing_a_name(catalog.corpus, additions, packages)]
    records += catalog.corpus.derived(with_forbids) if additions.mentioned else ()
    rejected: dict[tuple[str, str], Finding] = {}
    weaker: list[tuple[float, Finding]] = []
    for record in {record.id: record for record in records}.values():
        # A record's guards say exactly which names it rules out.
        if record.source not in catalog.guarded and _has_a_say(catalog, record, additions.path):
            for each in evidence.rejections(record, additions, packages, counts):
                rejected.setdefault((record.id, each.term), each)
            weaker += evidence.rivals(record, additions, packages, counts)
            weaker += evidence.mentions(record, additions, packages)
    # A name that no record rejects brings one record: the one with the strongest evidence, or the closest.
    findings = list(rejected.values())
    for _, each in sorted(weaker, key=lambda pair: -pair[0]):
        if not any(each.name == known.name or each.term == known.term for known in findings):
            findings.append(each)
    return sorted(findings, key=lambda finding: -finding.score)


def _has_a_say(catalog: Catalog, record: Record, path: str) -> bool:
    """Of the retired records only a rejected one has, because what it proposed is still turned down."""
    status = catalog.status(record)
    if (is_retired(status) and status is not Status.REJECTED) or record.only_when_named:
        return False
    return not catalog.why_hidden(record) and not (path and _is_for_elsewhere(catalog.corpus, record, path))


def _is_for_elsewhere(corpus: Corpus, record: Record, path: str) -> bool:
    """Tell whether a record is for other files: by its `applies_to`, or as a decision of another package."""
    if record.governs:
        return not governs(record.governs, path)
    if path.startswith(package := _package_of(record)):
        return False
    # A folder such as website/ may hold the whole project's decisions, so the file must be in a package too.
    parent = package[: package.rstrip("/").rfind("/") + 1]
    return path.startswith(tuple(filter(None, (parent, *corpus.derived(_packages_with_decisions)))))


def _package_of(record: Record) -> str:
    """Return `services/mail/` for a record in services/mail/docs/adr, and "" for one of the whole project."""
    found = None if record.origin else _DOCUMENTS_FOLDER.search(record.source)
    return record.source[: found.start()] if found else ""


def _packages_with_decisions(corpus: Corpus) -> set[str]:
    return {_package_of(record) for record in corpus.records if record.kind is Kind.DECISION}


def _close_findings(
    catalog: Catalog,
    additions: Additions,
    counts: NameCounts,
    closest: list[CloseRecord],
    weights: ChangeWeights,
    bar: float,
) -> Iterator[Finding]:
    seen: set[str] = set()
    for candidate in sorted(closest, key=lambda each: -weights.log_odds(each.features)):
        record = catalog.current_versions(candidate.record)[0]
        if record.id in seen or not _has_a_say(catalog, record, additions.path):
            continue
        log_odds = weights.log_odds(candidate.features) - bar - _RUNNER_UP_COST * len(seen)
        names = _names_in_both(additions, record, counts) if log_odds >= 0 else []
        shares = f": both have {' and '.join(f'`{name}`' for name in names)}" if names else ""
        yield Finding(
            record,
            f"This record may bear on the change{shares}.",
            min(1 / (1 + math.exp(-log_odds)), _HIGHEST_CLOSE_SCORE),
            additions.line_with(names[0]) if names else additions.first_line,
            replaces=None if record is candidate.record else candidate.record,
            terms=frozenset(candidate.shared),
            features=candidate.features,
        )
        seen.add(record.id)


def _names_in_both(additions: Additions, record: Record, counts: NameCounts) -> list[str]:
    """Return at most two telling names that the change and the record have, letter for letter.

    A name tells something if it is rare in the code, and is a known tool's or is made of several words.
    """
    written = set(NAME.findall("\n".join([record.title, *(passage.text for passage in record.passages)])))
    names = [
        name
        for name in additions.names
        if name in written
        and (len(words_of(name)) > 1 or is_unmistakable_tool(term_of(name)))
        and not counts.is_widely_used(term_of(name))
    ]
    return sorted(names, key=len, reverse=True)[:2]


def _similarities(corpus: Corpus, vectors: QueryVectors | None, fitted_model: str) -> Similarities | None:
    """The weights suit one model's scale. With another model, or before it has run, names alone decide."""
    if vectors is None or vectors.model != fitted_model:
        return None
    similarities = corpus.similarities(vectors.model, vectors.vectors[0])
    return similarities if similarities.embedded[corpus.derived(binding_rows)].all() else None


def _sharing_a_name(
    corpus: Corpus, additions: Additions, packages: Sequence[evidence.Package]
) -> list[Record]:
    """Return the decisions and rules that are likeliest to name something that is added, or its rival."""
    wanted = identifier_terms(" ".join(additions.names[:_MOST_NAMES_LOOKED_UP]))
    wanted += additions.file_terms.all if additions.is_new_file else ()
    for package in packages:
        jobs = [job for term in package.terms for job in jobs_of(term)]
        related = [name for job in jobs for name in (*job.rivals.values(), *job.phrases)]
        wanted += [*package.terms, *terms(" ".join([package.name, *related]))]
    postings = corpus.postings(list(dict.fromkeys(wanted)))
    is_binding_row = corpus.derived(binding_rows)[postings.row]
    pairs = np.unique(
        [postings.term[is_binding_row], corpus.record_of_row[postings.row[is_binding_row]]], axis=1
    )
    # A term counts for less the more records have it.
    scores = np.bincount(pairs[1], 1 / np.bincount(pairs[0])[pairs[0]])
    return [corpus.records[n] for n in np.argsort(-scores, kind="stable")[:_MOST_RECORDS_READ] if scores[n]]


def with_forbids(corpus: Corpus) -> list[Record]:
    return [record for record in corpus.records if record.forbids]


def binding_rows(corpus: Corpus) -> np.typing.NDArray[np.bool_]:
    return np.array([is_binding(record) for record in corpus.records], np.bool_)[corpus.record_of_row]
