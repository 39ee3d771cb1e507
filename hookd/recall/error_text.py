"""Picking out what identifies an error in a failed command's output."""

import builtins
import re
from collections.abc import Iterator

from hookd.text.terms import fold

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
