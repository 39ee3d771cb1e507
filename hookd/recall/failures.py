"""Finding the record that names the exact error of a failed command.

Picking out what identifies an error in a failed command's output.
"""

import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog
from hookd.recall.precedence import Choice, weight
from hookd.recall.ranking.gate import Verdict
from hookd.records import Record
from hookd.text.terms import fold, terms

MOST_RECORDS = 2
CROWD = 6  # an error that so many records name is not the subject of any

_MOST_ROWS = 12  # read closely for one line or code; the index has only narrowed them down
_MOST_CODES = 12
_LEAST_WORDS = 3
_LEAST_PLAIN_WORDS = 4  # where the record does not set the message off in quotes or as code
_LEAST_TERMS = 2
_QUOTED = re.compile(r"`([^`\n]{8,300})`|[\"“]([^\"“”\n]{8,300})[\"”]")

MOST_LINES = 12
_EDGE_CHARACTERS = 6000  # a tool names its error at the start of its output, or at the end
_LONGEST_LINE = 400

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TROUBLE = re.compile(
    r"err(?:or|no|\b)|exception|fail|fatal|panic|denied|refused|reject|invalid|illegal|unable|cannot|"
    r"n't\b|\bnot?\b|missing|unknown|unexpected|unsupported|unauthori|forbidden|timeout|timed out|"
    r"exceed|exhaust|expired|conflict|mismatch|violat|abort|locked|deadlock|\btoo\b|out of|already|"
    r"corrupt|stale",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"(?<![\w./-])(?:"
    r"[A-Z][A-Za-z0-9]{2,60}(?:Error|Exception|Fault|Failure|Denied|Exceeded|Violation|NotFound|Timeout)"
    r"|[A-Z]{1,8}[-_]?\d{3,6}|E[A-Z]{5,14}|[A-Z][A-Z0-9]{0,30}(?:[_-][A-Z0-9]{1,30}){1,8}"
    r")(?![\w/-]|\.\w)"
)
_QUALIFIER = re.compile(r"\b(?:[a-z_]\w{0,40}\.){1,8}(?=[A-Z]\w+(?:Error|Exception))")
_NOT_A_CODE = re.compile(r"(?:ADR|RFC|SHA|ISO|AES|RSA|HS|RS|ES|FR|SC|NFR|REQ|T|PEP|HTTP)[-_]?\d+")
_ERRNO = re.compile(
    r"E(?:CONN|ADDR|NO|NET|HOST|TIMED|PIPE|MFILE|BAD|BUSY|AGAIN|RESOLVE|INTEGRITY|PROTO)[A-Z]*"
)
_LABEL_BEFORE = re.compile(r"(?:error|code|fatal|panic|err!)\W{1,4}$", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r":\s|\s[-–—]\s|[;()\[\]]|[.,]\s")
_WORD = re.compile(r"\w+")

# Any project meets these, and a record that names one is not about this occurrence.
_EVERYDAY_CODES = frozenset(dir(builtins)) | {
    *("ENOENT", "ENOTDIR", "ReferenceError", "RangeError", "NullPointerException", "RuntimeException"),
    *("IllegalArgumentException", "IllegalStateException", "IOException", "NoMethodError", "ArgumentError"),
    *("StandardError", "CalledProcessError", "ValidationError", "AssertionFailedError"),
}
_EVERYDAY_PHRASES = re.compile(
    r"no such file|command not found|permission denied|exit (?:code|status)|most recent call|not a git repo|"
    r"^(?:\w+ )?(?:tests?|build|command|compilation) failed|internal server error|^file not found$"
)


class Naming(NamedTuple):
    record: Record
    passage: int | None  # None for its title
    words: str


def naming_the_error(catalog: Catalog, output: str, command: str) -> tuple[list[Choice], set[str]]:
    """The records to show, and the terms to quote them by."""
    namings = sorted(
        _namings(catalog.corpus, error_lines(output), command),
        key=lambda each: (each.passage is None, len(each.words), weight(catalog, each.record, {})),
        reverse=True,
    )
    choices: dict[str, Choice] = {}
    for naming in namings:
        passage = next(
            (n.passage for n in namings if n.record is naming.record and n.passage is not None), None
        )
        for record in catalog.in_place_of(naming.record):
            if not catalog.why_hidden(record) and not record.only_when_named:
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


def error_lines(output: str) -> list[str]:
    """The lines that report trouble or carry a code, from both ends of the output."""
    if len(output) > 2 * _EDGE_CHARACTERS:
        output = f"{output[:_EDGE_CHARACTERS]}\n{output[-_EDGE_CHARACTERS:]}"
    lines = dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in _COLOUR.sub("", output).split("\n"))
    troubled = [line for line in lines if _TROUBLE.search(line) or any(codes(line))]
    half = MOST_LINES // 2
    return troubled if len(troubled) <= MOST_LINES else troubled[:half] + troubled[-half:]


def codes(line: str) -> Iterator[str]:
    """Error codes and names of exceptions, but not every word in capitals."""
    line = _QUALIFIER.sub("", line)
    for found in _CODE.finditer(line):
        code = found[0]
        if code in _EVERYDAY_CODES or _NOT_A_CODE.fullmatch(code):
            continue
        if code.isalpha() and code.isupper():
            is_code = bool(_ERRNO.fullmatch(code))
        else:
            has_number = code[-3:].isdecimal() and (found.start() == 0 or bool(_TROUBLE.search(line)))
            is_code = has_number or not code.isupper() or _names_trouble(code) or _is_labelled(found)
        if is_code:
            yield code


def clauses(line: str) -> list[str]:
    """The whole line, and the parts that stay the same when its paths and numbers change."""
    return [spelled(part) for part in (line, *_CLAUSE_BREAK.split(line))]


def spelled(text: str) -> str:
    """Words alone, so that wrapping, quotes and letter case do not matter."""
    return " ".join(_WORD.findall(fold(text)))


def is_message(phrase: str, line: str) -> bool:
    """Whether some words of a line say what went wrong, and not merely where."""
    if _EVERYDAY_PHRASES.search(phrase):
        return False
    return bool(_TROUBLE.search(phrase)) or bool(
        re.search(rf"(?:error|exception|fatal|panic) {re.escape(phrase)}\b", spelled(line))
    )


def _names_trouble(code: str) -> bool:
    return code.startswith("E_") or bool(_TROUBLE.search(code.replace("_", " ").replace("TIMEOUT", "")))


def _is_labelled(found: re.Match[str]) -> bool:
    """As in "error: QUOTA_LOW", but not "error: DATABASE_URL is not set"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_subject = bool(re.match(r"=| [a-z]", after))
    return not is_subject and (bool(_LABEL_BEFORE.search(before)) or (not before and after.startswith(":")))
