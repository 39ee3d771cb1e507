"""Tells from a name such as `DB_PASSWORD_PROD` what kind of credential it holds, if any."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class SecretKind(Enum):
    PASSWORD = auto()  # A person may have chosen it, so it can be any text.
    SECRET = auto()  # The same, but Kubernetes and others also use the word for a secret's name.
    TOKEN = auto()  # It is generated.
    MAYBE = auto()  # A name such as `key` often holds something else, so the value must be plainly random.


class Meaning(NamedTuple):
    kind: SecretKind
    is_exact: bool  # False if an unknown word follows, as in `password_strategy`.


# Every name that `meaning_of` knows contains one of these, in lower case.
HINT = re.compile(
    r"pass|pw|secret|token|key|cred|auth|bearer|sig(?:nature|(?![a-z]))|salt|pepper|sess|cookie|_pat\b|sid\b"
)

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")
_KINDS = (
    (
        SecretKind.PASSWORD,
        r"\w*pass(?:word|wd|phrase|code)|\w*pwd|pw|(?:db|pg|ssh|root|admin|store|key|require)?pass",
    ),
    (SecretKind.SECRET, r"\w*secret|secretkey|pepper"),
    (
        SecretKind.TOKEN,
        r"\w*token|(?:api|access|private|auth|master|license|app)key|credentials?|creds|authorization",
    ),
    (
        SecretKind.MAYBE,
        r"\w*key|\w*auth|bearer|sig|signature|salt|\w*sess(?:ion)?(?:id)?|sid|cookie|pat|secrets",
    ),
)
_KIND_OF_WORD = [(kind, re.compile(pattern)) for kind, pattern in _KINDS]
_SECRET_KEYS = re.compile(r"api|access|private|account|signing|encryption|auth|master|license|client|app")
# These come before "key" or "token" when it is not a credential.
_HARMLESS = re.compile(
    r"cache|primary|foreign|partition|sort|row|idempotency|public|pub|publishable|lookup|object|routing|dedup"
    r"|design|color|page|continuation|gpg|host|pull"
)
# These follow when the name is about a credential, and does not hold one.
_ABOUT = re.compile(
    r"(?:name|file|path|dir|url|uri|endpoint|type|length|len|size|count|limit|ttl|timeout|expiry|expires|ref|arn"
    r"|field|label|hash|digest|policy|prefix|format|algorithm|version|id|fingerprint|env|var|regex|pattern)s?"
)
# These follow to say which of several credentials it is.
_WHICH = re.compile(
    r"prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|test|qa|uat|live|local|old|new|current|previous|backup"
    r"|primary|secondary|admin|root|db|ro|rw|eu|us|value|base|key|plain|text|raw|string|str|v|b"
)


@lru_cache(maxsize=4096)
def meaning_of(name: str, word_before: str) -> Meaning | None:
    """Classify a name. `word_before` counts for a name of one word, as in "API key" and "cache key"."""
    words = [word.lower() for word in _WORD.findall(name)]
    found = [
        (kind, at) for kind, pattern in _KIND_OF_WORD for at, w in enumerate(words) if pattern.fullmatch(w)
    ]
    if not found:
        return None
    kind, at = found[0]
    before, after = words[at - 1] if at else word_before, words[at + 1 :]
    if kind is not SecretKind.PASSWORD and _HARMLESS.fullmatch(before):
        return None
    if after and _ABOUT.fullmatch(after[-1]):
        return Meaning(SecretKind.MAYBE, True) if (words[at], after) == ("secret", ["id"]) else None
    if words[at] == "key" and _SECRET_KEYS.fullmatch(before):
        kind = SecretKind.TOKEN
    elif words[at] == "key" and at and name.isupper():  # It may be OPENAI_KEY, or just STORAGE_KEY.
        return Meaning(SecretKind.TOKEN, False)
    is_vague = len(words) == 1 and words[0] in ("pass", "pw", "pwd", "token")  # These have other meanings.
    return Meaning(kind, not is_vague and all(map(_WHICH.fullmatch, after)))
