"""Finding the record that names the exact error of a failed command."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hookd.index.corpus import Corpus
from hookd.recall.error_text import clauses, codes, error_lines, is_message, spelled
from hookd.recall.library import Library
from hookd.recall.precedence import Choice, weight
from hookd.recall.relevance.judge import Verdict
from hookd.records import Record
from hookd.text.terms import terms

MOST_RECORDS = 2
CROWD = 6  # an error that so many records name is not the subject of any

_MOST_ROWS = 12  # read closely for one line or code; the index has only narrowed them down
_MOST_CODES = 12
_LEAST_WORDS = 3
_LEAST_PLAIN_WORDS = 4  # where the record does not set the message off in quotes or as code
_LEAST_TERMS = 2
_QUOTED = re.compile(r"`([^`\n]{8,300})`|[\"“]([^\"“”\n]{8,300})[\"”]")


class Naming(NamedTuple):
    record: Record
    passage: int | None  # None for its title
    words: str


def naming_the_error(library: Library, output: str, command: str) -> tuple[list[Choice], set[str]]:
    """The records to show, and the terms to quote them by."""
    namings = sorted(
        _namings(library.corpus, error_lines(output), command),
        key=lambda each: (each.passage is None, len(each.words), weight(library, each.record, {})),
        reverse=True,
    )
    choices: dict[str, Choice] = {}
    for naming in namings:
        passage = next(
            (n.passage for n in namings if n.record is naming.record and n.passage is not None), None
        )
        for record in library.in_place_of(naming.record):
            if not library.why_hidden(record) and not record.only_when_named:
                matched, replaces = (passage, None) if record is naming.record else (None, naming.record)
                choices.setdefault(record.id, Choice(record, matched, 1.0, Verdict.QUOTE, replaces))
    return list(choices.values())[:MOST_RECORDS], {term for each in namings for term in terms(each.words)}


def _namings(corpus: Corpus, lines: list[str], command: str) -> Iterator[Naming]:
    """What the command itself says is echoed in its output, and is not the error."""
    found_codes = dict.fromkeys(code for line in lines for code in codes(line) if code not in command)
    groups = [list(_by_code(corpus, code)) for code in list(found_codes)[:_MOST_CODES]]
    said = spelled(command[:2000])
    groups += [[each for each in _by_message(corpus, line) if each.words not in said] for line in lines]
    for group in groups:
        if len({naming.record.id for naming in group}) < CROWD:
            yield from group


def _by_code(corpus: Corpus, code: str) -> Iterator[Naming]:
    wanted = set(terms(code))
    exactly = re.compile(rf"(?<![\w-]){re.escape(code)}(?![\w-])")
    for record, passage, text in _rows_with(corpus, wanted, least=len(wanted)):
        if exactly.search(text):
            yield Naming(record, passage, code)


def _by_message(corpus: Corpus, line: str) -> Iterator[Naming]:
    whole = f" {spelled(line)} "
    plain = [clause for clause in clauses(line) if _is_telling(clause, line, _LEAST_PLAIN_WORDS)]
    for record, passage, text in _rows_with(corpus, set(terms(line)), least=_LEAST_TERMS):
        in_quotes = (spelled(code or speech) for code, speech in _QUOTED.findall(text))
        found = [p for p in in_quotes if f" {p} " in whole and _is_telling(p, line, _LEAST_WORDS)]
        prose = f" {spelled(text)} " if plain else ""
        if found := found + [clause for clause in plain if f" {clause} " in prose]:
            yield Naming(record, passage, max(found, key=len))


def _is_telling(phrase: str, line: str, least_words: int) -> bool:
    is_long = phrase.count(" ") + 1 >= least_words and len(terms(phrase)) >= _LEAST_TERMS
    return is_long and is_message(phrase, line)


def _rows_with(corpus: Corpus, wanted: set[str], least: int) -> Iterator[tuple[Record, int | None, str]]:
    """The rows that hold the most of some terms."""
    rows, counts = np.unique(corpus.postings(list(wanted)).row, return_counts=True)
    best = np.argsort(-counts, kind="stable")[:_MOST_ROWS]
    for row in rows[best[counts[best] >= least]].tolist():
        number = int(corpus.record_of_row[row])
        record, passage = corpus.records[number], row - int(corpus.starts[number]) - 1
        if passage < 0:
            yield record, None, record.title
        else:
            yield record, passage, f"{record.passages[passage].heading}\n{record.passages[passage].text}"
