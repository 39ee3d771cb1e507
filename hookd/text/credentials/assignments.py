"""Finds the values that are given to names such as `password`, in code, settings, commands and prose.

`names` says what a name means, `operators` reads what follows it, and `verdict` judges the value.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from hookd.text.credentials import Span
from hookd.text.credentials.names import HINT, Meaning, SecretKind, meaning_of
from hookd.text.credentials.operators import Operator, Syntax, operator_at
from hookd.text.credentials.values import is_made_of_words
from hookd.text.credentials.verdict import Link, is_secret

_LONGEST_NAME = 80
_EXAMINED = 200  # Only this much of a value is examined, but all of it is replaced.

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_REST_OF_NAME = re.compile(rf"(?:[A-Za-z0-9_-]|\.(?=\w)){{0,{_LONGEST_NAME}}}+")
# This opens a string, as `"`, `b'` and `SecretStr("Bearer ` do.
_QUOTED = re.compile(
    r"""(?:[bru@]|(?:Secret[\w:]{0,12}|String(?:::from)?|Some|Buffer\.from|\[\]byte)\()?"""
    r"""(?P<quote>\"{3}|'{3}|\\"|["'`“‘])"""
    r"(?P<scheme>(?:Bearer|Basic|[Tt]oken|Bot) +)?"
)
_CLOSING_QUOTES = {"“": "”", "‘": "’"}
_UNQUOTED = re.compile(r"\S*+")
# This ends an unquoted value, as ";Database=" and "</password>" do.
_NEXT_FIELD = re.compile(
    r"""(?:[;,&]|\\n)(?P<name>(?:[A-Z]?[a-z_]{2,20}+){1,4}+|[A-Z_]{3,40}+)="""
    r"""|</[\w.:-]+>|<br ?/?>|\\n(?:\\n|["'])"""
)
# This comes before a default value, as `process.env.PASSWORD || ` does.
_FALLBACK = re.compile(r"""(?:[\w.]{1,60}+(?:\([^()\n]{0,60}\))?) (?:\|\||\?\?|or) (?=["'])""")
_PLAIN_WORDS = re.compile(r"[a-z]{6,}|[a-z]+(?:-[a-z]+){2,}")  # Such as "swordfish" and "blue-horse-staple".
_END_OF_LINE = re.compile(r"[ \t]{0,40}(?:\r?\n|\Z| #)")
_ASCII_LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class _Assignment(NamedTuple):
    name: str
    before: str  # What stands before the name on its line.
    operator: Operator
    is_bare_equals: bool  # Nothing but "=" stands between the name and the value.
    value: str
    quote: str
    after: str  # The next few characters.
    ends_line: bool

    @property
    def is_string(self) -> bool:
        return self.quote not in ("", "`")


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if len(lowered) != len(text):  # A few letters grow when lowered, which would shift every position.
        lowered = text.translate(_ASCII_LOWER_CASE)
    position = 0
    while hint := HINT.search(lowered, position):
        position = _end_of(_REST_OF_NAME, text, hint.end())
        word_before, name = _last_word_and_name(text[max(0, position - _LONGEST_NAME) : position])
        meaning = meaning_of(name, word_before)
        if meaning and (span := _secret_after(text, position - len(name), position, meaning)):
            yield span
            position = span[1]


def value_at(text: str, start: int, limit: int | None = _EXAMINED, stop_at: str = "") -> tuple[Span, str]:
    """Return the span of the quoted string or the word that starts here, and its quote if it has one.

    `stop_at` has the characters that end an unquoted value, such as the "&" in a URL.
    """
    end = len(text) if limit is None else start + limit
    if opening := _QUOTED.match(text, start):
        quote = _CLOSING_QUOTES.get(opening["quote"], opening["quote"])
        inside = re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|.))*+")  # `re` keeps it compiled.
        return (opening.end(), _end_of(inside, text, opening.end(), end)), quote
    word = _before_next_field(text[start : _end_of(_UNQUOTED, text, start, end)])
    for character in stop_at:
        word = word.partition(character)[0]
    if "..." not in word:  # An ellipsis is kept, because it shows that this is a placeholder.
        word = word.rstrip(""".,;:)]}"'`\\""")
    return (start, start + len(word)), ""


def _before_next_field(word: str) -> str:
    for field in _NEXT_FIELD.finditer(word):
        if not field["name"] or is_made_of_words(field["name"]):
            return word[: field.start()]
    return word


def _last_word_and_name(text: str) -> tuple[str, str]:
    """Return the name that ends a text, after the word before it: "api" and "key" for "the API key"."""
    before = text.rstrip(_NAME_CHARACTERS)
    name = text.removeprefix(before)
    if not before.endswith(" "):
        return "", name
    before = before.removesuffix(" ")
    return before.removeprefix(before.rstrip(string.ascii_letters)).lower(), name


def _secret_after(text: str, name_start: int, name_end: int, meaning: Meaning) -> Span | None:
    operator = operator_at(text, name_end)
    if not operator:
        return None
    before = text[max(0, name_start - _LONGEST_NAME) : name_start].rpartition("\n")[2]
    start = _end_of(_FALLBACK, text, operator.end)
    open_quote = before[-1] if before.endswith(("`", '"', "'")) and not operator.closes_name else ""
    if open_quote and text.startswith(open_quote, start):
        return None  # The string ends before any value, as "password=" does.
    if operator.syntax is Syntax.TAG and before.endswith(":<") and text.startswith("@", start):
        return None  # It is a blank to fill in, as in redis://app:<password>@cache.
    stop_at = open_quote or _separators(before, operator)
    (value_start, value_end), quote = value_at(text, start, stop_at=stop_at)
    assignment = _Assignment(
        name=text[name_start:name_end],
        before=before,
        operator=operator,
        is_bare_equals=text[name_end : operator.end] == "=",
        value=text[value_start:value_end],
        quote=quote,
        after=text[value_end : value_end + 6],
        ends_line=_END_OF_LINE.match(text, value_end) is not None,
    )
    if not _gives_a_secret(assignment, meaning):
        return None
    may_be_cut = value_end - start > _EXAMINED // 2
    return value_at(text, start, None, stop_at)[0] if may_be_cut else (value_start, value_end)


def _separators(before: str, operator: Operator) -> str:
    """Return the characters that end an unquoted value in a URL's parameter or a table's cell."""
    if before.endswith(("?", "&")):
        return "&\"'>"
    return "|" if operator.sign == "|" else ""


def _gives_a_secret(assignment: _Assignment, meaning: Meaning) -> bool:
    kind, link = meaning.kind, _link(assignment)
    if kind is SecretKind.PASSWORD and _is_plain_setting(assignment):
        link = Link.LITERAL
    if not meaning.is_exact:  # A name such as `password_strategy` may hold anything, so it counts for less.
        is_bare_cell = assignment.operator.sign == "|" and not assignment.quote
        link = min(link, Link.BESIDE if is_bare_cell else Link.STATED)
        if link is Link.BESIDE:
            kind = SecretKind.MAYBE
    if assignment.operator.is_value_below and not assignment.quote:  # The next line may be unrelated.
        kind = SecretKind.MAYBE
    return is_secret(kind, link, assignment.value, assignment.is_string)


def _link(assignment: _Assignment) -> Link:
    syntax, sign = assignment.operator.syntax, assignment.operator.sign
    is_command = assignment.name.startswith("-") or assignment.name.isupper()  # --password, or PASSWORD
    if syntax is Syntax.BESIDE:
        if not is_command:
            return Link.BESIDE
        return Link.LITERAL if assignment.is_string else Link.STATED
    if syntax is Syntax.CALL or sign == "|":  # These may be a list of names, or a table of fields.
        is_whole = assignment.quote or assignment.after.startswith((" |", "|"))
        return Link.STATED if is_whole else Link.BESIDE
    if sign.startswith(("is", "was")):
        return Link.LITERAL if assignment.quote else Link.STATED
    if syntax is Syntax.TAG:
        return Link.LITERAL if "</" in assignment.after else Link.BESIDE
    is_setting = assignment.is_bare_equals and (is_command or assignment.ends_line)
    fills_block = syntax is Syntax.BLOCK and assignment.ends_line
    is_literal = assignment.is_string or is_setting or fills_block or syntax is Syntax.FIELD
    return Link.LITERAL if is_literal else Link.STATED


def _is_plain_setting(assignment: _Assignment) -> bool:
    """Tell whether a line holds only a name and plain words, as `password: swordfish` in YAML does."""
    return (
        assignment.operator.sign in (":", "=")
        and not assignment.before.strip(" \t-")
        and assignment.ends_line
        and _PLAIN_WORDS.fullmatch(assignment.value) is not None
        and not HINT.search(assignment.value)
    )


def _end_of(pattern: re.Pattern[str], text: str, start: int, end: int | None = None) -> int:
    """Return where a pattern stops matching, or `start` if it does not match there."""
    match = pattern.match(text, start, len(text) if end is None else end)
    return match.end() if match else start
