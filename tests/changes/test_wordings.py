"""The many ways in which a decision turns a tool down, and the sentences that only seem to."""

import pytest

from hookd.checks.guesses.additions import additions_of, additions_of_command
from hookd.checks.guesses.evidence import conflicts, new_packages, rivals
from hookd.checks.guesses.scan import NameCounts
from hookd.events import Change
from hookd.sources.reader import read_document
from tests.support.documents import adr

COUNTS = NameCounts.of([("shop/cart.py", b"def total(lines):\n    return sum(lines)\n")])
OPTIONS = "\n\n## Options\n\n- Option A: Celery\n- Option B: RQ"


def record_of(title, decision):
    return read_document("docs/adr/0001-a.md", adr(title, decision).encode()).records[0]


def in_conflict(title, decision, additions):
    record = record_of(title, decision)
    return {
        each.name
        for each in conflicts(record, record.status, additions, new_packages(additions, COUNTS), COUNTS)
    }


def installs_in_conflict(decision, packages, title="A choice"):
    (additions,) = additions_of_command(f"pip install {packages}")
    return in_conflict(title, decision, additions)


@pytest.mark.parametrize(
    "decision",
    [
        "We are not going to use Celery.",
        "Use RQ, and don't bring in Celery.",
        "We deliberately do not use Celery.",
        "No service may depend on Celery.",
        "We will use neither Celery nor Huey.",
        "Use RQ, not Celery.",
        "RQ replaces Celery.",
        "We went with RQ over Celery.",
        "We are dropping Celery.",
        "We decided for RQ and against Celery.",
        "Use RQ. No Celery.",
        "We evaluated Celery but it needs a broker.",
        "Use RQ.\n\nRejected: Huey, Celery",
        "Use RQ.\n\nAlternatives considered: Celery",
        "Huey, Dramatiq and Celery were turned down.",
        "Celery is not to be used.",
        "Celery must be avoided.",
        "Celery will be phased out.",
        "Using Celery is forbidden.",
        "Do not add a task queue such as Celery.",
        "Even if it is popular, we will not use Celery.",
        "Use RQ.\n\nWe will not use the following:\n\n- Huey\n- Celery",
        "Use RQ.\n\n## Options not taken\n\n- Celery",
        "Use RQ.\n\n## Alternatives\n\nCelery needs a broker, which nobody here can run.",
        "We will use RQ, which is simpler than Celery." + OPTIONS,
        "Celery is too heavy. We will use RQ." + OPTIONS,
        "We take option B." + OPTIONS,
        "We take the second option.\n\n## Options\n\n- Celery\n- RQ",
    ],
)
def test_a_decision_turns_celery_down(decision):
    assert installs_in_conflict(decision, "celery rq") == {"celery"}


@pytest.mark.parametrize(
    "decision",
    [
        "Celery was not rejected.",
        "As we are currently using cron rather than Celery, both can run for a while.",
        "Jobs get retries.\n\n## Alternatives\n\nCelery offers a retry setting of its own.",
        "Do not use any queue other than Celery.",
        "Never use Celery without a time limit.",
        "Do not use Celery's pickle serializer.",
        "If we are not going to use Celery, jobs wait.",
        "Jobs get retries.\n\n## Non-goals\n\n- Upgrading Celery",
        "We take option A." + OPTIONS,
        "We met twice. Costs were close. In the end Celery won." + OPTIONS,
    ],
)
def test_a_decision_leaves_celery_alone(decision):
    assert installs_in_conflict(decision, "celery") == set()


def test_a_title_that_names_both_does_not_endorse_the_loser():
    assert installs_in_conflict("We rejected Celery.", "celery rq", "RQ or Celery") == {"celery"}


def test_an_everyday_word_in_a_title_does_not_endorse_the_library_of_that_name():
    decision = "We will use httpx.\n\n## Alternatives\n\n- requests"
    assert installs_in_conflict(decision, "httpx requests", "HTTP requests use httpx") == {"requests"}


def test_a_client_of_a_rejected_product_is_a_conflict():
    assert installs_in_conflict("Use PostgreSQL. We rejected MongoDB.", "pymongo psycopg") == {"pymongo"}


def test_what_only_accompanies_a_rejected_tool_is_no_conflict():
    assert installs_in_conflict("Use RQ.\n\n## Options\n\n- Celery with Redis", "celery redis") == {"celery"}
    assert installs_in_conflict("Use SWR. We rejected React Query.", "react") == set()


def test_a_long_phrase_is_known_by_its_last_words():
    change = Change.between("ci.tf", None, 'resource "aws_iam_access_key" "ci" {}\n')
    decision = "We will not use long-lived IAM access keys."
    assert in_conflict("Roles", decision, additions_of(change, COUNTS)) == {"aws_iam_access_key"}


def test_the_chosen_package_is_no_rival_of_another_that_is_named_beside_it():
    record = record_of("Tests", "We will use spec for tests and gomega for matching.")
    (additions,) = additions_of_command("go get github.com/sclevine/spec github.com/stretchr/testify")
    found = rivals(record, additions, new_packages(additions, COUNTS), COUNTS)
    assert [each.name for _, each in found] == ["github.com/stretchr/testify"]
