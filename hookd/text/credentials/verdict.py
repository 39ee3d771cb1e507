"""Decides whether a value is a credential, from the kind of name that it is given to and how clearly."""

import re
from enum import IntEnum

from hookd.text.credentials.names import HINT, SecretKind
from hookd.text.credentials.values import is_code, is_made_of_words, is_name, is_stand_in, looks_random

_SHORTEST_PASSWORD = 4
_SHORTEST_PASSWORD_IN_PROSE = 6
_SHORTEST_TOKEN = 8
_SHORTEST_KEY = 16

_KEY = re.compile(r"[\w+/=.~%:-]+")
_PASSPHRASE = re.compile(r"[a-z]+(?: [a-z]+){3,}")  # Such as "correct horse battery staple".
_SYMBOL_IN_A_WORD = re.compile(r"[A-Za-z][!@#$%^&+=~?]+[A-Za-z]")  # Such as "p@ssword".


class Link(IntEnum):
    """How clearly a value is given to a name. The less clear, the more it must look like a secret."""

    BESIDE = 0  # with password hunter2
    STATED = 1  # password: hunter2
    LITERAL = 2  # PASSWORD=hunter2, or password = "hunter2"


def is_secret(kind: SecretKind, link: Link, value: str, is_string: bool) -> bool:
    """Tell whether a value is a credential. `is_string` says that it stands in quotes, but not backticks."""
    if len(value) < _SHORTEST_PASSWORD or is_stand_in(value):
        return False
    # A string is not code, but it may name a variable or a message, as "DB_PASSWORD" does.
    is_data = is_string and _has_digit(value) and not is_name(value)
    if is_code(value) and not is_data:
        return False
    if kind is SecretKind.MAYBE or (kind is SecretKind.SECRET and link is Link.BESIDE):
        return looks_random(value, _SHORTEST_KEY) and _KEY.fullmatch(value) is not None
    if kind is SecretKind.TOKEN:
        return _is_token(value, link)
    if kind is SecretKind.SECRET and link is Link.STATED and is_name(value) and not value.isalnum():
        return False  # It names a secret, as in "secret: db-credentials".
    return _is_password(value, link)


def _is_token(value: str, link: Link) -> bool:
    if link is Link.BESIDE or not _has_digit(value) or value.isdigit():
        return looks_random(value, _SHORTEST_KEY)
    if len(value) < _SHORTEST_TOKEN:
        return False
    if link is Link.LITERAL:
        return " " not in value
    ends_in_number = value.isalnum() and value[-3:].isdigit()  # Such as "abc123def456".
    return ends_in_number or looks_random(value, _SHORTEST_TOKEN)


def _is_password(value: str, link: Link) -> bool:
    if " " in value:  # It is either a passphrase or the label of a form's field.
        is_unlike_a_label = _has_digit(value) or _PASSPHRASE.fullmatch(value) is not None
        return link is Link.LITERAL and is_unlike_a_label and not HINT.search(value.lower())
    if link is Link.LITERAL:
        return value.isascii() or _has_digit(value)
    if len(value) < _SHORTEST_PASSWORD_IN_PROSE:
        return False
    if not re.search("[A-Za-z]", value):
        return link is Link.STATED and value.isdigit()
    if _has_digit(value):
        return link is Link.STATED or not is_name(value) or value.isalnum()
    is_unreadable = len(value) >= _SHORTEST_TOKEN and not is_made_of_words(value)
    return value.isascii() and (is_unreadable or _SYMBOL_IN_A_WORD.search(value) is not None)


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
