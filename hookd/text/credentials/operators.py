"""Reads what stands between a name and its value, such as the `": ` in `"password": "hunter2"`."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Syntax(Enum):
    FIELD = auto()
    BLOCK = auto()
    SIGN = auto()
    TAG = auto()
    CALL = auto()
    BESIDE = auto()


class Operator(NamedTuple):
    syntax: Syntax
    sign: str  # Such as "=", "|" or "is", in lower case. Only `Syntax.SIGN` has one.
    end: int  # Where the value starts.
    closes_name: bool  # A quote, a bracket or a bold mark ends the name.
    is_value_below: bool  # The value is on a later line.


_SPACE = r"[ \t]{0,40}+"
_NEXT_LINE = rf"{_SPACE}(?:\r?\n{_SPACE}){{1,2}}+"

_CLOSING = re.compile(r"""\\?["'`]?[\]*]{0,2}""")

_WHICH_ONE = r" (?:for|of|to|on|in)(?: [\w.-]{1,30}+){1,4}?| \([\w ]{1,30}\)"  # " for staging", or " (prod)"
_TYPE = r":[ ]?[&\w.\[\]<>'| ]{1,40}?\??| (?:string|text|as string)|\[\d{0,3}\]"  # ": str", or "[32]"
_TYPE_BEFORE_EQUALS = rf"(?:{_TYPE})(?= =\s)|: ?(?:str|string)(?==)"
_SYMBOL = r"=>|[:?|]{1,2}=|={1,3}|:-(?=\S)|[:|：]|<-"
_VERB = r"(?<= )(?:is|was)(?: now| set to)?:?(?= )"
_SIGN = rf"(?:{_WHICH_ONE})?(?:{_TYPE_BEFORE_EQUALS})?{_SPACE}(?P<sign>{_SYMBOL}|{_VERB})(?:\*\*(?= ))?"

# The first of these that follows the name is taken.
_SYNTAXES = [
    (syntax, re.compile(pattern, re.I))
    for syntax, pattern in (
        # {name: PASSWORD, value: hunter2}
        (Syntax.FIELD, r"""[\s,>-]{1,60}+["']?(?:parameter)?value["']?[ \t]?[:=]>?"""),
        # variable "password" { default = "hunter2" }
        (Syntax.FIELD, r" \{[^{}]{0,200}?\sdefault[ ]{1,20}=>?"),
        # gh secret set PASSWORD --body hunter2
        (Syntax.FIELD, r" --(?:value|body) >?"),
        # password: |, with the value on the next line
        (Syntax.BLOCK, rf":{_SPACE}[|>][+-]?{_NEXT_LINE}"),
        # Password:, with the value in a fenced block below
        (Syntax.BLOCK, rf":{_SPACE}{_NEXT_LINE}```\w{{0,12}}{_NEXT_LINE}"),
        # password: str = "hunter2", or: the password for staging is hunter2
        (Syntax.SIGN, _SIGN),
        # <password> <string>hunter2</string>
        (Syntax.FIELD, r">\s{0,40}+<string>"),
        # <password>hunter2</password>
        (Syntax.TAG, r">"),
        # setenv("PASSWORD", "hunter2")
        (Syntax.CALL, r"""[(,](?= ?["'])"""),
        # --password hunter2, or: set the password to hunter2
        (Syntax.BESIDE, r"(?: to)?(?=[ \t])"),
    )
]
# This may come before the value in any form, as "Bearer " does in a header.
_LEAD_IN = re.compile(
    rf"{_SPACE}(?P<line_break>{_NEXT_LINE})?"
    r"(?:(?:bearer|basic|token|bot|api-?key|key|ssws|oauth|splunk|ntlm|negotiate) ++)?",
    re.I,
)


def operator_at(text: str, name_end: int) -> Operator | None:
    """Return the operator that follows a name, or None if nothing there can give the name a value."""
    closing = _CLOSING.match(text, name_end)
    assert closing  # It can match nothing, and so can `_LEAD_IN`.
    for syntax, pattern in _SYNTAXES:
        if found := pattern.match(text, closing.end()):
            lead_in = _LEAD_IN.match(text, found.end())
            assert lead_in
            sign = found["sign"].lower() if syntax is Syntax.SIGN else ""
            return Operator(syntax, sign, lead_in.end(), bool(closing[0]), bool(lead_in["line_break"]))
    return None
