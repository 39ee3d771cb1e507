"""Takes credentials out of text, and leaves placeholders, hashes and ordinary code alone."""

import re
from itertools import pairwise

REDACTED = "[REDACTED]"

# Each token is known by how it starts; looking for that first keeps clean text cheap.
_TOKENS = tuple(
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
_GAP = r"(?:[\s>\"',]|\\[nr]){0,40}+"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,80}"
_KEY_MATERIAL = re.compile(
    rf"(?:{_GAP}(?:{_KEY_LINE}))++(?:{_GAP}[A-Za-z0-9+/=]{{1,15}}+(?={_GAP}(?:-----END|=)))*+"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}+:(?P<value>[^\s/]{3,200})@(?=[\w\[])")
_COMMAND_PASSWORD = re.compile(
    r"""(?: (?:-u|--user)[ =]["']?[\w.@-]{1,100}+:(?![\d/])|mysql\w{0,5} [^\n]{0,100}?(?<= )-p["']?)"""
    r"""(?P<value>[^\s"'`]{6,200}+)"""
)
_AUTHORIZATION = re.compile(r"(?:Bearer|bearer|Basic|[Aa]uthorization: [Tt]oken) +(?P<value>[\w.~+/=-]{16,})")
_SECRET_NAME = re.compile(r"pass(?:word|wd|phrase)|pwd|secret|token|credential|key|_pass\b")
_TOKEN_NAMES = ("key", "token", "credential")
# What follows such a name: an operator or "is", the end of a tag, or just a space; then the value.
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
_CODE = re.compile(
    r"[A-Za-z_@]\w*(?:(?:[!?]?\.|::?|->)[A-Za-z_]\w*)+!?|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # names
    r"|[A-Za-z_][\w.:]*[!?]?[(\[<].*|[A-Za-z]+[)\]>]\W*"  # calls and types
    r"|(?:[\w.-]++/)++[\w-]++\.[a-z]{1,4}(?::\d+)?"  # files
)
_BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{32,}=*")
_WORD_WITH_DIGITS = re.compile(r"[A-Za-z][A-Za-z!@#$%^&*]*\d[A-Za-z\d!@#$%^&*]*")
_DESIGN_TOKEN = re.compile(r"(?:--)?(?:[a-z]++[.-]){2,}\d{1,3}")  # color-primary-500
_PASSPHRASE = re.compile(r"[a-z]+(?: [a-z]+){3,}")
_WORDS = re.compile(r"[A-Za-z]+(?:[_/-][A-Za-z]+)*")
_ALGORITHM = re.compile(
    r"(?i)(?:argon2|[bs]crypt|pbkdf2|sha-?\d|aes-?\d|base\d\d|utf-?\d|[rhe]s\d{3}|oauth2|ed25519)[\w-]{0,12}"
)
_SHORTEST_TOKEN = 16
_ENOUGH_TO_JUDGE = 64
_LOWER_CASE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def redact(text: str) -> str:
    """The text with each credential replaced. It keeps its number of lines."""
    text = _redact_private_keys(text)
    for hints, pattern in _TOKENS:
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
    """The values in `password = ...`, `"api_key": "..."` and the like."""
    lowered = text.lower()
    if len(lowered) != len(text):  # a few letters grow when lowered, which would shift every position
        lowered = text.translate(_LOWER_CASE)
    spans = []
    for name in _SECRET_NAME.finditer(lowered):
        if name[0] == "key" and not _KEY_PREFIX.search(lowered[max(0, name.start() - 12) : name.start()]):
            continue
        if assignment := _ASSIGNMENT.match(lowered, name.end()):
            start, end = assignment.span("quoted" if assignment["quote"] else "bare")
            value = text[start:end] if assignment["quote"] else text[start:end].rstrip(".)")
            if _is_secret(text[name.start() : name.end()], assignment, value[:_ENOUGH_TO_JUDGE]):
                spans.append((start, start + len(value)))
    return spans


def _is_secret(name: str, assignment: re.Match[str], value: str) -> bool:
    """The less plainly a value is given to the name, the more it must look like a secret."""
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
    is_spelled_out = is_password and assignment["quote"] == "`" and " is " in assignment[0]
    is_literal = is_setting or is_spelled_out or assignment["quote"] in ("'", '"') or bool(assignment["tag"])
    return _is_password(value, is_literal)


def _is_token(value: str) -> bool:
    if len(value) < _SHORTEST_TOKEN or " " in value or _PLACEHOLDER.search(value):
        return False
    if len(set(value[-12:])) <= 2:  # a filler, such as 0000
        return False
    if _CODE.fullmatch(value) or _WORDS.fullmatch(value):
        return _looks_random(value)
    return value.isascii() and any(map(str.isalpha, value))


def _is_password(value: str, literal: bool) -> bool:
    """`literal` is a quoted string or an environment setting, where even a plain word is a value."""
    if (
        not value.isascii()
        or _PLACEHOLDER.search(value)
        or _ALGORITHM.fullmatch(value)
        or len(set(value)) <= 2
    ):
        return False
    if " " in value:  # a passphrase, or the label of a form's field
        is_odd = any(map(str.isdigit, value)) or _PASSPHRASE.fullmatch(value) is not None
        return literal and is_odd and not _SECRET_NAME.search(value.lower())
    if _CODE.fullmatch(value):
        return _looks_random(value)
    if _WORDS.fullmatch(value.strip("*_:?!")):
        return _looks_random(value) or (literal and not _names_itself(value))
    return any(map(str.isalpha, value)) or literal


def _is_login_password(value: str) -> bool:
    return not _PLACEHOLDER.search(value) and not _names_itself(value)


def _names_itself(value: str) -> bool:
    return value.lower() in ("pass", "password", "passwd", "pwd", "secret", "token", "string", "required")


def _looks_random(value: str) -> bool:
    """Names change between capitals, small letters and digits once a word; random text does all the time."""
    classes = [(character.isupper(), character.isdigit()) for character in value if character.isalnum()]
    return len(classes) >= _SHORTEST_TOKEN and sum(a != b for a, b in pairwise(classes)) > 0.45 * len(classes)
