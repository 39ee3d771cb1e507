"""Replaces credentials in text, and leaves placeholders, hashes and ordinary code alone.

A credential is recognised either by its own form (a private key, a vendor's token) or by its context (a URL,
a command line, an Authorization header, or an assignment to a name such as `password`).
"""

import re
from itertools import pairwise

REDACTED = "[REDACTED]"

# Each pattern comes with substrings that its tokens contain. Looking for those first keeps clean text cheap.
_VENDOR_TOKENS = tuple(
    (hints, re.compile(rf"(?<![A-Za-z0-9_-])(?:{pattern})"))
    for hints, pattern in (
        (("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}\b"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}"),
        (("github_pat_",), r"github_pat_\w{22,}"),
        (("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}"),
        (("sk-",), r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
        (("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
        (("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
        (("hooks.slack.com",), r"(?<=hooks\.slack\.com/services/)T\w{2,20}/B\w{2,20}/\w{16,}"),
        (("/api/webhooks/",), r"(?<=/api/webhooks/)\d{15,22}/[\w-]{40,}"),
        (("AIza", "GOCSPX-", "ya29."), r"(?:AIza|GOCSPX-|ya29\.)[\w-]{24,}"),
        (("npm_", "hf_", "gsk_", "dop_v1_", "shpat_"), r"(?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}"),
        (("pypi-Ag", "hvs.", "lin_api_"), r"(?:pypi-Ag|hvs\.|lin_api_)[\w-]{24,}"),
        (("SG.",), r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
        (("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
        (("eyJ",), r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    )
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE_GAP = r"(?:[\s>\"',]|\\[nr]){0,40}+"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,80}"
_KEY_MATERIAL = re.compile(
    rf"(?:{_KEY_LINE_GAP}(?:{_KEY_LINE}))++(?:{_KEY_LINE_GAP}[A-Za-z0-9+/=]{{1,15}}+(?={_KEY_LINE_GAP}(?:-----END|=)))*+"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}+:(?P<value>[^\s/]{3,200})@(?=[\w\[])")
_COMMAND_PASSWORD = re.compile(
    r"""(?: (?:-u|--user)[ =]["']?[\w.@-]{1,100}+:(?![\d/])|mysql\w{0,5} [^\n]{0,100}?(?<= )-p["']?)"""
    r"""(?P<value>[^\s"'`]{6,200}+)"""
)
_AUTHORIZATION = re.compile(r"(?:Bearer|bearer|Basic|[Aa]uthorization: [Tt]oken) +(?P<value>[\w.~+/=-]{16,})")
_SECRET_NAME = re.compile(r"pass(?:word|wd|phrase)|pwd|secret|token|credential|key|_pass\b")
_TOKEN_NAMES = ("key", "token", "credential")
# This matches what follows such a name: an operator, "is", the end of a tag or a space, and then the value.
_ASSIGNMENT = re.compile(
    r"""(?:_?base)?["'`*]{0,3}"""
    r"(?:(?: (?:for|of|to|on)(?: [\w.-]{1,30}+){1,4}?)?"  # "the password for staging is"
    r"[ \t]{0,20}(?:=>|:=|[:=|]|(?<= )is:?(?= ))\*{0,2}[ \t]{0,20}"
    r"|(?P<tag>>)|(?P<beside> ))"
    r"""(?:(?P<quote>["'`])(?P<quoted>[^\n"'`]{6,500}+)(?P=quote)"""
    r"""|(?P<bare>(?(tag)[^\s<]{6,500}+(?=</)|[^\s"'`,;|]{6,500})))"""
)
_KEY_PREFIX = re.compile(
    r"(?:api|access|secret|private|account|signing|encryption|auth|master|license|client|app)[ _-]?$"
)
_PLACEHOLDER = re.compile(
    r"^[<\[{$%(*/~.&]|^__|[<{(\[][^<{(\[]*[>})\]]|\.\.\.|…|\*\*\*|xxxx|://|^arn:"
    r"|your|example|change[_-]?me|placeholder|redacted|dummy|sample|replace|[_-]here$",
    re.IGNORECASE,
)
_CODE_EXPRESSION = re.compile(
    r"[A-Za-z_@]\w*(?:(?:[!?]?\.|::?|->)[A-Za-z_]\w*)+!?|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # names
    r"|[A-Za-z_][\w.:]*[!?]?[(\[<].*|[A-Za-z]+[)\]>]\W*"  # calls and types
    r"|(?:[\w.-]++/)++[\w-]++\.[a-z]{1,4}(?::\d+)?"  # files
)
_BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{32,}=*")
_WORD_WITH_DIGITS = re.compile(r"[A-Za-z][A-Za-z!@#$%^&*]*\d[A-Za-z\d!@#$%^&*]*")
_DESIGN_TOKEN = re.compile(r"(?:--)?(?:[a-z]++[.-]){2,}\d{1,3}")  # color-primary-500
_PASSPHRASE = re.compile(r"[a-z]+(?: [a-z]+){3,}")
_JOINED_WORDS = re.compile(r"[A-Za-z]+(?:[_/-][A-Za-z]+)*")
_ALGORITHM = re.compile(
    r"(?i)(?:argon2|[bs]crypt|pbkdf2|sha-?\d|aes-?\d|base\d\d|utf-?\d|[rhe]s\d{3}|oauth2|ed25519)[\w-]{0,12}"
)
_SHORTEST_TOKEN = 16
_EXAMINED_CHARACTERS = 64  # Only this much of a value is examined.
_ASCII_LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def redact(text: str) -> str:
    """Replace each credential with [REDACTED]. Every line keeps its number."""
    text = _redact_private_keys(text)
    for hints, pattern in _VENDOR_TOKENS:
        if any(hint in text for hint in hints):
            text = pattern.sub(lambda match: match[0] if "your" in match[0].lower() else REDACTED, text)
    logins = (*_URL_PASSWORD.finditer(text), *_COMMAND_PASSWORD.finditer(text))
    spans = [m.span("value") for m in logins if _is_login_password(m["value"])]
    spans += [m.span("value") for m in _AUTHORIZATION.finditer(text) if _is_token(m["value"])]
    return _replace(text, spans + _assigned_secrets(text))


def _redact_private_keys(text: str) -> str:
    bodies = (_KEY_MATERIAL.match(text, header.end()) for header in _PRIVATE_KEY.finditer(text))
    return _replace(text, [body.span() for body in bodies if body])


def _replace(text: str, spans: list[tuple[int, int]]) -> str:
    kept = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            kept += [text[position:start], REDACTED * (start >= position)]
            kept.append("\n" * text.count("\n", max(start, position), end))
            position = end
    return "".join(kept) + text[position:]


def _assigned_secrets(text: str) -> list[tuple[int, int]]:
    """Return the character ranges of the values in `password = ...`, `"api_key": "..."` and the like."""
    lowered = text.lower()
    if len(lowered) != len(text):  # A few letters grow when lowered, which would shift every position.
        lowered = text.translate(_ASCII_LOWER_CASE)
    spans = []
    for name in _SECRET_NAME.finditer(lowered):
        if name[0] == "key" and not _KEY_PREFIX.search(lowered[max(0, name.start() - 12) : name.start()]):
            continue
        if assignment := _ASSIGNMENT.match(lowered, name.end()):
            start, end = assignment.span("quoted" if assignment["quote"] else "bare")
            value = text[start:end] if assignment["quote"] else text[start:end].rstrip(".)")
            if _is_secret(text[name.start() : name.end()], assignment, value[:_EXAMINED_CHARACTERS]):
                spans.append((start, start + len(value)))
    return spans


def _is_secret(name: str, assignment: re.Match[str], value: str) -> bool:
    """Tell whether the value that follows a name such as "password" is a secret.

    The less clearly the value is assigned, the more it must look like a secret. A plain word counts in
    `password = "swordfish"`, but not in "password rotation".
    """
    is_password = name.lower().startswith("pass")
    if assignment["beside"]:
        if is_password and _WORD_WITH_DIGITS.fullmatch(value):
            return _is_password(value, literal=False)
        return _is_token(value) and _looks_random(value)
    if _BASE64.fullmatch(value):
        return True
    if name.lower() == "token" and _DESIGN_TOKEN.fullmatch(value):
        return False
    if name.lower() in _TOKEN_NAMES:
        return _is_token(value)
    is_setting = assignment[0].startswith(f"={value.lower()}") and (name[0].isupper() or "-" in value)
    is_quoted_in_prose = is_password and assignment["quote"] == "`" and " is " in assignment[0]
    is_literal = (
        is_setting or is_quoted_in_prose or assignment["quote"] in ("'", '"') or bool(assignment["tag"])
    )
    return _is_password(value, is_literal)


def _is_token(value: str) -> bool:
    if len(value) < _SHORTEST_TOKEN or " " in value or _PLACEHOLDER.search(value):
        return False
    if len(set(value[-12:])) <= 2:  # It ends in filler, such as 0000.
        return False
    if _CODE_EXPRESSION.fullmatch(value) or _JOINED_WORDS.fullmatch(value):
        return _looks_random(value)
    return value.isascii() and any(map(str.isalpha, value))


def _is_password(value: str, literal: bool) -> bool:
    """Tell whether a value looks like a password.

    `literal` means that it is a quoted string or an environment setting, where even a plain word counts.
    """
    if (
        not value.isascii()
        or _PLACEHOLDER.search(value)
        or _ALGORITHM.fullmatch(value)
        or len(set(value)) <= 2
    ):
        return False
    if " " in value:  # It is either a passphrase or the label of a form's field.
        is_unlike_a_label = any(map(str.isdigit, value)) or _PASSPHRASE.fullmatch(value) is not None
        return literal and is_unlike_a_label and not _SECRET_NAME.search(value.lower())
    if _CODE_EXPRESSION.fullmatch(value):
        return _looks_random(value)
    if _JOINED_WORDS.fullmatch(value.strip("*_:?!")):
        return _looks_random(value) or (literal and not _is_generic_word(value))
    return any(map(str.isalpha, value)) or literal


def _is_login_password(value: str) -> bool:
    return not _PLACEHOLDER.search(value) and not _is_generic_word(value)


def _is_generic_word(value: str) -> bool:
    return value.lower() in ("pass", "password", "passwd", "pwd", "secret", "token", "string", "required")


def _looks_random(value: str) -> bool:
    """Tell random text from a name by how often it switches between capitals, small letters and digits.

    A name switches about once a word. Random text switches all the time.
    """
    classes = [(character.isupper(), character.isdigit()) for character in value if character.isalnum()]
    return len(classes) >= _SHORTEST_TOKEN and sum(a != b for a, b in pairwise(classes)) > 0.45 * len(classes)
