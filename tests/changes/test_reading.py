"""What is read from a plan and a decision."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.checks.guesses.additions import additions_of
from hookd.checks.guesses.options import options_of
from hookd.checks.guesses.plans import steps_of
from hookd.checks.guesses.scan import NameCounts
from hookd.checks.packages.commands import installed_by
from hookd.events import Change
from hookd.sources.reader import read_document
from tests.support.documents import adr


def options(decision, title="A choice", status="Accepted"):
    found = options_of(read_document("docs/adr/0001-a.md", adr(title, decision, status).encode()).records[0])
    return [each.name for each in found.chosen], [each.name for each in found.rejected]


@pytest.mark.parametrize(
    ("decision", "chosen", "rejected"),
    [
        ("We will use Luxon instead of Moment.", ["Luxon"], ["Moment"]),
        ("The project will use Jest. We will not use Mocha or Karma.", ["Jest"], ["Mocha or Karma"]),
        ("Migrate from Enzyme to Testing Library.", ["Testing Library"], ["Enzyme"]),
        ("We do not recommend switching from Jest to Vitest.", [], []),
        ("Use RQ.\n\n## Context\n\nWe do not use RQ. Huey was considered but rejected.", ["RQ"], ["Huey"]),
        (
            "We will use KCL.\n\n## Options\n\n- KCL (Kubernetes Configuration Language)\n- Pkl",
            ["KCL"],
            ["Pkl"],
        ),
        ("If we do not use Redis, sessions are lost.", [], []),
        ("We will use RQ.\n\n## Non-goals\n\n- Kafka", ["RQ"], []),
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
