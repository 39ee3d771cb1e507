"""Tells a credential from a placeholder, a name or a piece of code, by the value alone."""

import re
from functools import lru_cache

_PIECE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]")
_DIGITS = re.compile(r"\d+")
_UNSPEAKABLE = re.compile(
    r"[^aeiouy]{6}|[^aeiouyh]{5}|[bcdfghjkmpqvwxz]{4}|q[^ul]|j[^aeiouws]|^[^aeiouy]+$|^.{25}", re.I
)
_ABBREVIATION = re.compile(
    r"id|db|is|to|of|on|in|by|my|os|js|ts|ci|ui|pg|re|rb|py|md|jwt|ssh|ssl|tls|sql|cfg|ctx|pwd|str|src|tmp"
    r"|https?|smtp|gcp|npm|kms|sdk|xml|html|csrf|cls",
    re.I,
)
_NAME = re.compile(r"[\w./:-]+")
_JOINED = re.compile(r"[a-z\d]{1,14}(?:[_./-][a-z\d]{1,14})+|_?[A-Z\d]{1,14}(?:_[A-Z\d]{1,14})+")
_CALL = re.compile(r"[a-z_][a-z_\d]+(?:\.[a-z_][a-z_\d]{2,}(?:[A-Z][a-z]+)*)+[(\[]")
_IDENTIFIER = r"[A-Za-z_]\w*+"
_CODE = re.compile(
    rf"(?P<names>[@$&*:!]?{_IDENTIFIER}(?:(?:[!?]?\.|::|->){_IDENTIFIER})*+)[!?]?"
    r"""(?P<rest>[(\[<{][\w.,:=$*&/"'()\[\]<>{}?! -]*+|[)\]>}]*+)"""
)
# These refer to a value that is kept elsewhere. Where a group has a name, it must be made of words.
_REFERENCE = re.compile(
    r"""
    \$?\{\{(?:[\w.$ -]*|.*\}\}) | <%(?:=?|.*%>) | \$\{<< | [$#]?\{(?P<braced>[\w.:\[\]"' -]+)\}?  # templates
    | \$(?:env:)?(?P<variable>\w+) | (?:\$[a-z_\d]+){2,} | %(?P<windows>\w+)% | %\(\w+\)s  # variables
    | \$\((?P<command>[A-Za-z][\w-]*)(?:[ )].*)?
    | <[^<>]*[ ][^<>]*> | \$?<(?P<angled>[\w./|:'-]+)>? | __(?P<dunder>\w+)__  # blanks to fill in
    | \[(?P<square>[\w .:-]+)\]? | \((?P<round>[\w ,.-]+)\)?
    | (?:~|\.\.?)?/(?P<path>[\w./-]+)
    """,
    re.X,
)
# These mark a value as no secret, wherever they stand in it.
_STAND_IN = re.compile(
    r"""
    \$\{\w{3,60}(?:\}|:[-?]) | \{\{[ ]?[\w.]{3,60}[ ]?\}\} | [_-]<[a-z_-]+> | [_-]\{[a-z_]+\}  # templates
    | \.\.\. | … | \*\*\* | • | xxxx | [_-]xxx$ | redacted | ^ENC[\[(]  # masks
    | ^[a-z][a-z+]{1,12}:// | \]\(http | ^arn:  # addresses
    | [_-]here$ | change[_-]?(?:me|this) | placeholder
    | (?:^|[\W_])(?:your|example|dummy|sample|replace)(?:[\W_]|[a-z]{3}|$)
    """,
    re.I | re.X,
)
_TECHNICAL_TERM = re.compile(
    r"""
    (?: argon2 | [bs]crypt | pbkdf2 | hmac | md5 | (?:sha|aes|rsa|utf)-?\d | base\d\d | [rhep]s\d{3} | oauth2
      | blake[23] | x?chacha20 | jw[tse]- | 1password
      | ed25519 | x\.?509 | pkcs | scram- | uuid | u?int\d | varchar | \d+\+?-(?:bit|byte|char|digit|day|hour)
    )[\w/-]{0,20}
    | \d{1,4}(?:-\d{1,4})?(?:ms|[smhd]|min|px|rem) | \d{4}-\d\d-\d\d(?:T[\d:.Z+-]+)?
    """,
    re.I | re.X,
)
_ORDINARY = """
any argument auto boolean bytes changed column configured credential credentials default disabled empty
enabled encrypted environment false field generated hash hashed hidden input integer invalid mandatory masked
missing nil none null number object option optional parameter pass passphrase passwd password passwords
present prompt pwd random required secret secrets secure sensitive string text token true undefined unknown
unset user username value variable
"""
_ORDINARY_WORDS = frozenset(_ORDINARY.split())
_LEAST_WORD_SHARE = 0.75
_LEAST_JOINED_WORD_SHARE = 0.5  # A name such as `k8s-pg-password` may hold more abbreviations.
_MOST_NUMBERS = 2
_EXAMINED = 64


def is_stand_in(value: str) -> bool:
    """Tell whether a value stands for a secret, as `${DB_PASSWORD}`, `<your key>` and `password` do."""
    if value.lower().strip("*_:?!") in _ORDINARY_WORDS or len(set(value[-12:])) <= 2:
        return True
    if reference := _REFERENCE.fullmatch(value):
        inside = reference[reference.lastgroup] if reference.lastgroup else ""
        if not inside or is_made_of_words(inside):
            return True
    # A long random value may hold "xxxx" or "your" by chance, but then most of it does not stand in.
    return bool(_TECHNICAL_TERM.fullmatch(value) or _STAND_IN.search(value)) and not _is_base64(value)


def is_made_of_words(value: str) -> bool:
    """Tell whether a value reads as words, as `refreshTokenV2` does and random text does not."""
    value = value[:_EXAMINED]
    pieces = _PIECE.findall(value)
    if not pieces or len(_DIGITS.findall(value)) > _MOST_NUMBERS:
        return False
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    share = _LEAST_JOINED_WORD_SHARE if _JOINED.fullmatch(value) else _LEAST_WORD_SHARE
    return in_words >= share * sum(map(len, pieces))


def is_name(value: str) -> bool:
    """Tell whether a value could name something, as `regcred-v2` and `models/user.py:30` do."""
    return _NAME.fullmatch(value) is not None and is_made_of_words(value)


def is_code(value: str) -> bool:
    """Tell whether a value is an expression, such as `config.password` or `getenv("KEY")`."""
    if _CALL.match(value):
        return True
    code = _CODE.fullmatch(value)
    if not code or (code["names"].isalnum() and not code["rest"]):
        return False
    names = code["names"]
    if re.fullmatch(r"\W?[A-Z][a-z]+\W?\d+", value.rstrip("!?)]>}")):  # Such as "Summer(2024)".
        return False
    is_wordy = is_made_of_words(names) and is_made_of_words(value)
    return is_wordy and (not names[-1].isdigit() or "." in names or "(" in code["rest"])


def looks_random(value: str, shortest: int) -> bool:
    """Tell whether a value could be a generated key or token."""
    if len(value) < shortest or not value.isascii() or " " in value or is_stand_in(value):
        return False
    return any(map(str.isalnum, value)) and not is_made_of_words(value)


@lru_cache(maxsize=4096)
def _is_word(piece: str) -> bool:
    return bool(_ABBREVIATION.fullmatch(piece)) or (len(piece) > 2 and not _UNSPEAKABLE.search(piece))


def _is_base64(value: str) -> bool:
    is_mixed = len(_DIGITS.findall(value)) > _MOST_NUMBERS + 1 and not value.islower() and not value.isupper()
    return is_mixed and re.fullmatch(r"[\w+/-]{32,}=*", value) is not None
