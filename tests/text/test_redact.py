import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.text.redact import redact, redact_ends
from tests.support import secrets

RANDOM = "q7Xk2Lm9Pz4Rt8Vb3Nc6Hd1Jf5Gs0Wy7Ae2Ui9O"
TOKENS = [
    "AKIA" + RANDOM[:16].upper(),
    "ghp_" + "a1" * 18,
    *(start + RANDOM for start in ("ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-api03-", "sk_live_")),
    *(start + RANDOM for start in ("xoxb-1234-", "AIza", "npm_", "hf_")),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
]


@pytest.mark.parametrize("token", TOKENS)
def test_known_tokens_go_wherever_they_stand(token):
    assert redact(f"Use `{token}`, then {token}.") == "Use `[REDACTED]`, then [REDACTED]."


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("postgres://app:{}@db.internal/shop", "hunter2"),
        ("redis://:{}@cache", "p@ss!w0rd"),
        ("Authorization: Bearer {}", RANDOM),
        ("DB_PASSWORD={}", "swordfish"),
        ("password: {}", "hunter2"),
        ("password = {}", "Tr0ub4dor&3"),
        ("password={}", "correct-horse-battery"),
        ('"password": "{}"', "swordfish"),
        ('password = "{}"', "correct horse 9 staple"),
        ("The password is {}.", "hunter2!x"),
        ("**Password:** `{}`", "S3cret!pw"),
        ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[20:]),
        ("apiKey: '{}'", "0123456789abcdef0123456789abcdef"),
        ("aws_secret_access_key = {}", RANDOM[:30] + "EXAMPLEKEY"),
        ("aws_secret_access_key = {}", "/" + RANDOM),
        ("The password is `{}`.", "swordfish"),
        ("My password for the staging box is {}", "Hunter22x"),
        ("Log in with password {} first", "hunter2"),
        ("Call it with token {} first", RANDOM),
        ('password = "{}"', "correct horse battery staple"),
        ("<password>{}</password>", "swordfish"),
        ("deploy --password {} now", "Hunter22"),
        ("curl -u admin:{} host", "swordfish"),
        ("mysql -uroot -p{} shop", "Hunter22"),
        ("API_KEY_PROD={}", "abc123def456"),
        ("OPENAI_KEY={}", "sk-abc123def456ghi789"),
        ("OPENAI_KEY={}", "abc123def456"),
        ('os.environ["API_KEY"] = "{}"', "prod-key-2024"),
        ('const apiKey: string = "{}";', RANDOM),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ("db:\n  password: {}\n  port: 5432", "swordfish"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("git clone https://{}@host/shop.git", RANDOM),
        ("https://{}:@host", RANDOM),
        ("postgres://app:{}@db/shop", "ab/cd+Ef9"),
        ("app:{}@tcp(db:3306)/shop", "hunter2"),
        ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
        ("sshpass -p {} ssh box", "swordfish"),
        ("docker login -u ci -p {} host", "swordfish"),
        ('password = "{}"', 'it\'s-a-\\"pass\\"1'),
        ("PASSWORD={}", "p@ss;w,o|rd(1!"),
        ("PASSWORD={}", "$ecr3t!x"),
        ("The password is {}", "Summer(2024)!"),
        ("PASSWORD=${{DB_PASSWORD:-{}}}", "hunter2"),
        ("keytool -storepass {} -list", "hunter2"),
        ("JWT_SECRET={}", "blue-horse-42"),
        ("https://app.example/api/run?code={}", RANDOM),
        ('variable "db_password" {{\n  type    = string\n  default = "{}"\n}}', "hunter2!"),
        ('gh secret set API_KEY --body "{}"', RANDOM),
        ('smtp.login("ci@example.com", "{}")', "swordfish"),
        ('new NetworkCredential("ci", "{}")', "swordfish"),
        ('ConvertTo-SecureString "{}" -AsPlainText', "swordfish"),
        ("ssh-keygen -t ed25519 -N '{}'", "swordfish"),
        ("smbclient -U ci%{} //host/share", "swordfish"),
        ('echo "ci:{}" | chpasswd', "swordfish"),
        ("docker exec app curl -u ci:{} host", "hunter2"),
        ("İ ?access_token={}", RANDOM),
    ],
)
def test_assigned_secrets_go_and_their_names_stay(form, secret):
    assert redact(form.format(secret)) == form.format("[REDACTED]")


@pytest.mark.parametrize("gap", ["\n", "\n    ", "\\n"])
def test_a_private_key_goes_and_lines_keep_their_numbers(gap):
    text = gap.join(["-----BEGIN RSA " + "PRIVATE KEY-----", RANDOM, RANDOM, "Zq9==", "-----END", "After."])
    result = redact(text)
    assert not any(part in result for part in (RANDOM, "Zq9"))
    assert (result.count("\n"), result.endswith("After.")) == (text.count("\n"), True)


@pytest.mark.parametrize(
    "text",
    [
        "password: ${DB_PASSWORD}",
        "API_KEY=<your-api-key>",
        'api_key = "your-api-key-goes-here"',
        "token: ghp_YourPersonalAccessTokenHere",
        "docker run -u 1000:100000 app",
        "mysql -u root -p shop_development",
        "The password is `bcrypt`-hashed.",
        "Store the password argon2id-hashed, and the token Base64UrlEncoded.",
        "<password>${env.DB_PASSWORD}</password>",
        'password: "Mot de passe"',
        "postgres://user:password@localhost/db",
        "http://localhost:8080/a@b",
        'password = os.environ["DB_PASSWORD"]',
        "def login(password: string): Promise<User>",
        "accessToken: auth.tokens!.accessToken,",
        "new_token = provider.refresh_token!(old)",
        "password = hashed_password",
        "The password is hashed with argon2id.",
        "Password: required",
        "secret: db-credentials",
        "max_token: 4096",
        "Design token: color-primary-500",
        "cache key: 0123456789abcdef0123456789abcdef",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "the task-scheduling-and-retry-policy-document",
        "Basic authentication-and-authorisation",
        "| `bot_token` | `server/models/slack_app2.py:30` |",
        "| password | varchar(255) |",
        "docker run --user www-data:www-data app",
        "docker exec -u node:staff -p 8080:80 app",
        "docker exec --user app1:app1 sh",
        "Run docker login first, then start it with -p 8080:80",
        "The password is 1Password-managed, the token is JWT-RS256, and the secret is BLAKE2b hashed.",
        'variable "password_length" {\n  default = "sixteen"\n}',
        "https://shop.example/checkout?code=summer-sale-for-returning-customers",
        "imagePullSecret: regcred-v2",
        "secretName: tls-cert-2024",
        "existingSecret: pg-auth-v2",
        "the secret is HMAC-SHA256 signed",
        "The password is 12-characters long at least.",
        "const STORAGE_KEY = 'settings-v2'",
        'secret = request.headers.get("x-webhook-secret")',
        "token = secrets.token_urlsafe(32)",
        "password = bcrypt.hashpw(plain, salt)",
        'fields = ["password", "username"]',
        "PASSWORD_MIN_LENGTH=12",
        "PASSWORD_FILE=/run/secrets/db2",
        'password_strategy: "rotate"',
        "password: ${{ secrets.DB_PASSWORD }}",
        "redis://default:$(REDIS_PASSWORD)@cache",
        "http://localhost:3000/users/@me",
        "ssh://git@host:2222/shop.git",
        "Idempotency-Key: 0b8e5c1e-7f3a-4d2b-9c61-5a2f8e4d7b90",
        "| login works | PASS | ISSUE-001 |",
        "The token is [short-lived](https://host/docs/12ab34cd56).",
        "proxy_pass $upstream$1$args;",
        "author: Jane2024",
        "redis://app:<password>@cache-1.internal:6379",
        "docker login -u ci --password-stdin host",
    ],
)
def test_placeholders_hashes_and_code_stay(text):
    assert redact(text) == text


PARTS = [
    *TOKENS[:3],
    RANDOM,
    "password",
    "api_key",
    "=",
    ": ",
    " ",
    "\n",
    '"',
    "://a:",
    "@h",
    "Bearer ",
    "x1",
    ".",
]


@given(st.lists(st.sampled_from(PARTS)).map("".join) | st.text())
def test_redacting_twice_changes_nothing_more_and_keeps_the_lines(text):
    once = redact(text)
    assert (redact(once), once.count("\n")) == (once, text.count("\n"))


@pytest.mark.parametrize("seed", range(4))
def test_no_generated_secret_is_kept(seed):
    chance = random.Random(seed)
    examples = [secrets.example(chance) for _ in range(1000)]
    assert [
        text for text, value in examples if secrets.is_kept(value, redact(f"Before.\n{text}\nAfter."))
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "fragment",
    [
        "key:",
        "password=",
        'token="',
        "://a:",
        "://a:b@",
        "curl -u a:",
        "echo a",
        "login ",
        "secret>",
        "eyJa.",
        "| Password | a |\n|-|-|\n",
        "|-",
    ],
)
def test_sixteen_times_the_text_costs_nothing_like_its_square(fragment):
    def cost(characters):
        start = time.thread_time()
        redact(fragment * (characters // len(fragment)))
        return time.thread_time() - start

    assert any(cost(32_000) < 64 * max(cost(2_000), 0.001) for _ in range(3))


@pytest.mark.parametrize("filler", [0, 10_000])
def test_cutting_a_text_leaves_no_part_of_a_credential(filler):
    text = f"API_KEY={RANDOM} {'and ' * filler}API_KEY={RANDOM}"
    assert not any(secrets.is_kept(RANDOM, redact_ends(text, size)) for size in range(1, 60))
    assert redact_ends(text, 7) == "API_KEY\nDACTED]"
