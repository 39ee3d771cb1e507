"""Finds direct evidence that a decision bears on a change, in the names that the change adds.

There are three kinds. A rejection is a name that the record seems to turn down. A rival is a tool that does
the same job as the one that the record chose, and that the record need not mention. A mention is a new
package that the record discusses, without saying clearly whether to use it.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from hookd.checks.guesses.additions import Additions
from hookd.checks.guesses.features import terms_of
from hookd.checks.guesses.finding import Finding
from hookd.checks.guesses.names import NAME, name_terms, prose_terms, term_of, words_of
from hookd.checks.guesses.options import FILLER, options_of
from hookd.checks.guesses.rivals import Job, is_unmistakable_tool, jobs_of
from hookd.checks.guesses.scan import NameCounts
from hookd.checks.guesses.spellings import spellings
from hookd.checks.guesses.statements import Option
from hookd.recall.ranking.vocabulary import common_rates
from hookd.records import Kind, Record
from hookd.text.terms import terms as search_terms

_REJECTION_SCORE, _RIVAL_SCORE = 1.0, 0.99
_SHORTEST_NAME = 4
_ALTERNATIVE = re.compile(r",| (?:and|or|nor|&|/|\+) |[()]")
_COMPANION = re.compile(r" (?:with|on|via|backed by) .*")


class Package(NamedTuple):
    """A library or a tool that a change brings in."""

    name: str
    terms: tuple[str, ...]  # One for each thing that it may be called, the fullest first.
    line: int
    how: Literal["declared", "imported", "mentioned", "run"]  # An install declares it; a plan mentions it.


def new_packages(additions: Additions, counts: NameCounts) -> list[Package]:
    """Return the packages that a change adds, except those in wide use: the project has accepted those."""
    found = [
        Package(each.name, _spelled_terms(each.name), each.line, "imported" if each.is_import else "declared")
        for each in additions.dependencies
    ]
    found += [Package(name, (term_of(name),), 0, "mentioned") for name in additions.mentioned]
    found += [Package(name, (term_of(name),), 0, "run") for name in additions.programs]
    if additions.is_new_file:  # A file such as .circleci/config.yml or queue.bicep sets a tool up.
        found += [
            Package(name, (term,), additions.first_line, "declared")
            for name in re.split(r"[/.]", additions.path)
            if name and is_unmistakable_tool(term := term_of(name))
        ]
    rare = [
        each._replace(terms=tuple(t for t in each.terms if not counts.is_widely_used(t))) for each in found
    ]
    return [each for each in rare if each.terms]


def rejections(
    record: Record, additions: Additions, packages: Sequence[Package], counts: NameCounts
) -> Iterator[Finding]:
    """Yield a finding for each added name that the record seems to turn down."""
    options = options_of(record)

    def finding(name: str, term: str, line: int, option: Option, ruled_out: str) -> Finding:
        as_added = re.search(re.escape(ruled_out), name, re.IGNORECASE)
        spelling = name if term == term_of(name) else as_added[0] if as_added else ruled_out
        reason = f"{additions.subject} `{name}`. This record may rule out `{spelling}`."
        return Finding(record, reason, _REJECTION_SCORE, line, name, term, option.sentence)

    # Guards see to `forbids` in an edit, but a plan has no code for them to read.
    forbidden = [
        Option(name, f"forbids: {name}", is_stated=True) for name in record.forbids if additions.mentioned
    ]
    for option in (*options.rejected, *forbidden):
        names = _names_in(option) if packages else {}
        for package in packages:
            terms = (*package.terms, *_products_of(package, options.endorsed, counts))
            if term := next((each for each in terms if each in names and each not in options.endorsed), ""):
                yield finding(package.name, term, package.line, option, names[term])
        for name, term, phrase in _spelled_out(option, options.endorsed, additions, counts):
            yield finding(name, term, additions.line_with(name), option, phrase)


def rivals(
    record: Record, additions: Additions, packages: Sequence[Package], counts: NameCounts
) -> Iterator[tuple[float, Finding]]:
    """Yield a finding, with its strength, for each package that does the job of what the record chose."""
    title = terms_of(record).title.all
    chosen_names = {term_of(option.name) for option in options_of(record).chosen}
    for package in packages:
        if term_of(package.name.rpartition("/")[2]) in chosen_names:  # It is the very one that was chosen.
            continue
        for job in (job for term in package.terms for job in jobs_of(term)):
            if job.own_names.keys() & options_of(record).endorsed:
                continue
            certainty, chosen = _chosen_rival(record, job, counts)
            is_about_the_job = any(prose_terms(phrase).all <= title for phrase in job.phrases)
            if strength := certainty + 1.5 * (is_about_the_job and package.how != "run"):
                what = f"`{chosen}`, which this record names" if chosen else "what this record is about"
                reason = f"{additions.subject} `{package.name}`, which does the same job as {what}."
                yield (
                    strength,
                    _weaker(record, reason, package.line, package.name, min(job.own_names), chosen),
                )


def mentions(
    record: Record, additions: Additions, packages: Sequence[Package]
) -> Iterator[tuple[float, Finding]]:
    """Yield the new packages that a decision names, and a new file that is named after its subject."""
    if record.kind is not Kind.DECISION:
        return

    def named(name: str, term: str, line: int) -> Finding:
        reason = f"{additions.subject} `{name}`, and this record may be about it."
        return _weaker(record, reason, line, name, term, name)

    title, decision, whole = (terms.all for terms in terms_of(record))
    file = posixpath.basename(additions.path)
    subject = term_of(file.partition(".")[0]) if additions.is_new_file else ""
    if subject in title and _is_distinctive(subject):
        yield 1, named(file, subject, additions.first_line)
    for package in (each for each in packages if each.how != "run"):  # Running a tool brings nothing in.
        is_a_name = _is_distinctive if package.how == "declared" else is_unmistakable_tool
        if term := next((term for term in package.terms if term in whole and is_a_name(term)), ""):
            strength = 0.5 * (term in decision) + (term in title)
            yield strength, named(package.name, term, package.line)


def _weaker(record: Record, reason: str, line: int, name: str, term: str, about: str) -> Finding:
    """Return a finding that quotes no sentence. Its excerpt will be about the words in `about`."""
    return Finding(record, reason, _RIVAL_SCORE, line, name, term, terms=frozenset(search_terms(about)))


def _names_in(option: Option) -> dict[str, str]:
    """Return each whole name in an option such as "Moment or Luxon", by its term.

    "React class components" and "Pydantic v1" name no package, and "Celery with Redis" names only Celery.
    """
    names: dict[str, str] = {}
    for part in _ALTERNATIVE.split(_COMPANION.sub("", option.name)):
        bare = " ".join(word for word in NAME.findall(part) if name_terms(word).words - FILLER)
        names |= {term_of(each): bare for each in (part, bare, bare.removesuffix(".js")) if bare}
    return names


def _products_of(package: Package, endorsed: frozenset[str], counts: NameCounts) -> Iterator[str]:
    """Yield the term for the product that a package is a client or a part of: MongoDB for `pymongo`."""
    for job in (job for term in package.terms for job in jobs_of(term)):
        if not any(term in endorsed or counts.is_widely_used(term) for term in job.own_names):
            yield next(iter(job.own_names))


def _spelled_out(
    option: Option, endorsed: frozenset[str], additions: Additions, counts: NameCounts
) -> Iterator[tuple[str, str, str]]:
    """Yield each added name that spells out a rejected phrase, with the phrase's term and the phrase.

    `aws_iam_access_key` spells out "access keys". Before the code is scanned, no name is known to be new.
    """
    for part in _ALTERNATIVE.split(option.name) if counts.files else ():
        words = [word for word in words_of(part) if name_terms(word).words - FILLER]
        term = term_of(" ".join(words))
        # The last three words of a long phrase are enough, such as those of "long-lived IAM access keys".
        pairs = {term_of(" ".join(pair)) for pair in pairwise(words[-3:])}
        spelled = {term} if term in additions.terms.compounds or not option.is_stated else pairs
        if len(words) < 2 or not spelled <= additions.terms.compounds or spelled <= endorsed:
            continue
        # Among listed options, ordinary words describe a design. Only a name written as code can be matched.
        is_exact = option.is_stated or any(words_of(name) == words for name in NAME.findall(part))
        names = (name for name in additions.names if spelled <= name_terms(name).compounds)
        # A phrase is weaker evidence than a package, so a few files are enough to excuse it in any project.
        is_usual = all(counts.is_widely_used(each, share=0) for each in spelled)
        if is_exact and not is_usual and (name := next(names, "")):
            yield name, term, " ".join(NAME.findall(part))


def _chosen_rival(record: Record, job: Job, counts: NameCounts) -> tuple[int, str]:
    """Return how certain it is that the record chose a rival, from 0 to 3, and that rival's name."""
    options, terms = options_of(record), terms_of(record)
    chosen = prose_terms("\n\n".join(option.name for option in options.chosen)).all
    rejected = {term for option in options.rejected for term in _names_in(option)}

    def certainty(term: str) -> int:
        if term in chosen or (term in options.endorsed and is_unmistakable_tool(term)):
            return 3 if term in terms.title.all else 2
        # The decision names a tool further down, and the code bears it out.
        is_named = term in terms.decision.all and term not in rejected and is_unmistakable_tool(term)
        return int(is_named and record.kind is Kind.DECISION and bool(counts.files_with([term])[0]))

    best = max(job.rivals, key=certainty)
    return (certainty(best), job.rivals[best]) if certainty(best) else (0, "")


def _is_distinctive(term: str) -> bool:
    return is_unmistakable_tool(term) or (len(term) >= _SHORTEST_NAME and term not in common_rates())


def _spelled_terms(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(term_of, spellings(name))))
