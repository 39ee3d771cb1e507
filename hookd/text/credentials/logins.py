"""Finds the credentials that a position gives away: in a URL, a command line, SQL or an HTTP header."""

import re
from collections.abc import Iterator

from hookd.text.credentials import Span
from hookd.text.credentials.assignments import value_at
from hookd.text.credentials.values import is_code, is_made_of_words, is_name, is_stand_in, looks_random

_SHORTEST_PASSWORD = 3
_SHORTEST_TOKEN = 12

# A password may hold "/" and "@", so it runs to the last "@" that a host follows.
_URL_PASSWORD = re.compile(r"://[^\s/:\[]{0,100}+:(?P<value>(?:(?!://)\S){3,})@(?=[\w\[$<{])")
_URL_USER = re.compile(r"(?<!ssh)://(?P<value>[\w.~%+=-]{12,}+)(?::[\w-]{0,20})?@")
_URL_CODE = re.compile(r"[?&](?:code|app_?id)=(?P<value>[\w%+/=.~-]{24,})")
_PORT_AND_PATH = re.compile(r"(?:\d{1,5}|\$?\{\w+\}|\$\w+|port|<port>)[/?#)\]](.*)", re.I)
_GO_DSN = re.compile(r"(?<![^\s\"'`=])\w{1,100}+:(?P<value>\S{3,200}?)@(?:tcp|unix)\(")
_SCHEME = re.compile(r"(?:Bearer|bearer|Basic) +(?P<value>[\w.~+/=-]{12,})")

_ARGUMENTS = r"(?:[^\n|;`]|(?<=\\)\n){0,200}?"  # A command goes on after a line that ends in a backslash.
_USER = r"""[ =]?(?P<quote>["']?)[\w.@\\-]{1,100}+:"""
_FIRST_ARGUMENT = r"""\(["'][^"'\n]{0,100}["'], ?(?=["'])"""
# Each of these ends where a password begins. The first item is a word that the pattern cannot match without.
_BEFORE_A_PASSWORD = tuple(
    (hint, re.compile(pattern))
    for hint, pattern in (
        ("sshpass", r"sshpass +-p *"),
        ("login", rf"login\b{_ARGUMENTS}(?<= )-p[ =]++(?!\d+:\d)"),
        ("mysql", rf"mysql\w{{0,6}} {_ARGUMENTS}(?<= )-p"),
        ("mariadb", rf"mariadb[\w-]{{0,6}} {_ARGUMENTS}(?<= )-p"),
        ("mongo", rf"mongo(?:sh|dump|restore|import|export)? {_ARGUMENTS}(?<= )-p +"),
        ("redis-cli", rf"redis-cli {_ARGUMENTS}(?<= )-a +"),
        ("sqlcmd", rf"sqlcmd {_ARGUMENTS}(?<= )-P *"),
        ("ldap", rf"ldap(?:search|add|modify) {_ARGUMENTS}(?<= )-w +"),
        ("zip", rf"zip {_ARGUMENTS}(?<= )-P +"),
        ("htpasswd", r"htpasswd +-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} +(?:\S{0,100}[./]\S{1,100} +)?\w{1,60} +"),
        ("pass:", r"-pass(?:in|out)? +pass:"),
        ("machine ", r"machine +\S{1,100}\s{1,9}login +\S{1,100}\s{1,9}password +"),
        ("curl", rf"curl {_ARGUMENTS}(?<= )(?:-[a-zA-Z]{{0,4}}u|--(?:proxy-)?user){_USER}"),
        ("identified", r"""(?i)identified (?:with \w{1,40} )?by (?:password )?(?=["'])"""),
        ("identified", r"IDENTIFIED BY (?![A-Z]+\b)"),
        ("auth", rf"(?i)(?:basic_?auth|auth ?= ?){_FIRST_ARGUMENT}"),
        (".login(", rf"\.login{_FIRST_ARGUMENT}"),
        ("credential", rf"Credentials?{_FIRST_ARGUMENT}"),
        ("securestring", r"""ConvertTo-SecureString +(?:-String +)?(?=["'])"""),
        ("ssh-keygen", rf"ssh-keygen {_ARGUMENTS}(?<= )-N +"),
        ("smbclient", rf"smbclient {_ARGUMENTS}(?<= )-U *[\w.\\-]{{1,100}}+%"),
        ("chpasswd", rf"echo{_USER}(?=[^\n]{{0,200}}chpasswd)"),
        ("-stdin", r"""echo +(?:-n +)?(?=\S++[^\n]{0,200}--password-stdin)"""),
    )
)
# Outside curl, `--user a:b` is usually a user and a group. For a container it always is.
_CONTAINER_COMMAND = re.compile(r"(?:docker|podman|nerdctl)(?:(?!curl)[^\n|;])*\Z")
_USER_OPTION = re.compile(rf" (?:-u|--user|--auth){_USER}")


def find(text: str) -> Iterator[Span]:
    if "@tcp(" in text or "@unix(" in text:
        yield from (
            match.span("value") for match in _GO_DSN.finditer(text) if not is_stand_in(match["value"])
        )
    if "://" in text:
        yield from _in_urls(text)
    yield from _random_values(_SCHEME, text)
    lowered = text.lower()
    for hint, pattern in _BEFORE_A_PASSWORD:
        if hint in lowered:
            yield from _passwords_after(pattern, text)
    for start, end in _passwords_after(_USER_OPTION, text):
        is_group = re.fullmatch(r"[a-z_-]+|\d+|\$.*|/.*", text[start:end])
        if not is_group and not _CONTAINER_COMMAND.search(text, max(0, start - 200), start):
            yield start, end


def _in_urls(text: str) -> Iterator[Span]:
    for match in _URL_PASSWORD.finditer(text):
        value = match["value"]
        path = _PORT_AND_PATH.fullmatch(value)  # As in http://localhost:8080/users/@me.
        is_path = path and (len(path[1]) < _SHORTEST_PASSWORD or is_made_of_words(path[1]))
        if not is_path and not is_stand_in(value):
            yield match.span("value")
    yield from _random_values(_URL_USER, text)
    yield from _random_values(_URL_CODE, text)


def _random_values(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    return (m.span("value") for m in pattern.finditer(text) if looks_random(m["value"], _SHORTEST_TOKEN))


def _passwords_after(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    position = 0
    while match := pattern.search(text, position):
        (start, end), quote = value_at(text, match.end(), None, match.groupdict().get("quote", ""))
        value = text[start:end]
        is_other = not quote and (is_code(value) or (value.startswith("-") and is_name(value)))
        if len(value) >= _SHORTEST_PASSWORD and not is_other and not is_stand_in(value[:200]):
            yield start, end
        position = max(end, match.end())
