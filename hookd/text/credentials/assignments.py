"""Finds the values that are given to names such as `password`, in code, settings, commands and prose."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice

from hookd.text.credentials import Span
from hookd.text.credentials.names import HINT, Kind, Meaning, meaning_of
from hookd.text.credentials.values import is_code, is_made_of_words, is_name, is_stand_in, looks_random


class _Link(IntEnum):
    """How clearly a value is given to a name. The less clear, the more it must look like a secret."""

    BESIDE = 0  # with password hunter2
    STATED = 1  # password: hunter2
    LITERAL = 2  # PASSWORD=hunter2, or password = "hunter2"


_LONGEST_NAME = 80
_EXAMINED = 200  # Only this much of a value is examined, but all of it is replaced.
_SHORTEST_PASSWORD = 4
_SHORTEST_TOKEN = 8
_SHORTEST_KEY = 16

_REST_OF_NAME = re.compile(rf"(?:[A-Za-z0-9_-]|\.(?=\w)){{0,{_LONGEST_NAME}}}+")
_BACKWARDS = re.compile(r"(?P<name>[A-Za-z0-9_.-]*+)(?: (?P<word>[A-Za-z]++))?")
_SPACE = r"[ \t]{0,40}+"
_NEXT_LINE = rf"{_SPACE}(?:\r?\n{_SPACE}){{1,2}}+"
_TYPE = r"(?::[ ]?[&\w.\[\]<>'| ]{1,40}?\??| (?:string|text|as string)|\[\d{0,3}\])"
# This follows the name, and leads up to the value. After any closing quote, it is one of these:
#   pair    the next field is called "value", as in a Kubernetes `env` list, or "default" in Terraform
#   block   a YAML block, or a fenced one
#   sign    an operator, a table's "|" or the word "is", perhaps after a type
#   tag     the end of an XML tag
#   call    what comes before the next argument, as in setenv("KEY", "...")
#   beside  only a space
_OPERATOR = re.compile(
    r"""(?P<closing>\\?["'`]?[\]*]{0,2})(?:"""
    r"""(?P<pair>[\s,>-]{1,60}+["']?(?:parameter)?value["']?[ \t]?[:=]"""
    r"""| \{[^{}]{0,200}?\sdefault[ ]{1,20}=| --(?:value|body) |>\s{0,40}+<string(?=>))"""
    rf"|(?P<block>:{_SPACE}(?:[|>][+-]?{_NEXT_LINE}|{_NEXT_LINE}```\w{{0,12}}{_NEXT_LINE}))"
    r"|(?: (?:for|of|to|on|in)(?: [\w.-]{1,30}+){1,4}?| \([\w ]{1,30}\))?"  # "the password for staging is"
    rf"(?:{_TYPE}(?= =\s)|: ?(?:str|string)(?==))?{_SPACE}"
    r"(?P<sign>=>|[:?|]{1,2}=|={1,3}|:-(?=\S)|[:|：]|<-"
    r"|(?<= )(?:is|was)(?: now| set to)?:?(?= ))(?:\*\*(?= ))?"
    r"""|(?P<tag>(?=>))|(?P<call>[(,](?= ?["']))|(?P<beside>(?: to)?(?=[ \t]))"""
    rf")(?(sign)|(?(block)|>?+)){_SPACE}(?P<below>{_NEXT_LINE})?"
    r"(?P<scheme>(?:bearer|basic|token|bot|api-?key|key|ssws|oauth|splunk|ntlm|negotiate) ++)?",
    re.I,
)
_QUOTED = re.compile(
    r"""(?:[bru@]|(?:Secret[\w:]{0,12}|String(?:::from)?|Some|Buffer\.from|\[\]byte)\()?"""
    r"""(?P<quote>\"{3}|'{3}|\\"|["'`“‘])"""
    r"(?P<scheme>(?:Bearer|Basic|[Tt]oken|Bot) +)?"
)
_CLOSING_QUOTES = {"“": "”", "‘": "’"}
_UNQUOTED = re.compile(r"\S*+")
_NEXT_FIELD = re.compile(
    r"""(?:[;,&]|\\n)(?P<name>(?:[A-Z]?[a-z_]{2,20}+){1,4}+|[A-Z_]{3,40}+)="""
    r"""|</[\w.:-]+>|<br ?/?>|\\n(?:\\n|["'])"""
)
_FALLBACK = re.compile(r"""(?:[\w.]{1,60}+(?:\([^()\n]{0,60}\))?) (?:\|\||\?\?|or) (?=["'])""")
_PLAIN_WORDS = re.compile(r"[a-z]{6,}|[a-z]+(?:-[a-z]+){2,}")
_KEY = re.compile(r"[\w+/=.~%:-]+")
_PASSPHRASE = re.compile(r"[a-z]+(?: [a-z]+){3,}")
_END_OF_LINE = re.compile(r"[ \t]{0,40}(?:\r?\n|\Z| #)")
_ASCII_LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if len(lowered) != len(text):  # A few letters grow when lowered, which would shift every position.
        lowered = text.translate(_ASCII_LOWER_CASE)
    position = 0
    while hint := HINT.search(lowered, position):
        position = _end_of(_REST_OF_NAME, text, hint.end())
        before = _BACKWARDS.match(text[max(0, position - _LONGEST_NAME) : position][::-1])
        assert before
        name, word_before = before["name"][::-1], (before["word"] or "")[::-1].lower()
        meaning = meaning_of(name, word_before)
        if meaning and (span := _secret_after(text, (position - len(name), position), meaning)):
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
    word = text[start : _end_of(_UNQUOTED, text, start, end)]
    ends = [word.find(character) for character in stop_at if character in word]
    fields = (field for field in _NEXT_FIELD.finditer(word) if is_made_of_words(field["name"] or "markup"))
    word = word[: min([len(word), *ends, *(field.start() for field in islice(fields, 1))])]
    trailing = "" if "..." in word else """.,;:)]}"'`\\"""  # An ellipsis shows that it is a placeholder.
    return (start, start + len(word.rstrip(trailing))), ""


def _secret_after(text: str, name: Span, meaning: Meaning) -> Span | None:
    operator = _OPERATOR.match(text, name[1])
    if not operator:
        return None
    start = fallback.end() if (fallback := _FALLBACK.match(text, operator.end())) else operator.end()
    # An unquoted value ends with the string, the URL's parameter or the table's cell that it is in.
    opener = text[max(0, name[0] - 1) : name[0]]
    if opener in ("`", '"', "'") and not operator["closing"]:
        if text.startswith(opener, start):
            return None
        stop_at = opener
    else:
        stop_at = "&\"'>" if opener in ("?", "&") else "|" * (operator["sign"] == "|")
    if operator["tag"] is not None and text.startswith("@", start) and text.endswith(":<", 0, name[0]):
        return None  # It is a blank to fill in, as in redis://app:<password>@cache.
    span, quote = value_at(text, start, stop_at=stop_at)
    link = _link(text, name, operator, span, quote)
    if meaning.kind is Kind.PASSWORD and _is_plain_setting(text, name, operator, span):
        link = _Link.LITERAL
    if not meaning.is_exact:
        link = min(link, _Link.BESIDE if operator["sign"] == "|" and not quote else _Link.STATED)
    if (operator["below"] and not quote) or (not meaning.is_exact and link is _Link.BESIDE):
        meaning = Meaning(Kind.MAYBE, is_exact=False)
    if not _is_secret(meaning.kind, link, text[span[0] : span[1]], is_string=quote not in ("", "`")):
        return None
    may_be_cut = span[1] - start > _EXAMINED // 2
    return value_at(text, start, None, stop_at)[0] if may_be_cut else span


def _link(text: str, name: Span, operator: re.Match[str], value: Span, quote: str) -> _Link:
    sign, is_string = (operator["sign"] or "").lower(), quote not in ("", "`")
    is_command = text[name[0]] == "-" or text[name[0] : name[1]].isupper()  # Such as --password or PASSWORD.
    ends_line = _END_OF_LINE.match(text, value[1]) is not None
    if operator["beside"] is not None:
        return _Link.BESIDE if not is_command else _Link.LITERAL if is_string else _Link.STATED
    if operator["call"] or sign == "|":  # These may be a list of names, or a table of fields.
        return _Link.STATED if quote or text.startswith((" |", "|"), value[1]) else _Link.BESIDE
    if sign.startswith(("is", "was")):
        return _Link.LITERAL if quote else _Link.STATED
    if operator["tag"] is not None:
        return _Link.LITERAL if "</" in text[value[1] : value[1] + 6] else _Link.BESIDE
    is_setting = operator[0] == "=" and (is_command or ends_line)
    is_literal = is_string or is_setting or operator["pair"] or (operator["block"] and ends_line)
    return _Link.LITERAL if is_literal else _Link.STATED


def _is_plain_setting(text: str, name: Span, operator: re.Match[str], value: Span) -> bool:
    """Tell whether a line holds only a name and plain words, as `password: swordfish` in YAML does."""
    words, before = text[value[0] : value[1]], text[max(0, name[0] - _LONGEST_NAME) : name[0]]
    return (
        operator["sign"] in (":", "=")
        and not before.rpartition("\n")[2].strip(" \t-")
        and _END_OF_LINE.match(text, value[1]) is not None
        and _PLAIN_WORDS.fullmatch(words) is not None
        and not HINT.search(words)
    )


def _is_secret(kind: Kind, link: _Link, value: str, is_string: bool) -> bool:
    if len(value) < _SHORTEST_PASSWORD or is_stand_in(value):
        return False
    # A string is not code, but it may name a variable or a message, as "DB_PASSWORD" does.
    if is_code(value) and not (is_string and any(map(str.isdigit, value)) and not is_name(value)):
        return False
    if kind is Kind.MAYBE or (kind is Kind.SECRET and link is _Link.BESIDE):
        return looks_random(value, _SHORTEST_KEY) and _KEY.fullmatch(value) is not None
    if kind is Kind.TOKEN:
        return _is_token(value, link)
    if kind is Kind.SECRET and link is _Link.STATED and is_name(value) and not value.isalnum():
        return False
    return _is_password(value, link)


def _is_token(value: str, link: _Link) -> bool:
    has_digit = any(map(str.isdigit, value))
    if link is _Link.BESIDE or not has_digit or value.isdigit():
        return looks_random(value, _SHORTEST_KEY)
    if link is _Link.LITERAL:
        return len(value) >= _SHORTEST_TOKEN and " " not in value
    return looks_random(value, _SHORTEST_TOKEN) or (
        value.isalnum() and value[-3:].isdigit() and len(value) >= _SHORTEST_TOKEN
    )


def _is_password(value: str, link: _Link) -> bool:
    has_digit = any(map(str.isdigit, value))
    if " " in value:  # It is either a passphrase or the label of a form's field.
        is_unlike_a_label = has_digit or _PASSPHRASE.fullmatch(value) is not None
        return link is _Link.LITERAL and is_unlike_a_label and not HINT.search(value.lower())
    if link is _Link.LITERAL:
        return value.isascii() or has_digit
    if len(value) < _SHORTEST_PASSWORD + 2 or not re.search("[A-Za-z]", value):
        return link is _Link.STATED and value.isdigit() and len(value) > _SHORTEST_PASSWORD + 1
    if has_digit:
        return link is _Link.STATED or not is_name(value) or value.isalnum()
    has_symbol = re.search(r"[A-Za-z][!@#$%^&+=~?]+[A-Za-z]", value) is not None
    return value.isascii() and (has_symbol or (len(value) >= _SHORTEST_TOKEN and not is_made_of_words(value)))


def _end_of(pattern: re.Pattern[str], text: str, start: int, end: int | None = None) -> int:
    """Return where a pattern that can match nothing stops matching."""
    match = pattern.match(text, start, len(text) if end is None else end)
    return match.end() if match else start
