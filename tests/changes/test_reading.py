"""What is read from a command, an edit, a plan and a decision."""

import pytest
from hookd.checks.dependencies import added_by, installed_by
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.checks.change import added_lines, removed_lines
from hookd.checks.diff import parse_diff
from hookd.checks.guesses.additions import additions_of
from hookd.checks.guesses.options import options_of
from hookd.checks.guesses.plans import steps_of
from hookd.checks.guesses.scan import NameCounts
from hookd.events import Change
from hookd.sources.reader import read_document
from tests.support.documents import adr


@pytest.mark.parametrize(
    ("command", "packages"),
    [
        ("npm i -D jest@29 @types/jest", ["jest", "@types/jest"]),
        ("cd web && pnpm --filter shop add zod 2>&1 | tail -3", ["zod"]),
        ("docker compose exec -T app python3 -m pip install 'celery[redis]>=5'", ["celery"]),
        ('docker compose run --rm web sh -c "bundle add devise"', ["devise"]),
        ("CI=1 uv add --group dev ruff; go get github.com/a/b@v1", ["ruff", "github.com/a/b"]),
        ("cargo add serde --features derive\ndotnet add Shop.csproj package Dapper", ["serde", "Dapper"]),
        ("npx prisma init", ["prisma"]),
        ("pip install -r requirements.txt -e .", []),
        ("npm install && npm run add", []),
        ("pip uninstall celery; npm view jest", []),
        ("echo pip install celery", []),
        ("git commit -m 'npm install jest'", []),
        ("cat <<EOF > notes\nnpm install jest\nEOF", []),
        ("ls # pip install celery", []),
        ("pip install 'celery", []),
    ],
)
def test_installs(command, packages):
    assert [each.name for each in installed_by(command)] == packages


@pytest.mark.parametrize(
    ("path", "old", "new", "packages"),
    [
        ("package.json", "", '"zod": "^3.0.0",\n"version": "1.0.0"', ["zod"]),
        ("package.json", '"zod": "^3.0.0"', '"zod": "^4.0.0"', []),
        ("requirements/dev.txt", "", "celery==5.3\n# rq", ["celery"]),
        ("pyproject.toml", "", 'dependencies = ["httpx>=0.27", "rq"]', ["httpx", "rq"]),
        ("go.mod", "", "\tgorm.io/gorm v1.2.0\n\tgolang.org/x/sys v0.1.0 // indirect", ["gorm.io/gorm"]),
        ("Gemfile", "", 'gem "resque"', ["resque"]),
        ("build.gradle", "", "implementation 'org.jooq:jooq:3.19'", ["org.jooq:jooq"]),
        ("Dockerfile", "", "FROM mongo:7\nRUN pip install celery", ["mongo", "celery"]),
        ("a.ts", "", "import axios from 'axios';\nimport b from './b';\n// import c from 'c';", ["axios"]),
    ],
)
def test_manifests_and_imports(path, old, new, packages):
    change = Change.between(path, old, new)
    assert [each.name for each in added_by(path, added_lines(change), removed_lines(change))] == packages


def options(decision, title="A choice", status="Accepted"):
    found = options_of(read_document("docs/adr/0001-a.md", adr(title, decision, status).encode()).records[0])
    return [each.name for each in found.chosen], [each.name for each in found.rejected]


@pytest.mark.parametrize(
    ("decision", "chosen", "rejected"),
    [
        ("We will use Luxon instead of Moment.", ["Luxon"], ["Moment"]),
        ("The project will use Jest. We will not use Mocha or Karma.", ["Jest"], ["Mocha or Karma"]),
        ("Migrate from Enzyme to Testing Library.", ["Testing Library"], ["Enzyme"]),
        ("We do not recommend switching from Jest to Vitest.", [], ["Vitest"]),
        ("Use RQ.\n\n## Alternatives\n\nWe also considered Huey, but it is slow.", ["RQ"], ["Huey"]),
        ("Use RQ.\n\n## Context\n\nWe do not use RQ. Huey was considered but rejected.", ["RQ"], ["Huey"]),
        (
            "We will use KCL.\n\n## Options\n\n- KCL (Kubernetes Configuration Language)\n- Pkl",
            ["KCL"],
            ["Pkl"],
        ),
        ("If we do not use Redis, sessions are lost.", [], []),
        ("We will use RQ.\n\n## Non-goals\n\n- Kafka", ["RQ"], ["Kafka"]),
        (
            "We will use RQ.\n\n## Options\n\n| Option | Why |\n| - | - |\n| RQ | a |\n| Huey | b |",
            ["RQ"],
            ["Huey"],
        ),
        (
            "We will use RQ.\n\n## Alternatives\n\n### Option 2: Huey\n\n- Good, because small",
            ["RQ"],
            ["Huey"],
        ),
    ],
)
def test_what_a_decision_chose_and_rejected(decision, chosen, rejected):
    assert options(decision) == (chosen, rejected)


def test_a_rejected_record_turns_down_what_it_proposed():
    assert options("It costs too much.", "Use Datadog", "Rejected") == ([], ["Datadog"])


def test_the_steps_of_a_plan():
    plan = (
        "# Plan\n\nAn opening\nparagraph.\n\n## Step 1: Models\n\n- a\n\n### Detail\n\nb\n\n## Other\n\n"
        "1. First\n   - inner\n```\n# code\n2. code\n```\n2. Second\n\n## Out of scope\n\n- Never\n"
    )
    assert [(step.name, len(step.lines)) for step in steps_of(plan)] == [
        ('The step "An opening"', 2),
        ('Step 1 ("Models")', 4),
        ('Step 1 ("First")', 6),
        ('Step 2 ("Second")', 1),
    ]


def test_a_diff_gives_added_lines_with_their_numbers():
    diff = b'diff --git x\n--- a/x\n+++ "b/caf\\303\\251.py"\n@@ -1 +7,2 @@\n-  moved\n+moved\n+++new\r\n'
    (change,) = parse_diff(diff)
    assert (change.path, added_lines(change)) == ("café.py", [(8, "++new")])


PIECES = [
    "npm install ",
    "sh -c ",
    "'",
    '"',
    "\n",
    "&&",
    "<<E\n",
    "# ",
    "1. ",
    "```",
    "import ",
    "a",
    "é",
    "\0",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_can_be_read_and_only_its_own_words_come_out(noise):
    text = f"pip install celery\n{noise}"
    packages = [package.name for package in installed_by(text)]
    lines = [line for step in steps_of(text) for line in step.lines]
    names = additions_of(Change.between("a.py", None, text), NameCounts()).names
    assert (packages[0], lines[0]) == ("celery", "pip install celery")
    assert "celery" in names
    assert all(package in text.replace("'", "").replace('"', "") for package in packages)
    assert all(word in text for word in (*lines, *names))
