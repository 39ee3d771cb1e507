"""Finds the records that name the exact error of a failed command.

The lines that report an error are picked out of the command's output. A record matches if it contains one of
their error codes, such as `ERR_POOL_EXHAUSTED`, or one of their messages word for word. Nothing is matched by
meaning, and errors that every project meets, such as "permission denied", are ignored.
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

_TOO_MANY_RECORDS = 6  # An error that this many records name is not the subject of any of them.
_MOST_ROWS = 12  # The index only narrows the rows down. This many are then read for each line or code.
_MOST_CODES = 12
_LEAST_QUOTED_WORDS = 3  # The shortest message that counts, if the record has it in quotes or as code.
_LEAST_PLAIN_WORDS = 4  # The shortest that counts in running text.
_LEAST_TERMS = 2
_QUOTED = re.compile(r"`([^`\n]{8,300})`|[\"“]([^\"“”\n]{8,300})[\"”]")

_MOST_LINES = 12
_EDGE_CHARACTERS = 6000  # A tool names its error at the start of its output or at the end.
_LONGEST_LINE = 400
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ERROR_WORD = re.compile(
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

# Every project meets these errors, so a record that names one is not about this failure.
_GENERIC_CODES = frozenset(dir(builtins)) | {
    *("ENOENT", "ENOTDIR", "ReferenceError", "RangeError", "NullPointerException", "RuntimeException"),
    *("IllegalArgumentException", "IllegalStateException", "IOException", "NoMethodError", "ArgumentError"),
    *("StandardError", "CalledProcessError", "ValidationError", "AssertionFailedError"),
}
_GENERIC_PHRASES = re.compile(
    r"no such file|command not found|permission denied|exit (?:code|status)|most recent call|not a git repo|"
    r"^(?:\w+ )?(?:tests?|build|command|compilation) failed|internal server error|^file not found$"
)


class _Mention(NamedTuple):
    """A place where a record names the error."""

    record: Record
    passage: int | None  # None if it is in the title.
    words: str


def records_for_error(catalog: Catalog, output: str, command: str) -> tuple[list[Choice], set[str]]:
    """Return the records that name the error in `output`, and the terms to choose their quotations by."""
    mentions = sorted(
        _mentions(catalog.corpus, _error_lines(output), command),
        key=lambda each: (each.passage is None, len(each.words), weight(catalog, each.record, {})),
        reverse=True,
    )
    choices: dict[str, Choice] = {}
    for mention in mentions:
        passage = next(
            (n.passage for n in mentions if n.record is mention.record and n.passage is not None), None
        )
        for record in catalog.current_versions(mention.record):
            if not catalog.why_hidden(record) and not record.only_when_named:
                matched, replaces = (passage, None) if record is mention.record else (None, mention.record)
                choices.setdefault(record.id, Choice(record, matched, 1.0, Verdict.QUOTE, replaces))
    return list(choices.values())[:MOST_RECORDS], {term for each in mentions for term in terms(each.words)}


def _mentions(corpus: Corpus, lines: list[str], command: str) -> Iterator[_Mention]:
    """Yield the mentions of each code and message, except those that merely echo the command's own text."""
    found_codes = dict.fromkeys(code for line in lines for code in _error_codes(line) if code not in command)
    groups = [list(_mentions_of_code(corpus, code)) for code in list(found_codes)[:_MOST_CODES]]
    typed = _normalized(command[:2000])
    groups += [
        [each for each in _mentions_of_message(corpus, line) if each.words not in typed] for line in lines
    ]
    for group in groups:
        if len({mention.record.id for mention in group}) < _TOO_MANY_RECORDS:
            yield from group


def _mentions_of_code(corpus: Corpus, code: str) -> Iterator[_Mention]:
    wanted = set(terms(code))
    exactly = re.compile(rf"(?<![\w-]){re.escape(code)}(?![\w-])")
    for record, passage, text in _rows_with(corpus, wanted, least=len(wanted)):
        if exactly.search(text):
            yield _Mention(record, passage, code)


def _mentions_of_message(corpus: Corpus, line: str) -> Iterator[_Mention]:
    whole = f" {_normalized(line)} "
    plain = [clause for clause in _clauses(line) if _is_distinctive(clause, line, _LEAST_PLAIN_WORDS)]
    for record, passage, text in _rows_with(corpus, set(terms(line)), least=_LEAST_TERMS):
        in_quotes = (_normalized(code or speech) for code, speech in _QUOTED.findall(text))
        found = [p for p in in_quotes if f" {p} " in whole and _is_distinctive(p, line, _LEAST_QUOTED_WORDS)]
        prose = f" {_normalized(text)} " if plain else ""
        if found := found + [clause for clause in plain if f" {clause} " in prose]:
            yield _Mention(record, passage, max(found, key=len))


def _rows_with(corpus: Corpus, wanted: set[str], least: int) -> Iterator[tuple[Record, int | None, str]]:
    """Yield the record, passage number and text of the rows with the most `wanted` terms, `least` or more."""
    rows, counts = np.unique(corpus.postings(list(wanted)).row, return_counts=True)
    best = np.argsort(-counts, kind="stable")[:_MOST_ROWS]
    for row in rows[best[counts[best] >= least]].tolist():
        number = int(corpus.record_of_row[row])
        record, passage = corpus.records[number], row - int(corpus.starts[number]) - 1
        if passage < 0:
            yield record, None, record.title
        else:
            yield record, passage, f"{record.passages[passage].heading}\n{record.passages[passage].text}"


def _error_lines(output: str) -> list[str]:
    """Return the lines that have an error word or an error code, from both ends of the output."""
    if len(output) > 2 * _EDGE_CHARACTERS:
        output = f"{output[:_EDGE_CHARACTERS]}\n{output[-_EDGE_CHARACTERS:]}"
    lines = dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in _COLOUR.sub("", output).split("\n"))
    failing = [line for line in lines if _ERROR_WORD.search(line) or any(_error_codes(line))]
    half = _MOST_LINES // 2
    return failing if len(failing) <= _MOST_LINES else failing[:half] + failing[-half:]


def _error_codes(line: str) -> Iterator[str]:
    """Yield the error codes and exception names in a line. A word in capitals is not always one."""
    line = _QUALIFIER.sub("", line)
    for found in _CODE.finditer(line):
        code = found[0]
        if code in _GENERIC_CODES or _NOT_A_CODE.fullmatch(code):
            continue
        if code.isalpha() and code.isupper():
            is_code = bool(_ERRNO.fullmatch(code))
        else:
            has_number = code[-3:].isdecimal() and (found.start() == 0 or bool(_ERROR_WORD.search(line)))
            is_code = has_number or not code.isupper() or _has_error_word(code) or _is_labelled(found)
        if is_code:
            yield code


def _has_error_word(code: str) -> bool:
    return code.startswith("E_") or bool(_ERROR_WORD.search(code.replace("_", " ").replace("TIMEOUT", "")))


def _is_labelled(found: re.Match[str]) -> bool:
    """Tell whether a name is presented as a code: "error: QUOTA_LOW", not "error: API_URL is not set"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_subject = bool(re.match(r"=| [a-z]", after))
    return not is_subject and (bool(_LABEL_BEFORE.search(before)) or (not before and after.startswith(":")))


def _is_distinctive(phrase: str, line: str, least_words: int) -> bool:
    """Tell whether a phrase of an error line is an error message, and long enough to identify the error."""
    is_long = phrase.count(" ") + 1 >= least_words and len(terms(phrase)) >= _LEAST_TERMS
    return is_long and _is_error_message(phrase, line)


def _is_error_message(phrase: str, line: str) -> bool:
    """Tell whether a phrase of a line says what went wrong, and not merely where."""
    if _GENERIC_PHRASES.search(phrase):
        return False
    return bool(_ERROR_WORD.search(phrase)) or bool(
        re.search(rf"(?:error|exception|fatal|panic) {re.escape(phrase)}\b", _normalized(line))
    )


def _clauses(line: str) -> list[str]:
    """Return the whole line and each clause of it. A clause stays the same when paths and numbers change."""
    return [_normalized(part) for part in (line, *_CLAUSE_BREAK.split(line))]


def _normalized(text: str) -> str:
    """Return only the words, so that wrapping, quotes and letter case do not matter."""
    return " ".join(_WORD.findall(fold(text)))
