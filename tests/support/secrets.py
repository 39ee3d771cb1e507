"""Makes up credentials, and writes them in the ways that people do."""

import base64
import string
import uuid

PUNCTUATION = "!#$%&()*+,-./:;<=>?@[]^_{|}~"
OWNERS = ["", "db", "openai", "stripe", "my app", "smtp", "acme corp", "redis", "x"]
WHICH = ["", "", "", "prod", "staging", "2", "eu west", "for ci"]
PASSWORD_WORDS = ["password", "passwd", "pwd", "pass", "passphrase", "secret", "client secret"]
TOKEN_WORDS = [
    "api key",
    "apikey",
    "key",
    "token",
    "access token",
    "secret key",
    "private key",
    "credentials",
]

# Any name can be given any value in these.
ASSIGNMENTS = [
    "{name}={value}",
    "export {name}='{value}'",
    '{name} = "{value}"',
    "{name}: {value}",
    "  - {name}={value}\n  - DEBUG=1",
    '{{"{name}": "{value}", "port": 5432}}',
    '"{{\\"{name}\\": \\"{value}\\"}}"',
    'os.environ["{name}"] = "{value}"',
    'os.getenv("{name}", "{value}")',
    "define('{name}', '{value}');",
    "const {name}: string = '{value}';",
    'const {name} =\n  "{value}";',
    'const {name} = process.env.SETTING || "{value}";',
    '{name}: Optional[str] = "{value}"',
    '{name} = SecretStr("{value}")',
    'let {name}: &str = "{value}";',
    'var {name} string = "{value}"',
    '{name} := "{value}"',
    "'{name}' => '{value}',",
    "{name} ?= {value}",
    '$env:{name} = "{value}"',
    "- name: {name}\n  value: {value}",
    '{{"name": "{name}", "value": "{value}"}}',
    '<add key="{name}" value="{value}" />',
    "<{name}>{value}</{name}>",
    "{name}: >-\n  {value}",
    "Server=db;{name}={value};Timeout=30",
    "docker run -e {name}={value} shop",
    "deploy --{name} '{value}' --force",
    "Set `{name}={value}` first.",
    "**{name}**: `{value}`",
    "| {name} | `{value}` |",
    "The {name} is {value}",
]
PASSWORD_PLACES = [
    "postgres://app:{value}@db.internal:5432/shop",
    "sshpass -p '{value}' ssh box",
    "sshpass -p {value} ssh box",
    "docker login -u ci -p {value} registry.internal",
    "mysql -h db -uroot -p'{value}' shop",
    "redis-cli -h cache -a {value} ping",
    "curl -s \\\n  -u 'admin:{value}' host",
    "CREATE USER app IDENTIFIED BY '{value}';",
    "alter user app identified with mysql_native_password by '{value}';",
    "CREATE ROLE app WITH LOGIN PASSWORD '{value}';",
    "echo '{value}' | docker login -u ci --password-stdin",
    'get(url, auth=("app", "{value}"))',
    "machine host login app password {value}",
]
TOKEN_PLACES = [
    "Authorization: {value}",
    "Authorization: Bearer {value}",
    "curl -H 'Authorization: token {value}' host",
    '{{"Authorization": "Basic {value}"}}',
    'curl -H "X-Api-Key: {value}" host',
    "Cookie: sessionid={value}; theme=dark",
    "https://host/maps?key={value}&zoom=3",
    "https://host/blob?sv=2024&sig={value}",
    "ENV SERVICE_TOKEN {value}",
]


def name(chance, words):
    parts = f"{chance.choice(OWNERS)} {chance.choice(words)} {chance.choice(WHICH)}".split()
    camel = parts[0] + "".join(map(str.title, parts[1:]))
    return chance.choice(["_".join(parts).upper(), "_".join(parts), "-".join(parts), camel, ".".join(parts)])


def token(chance):
    size = chance.randint(24, 64)
    return chance.choice(
        [
            chance.randbytes(size // 2).hex(),
            chance.randbytes(size // 2).hex().upper(),
            base64.b64encode(chance.randbytes(size)).decode(),
            base64.urlsafe_b64encode(chance.randbytes(size * chance.choice([1, 30]))).decode(),
            "".join(chance.choices(string.ascii_letters + string.digits, k=size)),
            "".join(chance.choices(string.ascii_lowercase + string.digits, k=size)),
            str(uuid.UUID(bytes=chance.randbytes(16))),
        ]
    )


def password(chance):
    """One from a password manager, or one that a person thought of. Either has a digit."""
    word = chance.choice(["Summer", "hunter", "Tr0ub4dor", "P@ssw0rd", "blueHorse", "Größe"])
    chosen = (
        f"{word}{chance.choice(['', *'!@#$%&*+'])}{chance.randint(10, 2030)}{chance.choice(['', *'!#$?'])}"
    )
    letters = chance.choices(string.ascii_letters + string.digits + PUNCTUATION, k=chance.randint(10, 30))
    letters.insert(chance.randrange(len(letters)), chance.choice(string.digits))
    return chance.choice([chosen, "".join(letters)])


def example(chance):
    """Return a text, and the credential in it."""
    form, words, make = chance.choice(
        [
            *[(chance.choice(ASSIGNMENTS), PASSWORD_WORDS, password)] * 3,
            *[(chance.choice(ASSIGNMENTS), PASSWORD_WORDS + TOKEN_WORDS, token)] * 3,
            (chance.choice(PASSWORD_PLACES), PASSWORD_WORDS, chance.choice([password, token])),
            (chance.choice(TOKEN_PLACES), TOKEN_WORDS, token),
        ]
    )
    value = make(chance)
    return form.format(name=name(chance, words), value=value), value


def is_kept(value, text):
    """Tell whether any six characters in a row of a credential are left in a text."""
    return any(value[start : start + 6] in text for start in range(len(value) - 5))
