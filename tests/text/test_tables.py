"""Credentials that only a table's heading gives away."""

import pytest

from hookd.text.redact import redact
from tests.sources.reading import record, text_of

RANDOM = "q7Xk2Lm9Pz4Rt8Vb3Nc6Hd1Jf5Gs0Wy7Ae2Ui9O"


def table(heading, cell):
    return (
        f"| Site | {heading} | Notes |\n| --- | :-: | --- |\n| a | | build42x |\n| staging | {cell} | b |\n"
    )


@pytest.mark.parametrize(
    ("heading", "cell", "secret"),
    [
        *(
            ("Password", "{}", each)
            for each in ("swordfish", "Hunter22", "p@ss\\|w0rd", "1234", "Tr0ub4dor&3")
        ),
        ("Password", "{}", "correct-horse-battery"),
        ("Password", "`{}`", "correct horse battery staple"),
        ("Password", "**{}**", "hunter2"),
        ("Password", "{} (rotated monthly)", "hunter2"),
        ("Password", "It is `{}` for now", "swordfish"),
        ("**Default password**", "{}", "admin"),
        ("DB_PASSWORD (prod)", "{}", "swordfish"),
        ("Passphrase", '"{}"', "swordfish"),
        ("Username / Password", "bob / {}", "Zq8xv1Lm2ZEBRA8"),
        ("User / Password", "`{}` (see https://x.example/a)", "Xk3v9Tq/fQz81Lm"),
        ("Pwd", "{}", "Hunter22"),
        ("Client secret", "{}", "s3cr3tvalue9"),
        ("API key", "`{}`", "abc123def456"),
        ("Token", "{}", RANDOM),
        ("Token", "{}", RANDOM * 20),
        ("Token", "{}", "0b8e5c1e-7f3a-4d2b-9c61-5a2f8e4d7b90"),
    ],
)
def test_a_secret_under_its_heading_goes_and_the_rest_stays(heading, cell, secret):
    redacted = table(heading, cell.format("[REDACTED]"))
    assert redact(table(heading, cell.format(secret))) == redacted == redact(redacted)


def test_a_table_in_html_is_read_too():
    row = "<tr><td>build42x</td>\n<td><code>{}</code></td></tr>"
    text = f"<table><tr><th>Site</th><th>Password</th></tr>{row}</table><table>{row * 2}</table>"
    assert redact(text.format(*["Hunter22"] * 3)) == text.format("[REDACTED]", "Hunter22", "Hunter22")


HARMLESS = {
    "Password": (
        *("required", "yes", "No", "n/a", "N/A", "none", "-", "✅", "TBD", "Supported", "rotated", "8-64"),
        *("see the vault", "min 8 characters", "auto-generated", "same-as-above", "argon2id", "Vault"),
        *("`$DB_PASSWORD`", "`DB_PASSWORD`", "<your password>", "********", "[in the vault](https://a/b1)"),
    ),
    "Token": (
        "`--color-primary-500`",
        "--md-sys-2xl-bg-1",
        "primary500",
        "INT64_LIT",
        "`[a-zA-Z_][a-zA-Z0-9_]*`",
    ),
    "Spacing token": ("space100", "spacing-200"),
    "API key": ("`S3_API_KEY`", "optional", "Needed"),
    "Secret": ("db-credentials", "`tls-cert-2024`", "`NPM_TOKEN`"),
    "Password policy": ("strict",),
    "Pass": ("123456", "12/12"),
    "Cache key": (RANDOM,),
}


@pytest.mark.parametrize(("heading", "cell"), [(h, cell) for h, cells in HARMLESS.items() for cell in cells])
def test_a_harmless_table_stays(heading, cell):
    assert redact(table(heading, cell)) == table(heading, cell)


@pytest.mark.parametrize(
    "form",
    [
        "User | Password\n--- | ---\nalice | {}",
        "> | Password | User |\n> |-|-|\n> | {} | alice |",
        "| User | Password |\r\n|---|---|\r\n| alice | {} |\r\n",
        "+---+---+\n| User | Password |\n+===+===+\n| bob | none |\n+---+---+\n| alice | {} |\n+---+---+",
        "| Setting | Value |\n|-|-|\n| User | alice |\n| Password | {} |",
        "| Variable | Meaning | Default |\n|-|-|-|\n| `DB_PASSWORD` | Its login | `{}` |",
        "| User | Password |\n|-|-|\n| alice | {} |\n\n| User | Role |\n|-|-|\n| alice | admin |",
    ],
)
def test_each_way_to_draw_a_table(form):
    assert redact(form.format("swordfish")) == form.format("[REDACTED]")


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("md", "| User | Password |\n|-|-|\n| alice | swordfish |"),
        ("rst", "===== =========\nUser  Password\n===== =========\nalice swordfish\n===== ========="),
        ("rst", ".. csv-table::\n   :header: User, Password\n\n   alice, swordfish"),
        ("rst", ".. list-table::\n\n   * - User\n     - Password\n   * - alice\n     - ``swordfish``"),
        (
            "rst",
            "+-------+-----------+\n| User  | Password  |\n+=======+===========+\n| alice | none      |\n"
            "|       +-----------+\n|       | swordfish |\n+-------+-----------+",
        ),
        ("adoc", "|===\n|User |Password\n|alice |swordfish\n|==="),
        ("adoc", f"|===\n|User |Password |Notes\n\n|alice\n|swordfish\n|{'A long note. ' * 40}\n|==="),
        ("adoc", ",===\nUser,Password\nalice,swordfish\n,==="),
    ],
)
def test_no_format_s_table_brings_a_password_into_a_record(suffix, source):
    text = text_of(record(f"These are the accounts.\n\n{source}\n", f"docs/accounts.{suffix}"))
    assert "alice" in text and "[REDACTED]" in text and "swordfish" not in text
