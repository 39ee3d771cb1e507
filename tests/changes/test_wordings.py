"""The wordings in which a decision turns a tool down, and the many that only seem to."""

import pytest

from hookd.checks.guesses.additions import additions_of, additions_of_command
from hookd.checks.guesses.evidence import new_packages, rejections, rivals
from hookd.checks.guesses.options import options_of
from hookd.checks.guesses.scan import NameCounts
from hookd.events import Change
from hookd.sources.reader import read_document
from tests.support.documents import adr

COUNTS = NameCounts.of([("shop/cart.py", b"def total(lines):\n    return sum(lines)\n")])
OPTIONS = "\n\n## Options\n\n- Option A: Celery\n- Option B: RQ"
ALTERNATIVES = "\n\n## Alternatives considered\n\n"


def record_of(decision, title="A choice", status="Accepted"):
    return read_document("docs/adr/0001-a.md", adr(title, decision, status).encode()).records[0]


def found_in(record, additions):
    return list(rejections(record, additions, new_packages(additions, COUNTS), COUNTS))


def ruled_out(decision, packages, title="A choice", status="Accepted"):
    (additions,) = additions_of_command(f"pip install {packages}")
    return {each.name for each in found_in(record_of(decision, title, status), additions)}


@pytest.mark.parametrize(
    "decision",
    [
        "We are not going to use Celery.",
        "Use RQ, and don't add Celery.",
        "We deliberately do not use Celery.",
        "Avoid Celery.",
        "Use RQ, not Celery.",
        "We went with RQ over Celery.",
        "We will use RQ rather than Celery, because it is small.",
        "Replace Celery with RQ.",
        "We rejected Celery because it fails when the broker is down.",
        "Use RQ.\n\nRejected: Huey, Celery",
        "Huey, Dramatiq and Celery were turned down.",
        "Using Celery is forbidden.",
        "Even if it is popular, we will not use Celery.",
        "Jobs run on RQ.\n\n## Options not taken\n\n- Celery",
        "Use RQ.\n\n**Alternatives considered:**\n\n- **Celery**: it needs a broker.",
        "Use RQ." + ALTERNATIVES + "### Celery\n\n- ✅ Mature\n- ❌ It needs a broker",
        "We will use RQ, which is simpler than Celery." + OPTIONS,
        "Jobs are queued.\n\n## Options\n\n| Option | |\n| - | - |\n| RQ | Chosen |\n| Celery | Heavy |",
    ],
)
def test_a_decision_turns_celery_down(decision):
    assert ruled_out(decision, "celery rq") == {"celery"}


@pytest.mark.parametrize(
    ("decision", "package"),
    [
        ("Celery was not rejected.", "celery"),
        ("As we are currently using cron rather than Celery, both can run for a while.", "celery"),
        ("If we are not going to use Celery, jobs wait.", "celery"),
        ("Do not use any queue other than Celery.", "celery"),
        ("Never use Celery without a time limit.", "celery"),
        # What the program rejects.
        ("Requests over 10 MB are rejected with a 413.", "requests"),
        ("Requests are rejected.", "requests"),
        # One part or version of a tool.
        ("Do not use Celery's pickle serializer.", "celery"),
        ("Do not use React class components.", "react"),
        ("Use SWR. We rejected React Query.", "react"),
        ("We will not use Pydantic v1.", "'pydantic>=2'"),
        ("Avoid pytest autouse fixtures.", "pytest"),
        # One place or purpose.
        ("Do not use lodash in the frontend.", "lodash"),
        ("In the frontend, do not use lodash.", "lodash"),
        ("Lodash is forbidden in the frontend.", "lodash"),
        ("We will not use Redis for sessions.", "redis"),
        ("We will use PostgreSQL for sessions instead of Redis.", "redis"),
        ("Replace Redis with PostgreSQL for sessions.", "redis"),
        ("The domain layer must not import Django.", "django"),
        # A proposal to do away with it.
        ("We rejected replacing Jest with Vitest.", "jest"),
        ("The proposal to drop Redis was rejected.", "redis"),
        ("Dropping Redis was rejected.", "redis"),
    ],
)
def test_a_sentence_leaves_a_package_alone(decision, package):
    assert ruled_out(decision, package) == set()


@pytest.mark.parametrize(
    "decision",
    [
        "We choose options 1 and 3." + OPTIONS,
        "Chosen option: 2" + OPTIONS,
        "We will use both." + OPTIONS,
        "We will use both." + ALTERNATIVES + "- Celery\n- RQ",
        "Proceed with Option 2."
        + ALTERNATIVES
        + "### [Option 1] Celery\n\nBig.\n\n### [Option 2] RQ\n\nSmall.",
        "We met twice. Costs were close. In the end Celery won." + OPTIONS,
        "Jobs are retried." + OPTIONS,
        "Jobs are retried." + ALTERNATIVES + "- **Celery** — Mature. Chosen: it fits.",
        "Jobs are retried." + ALTERNATIVES + "- Celery ✅",
        "Jobs are retried." + ALTERNATIVES + "We thought of cron, but:\n\n- Celery\n- RQ",
        "Jobs are retried.\n\n### Alternative route\n\nOld agents have a second way in:\n\n- **GraphQL**",
        "Jobs are retried." + ALTERNATIVES + "* https://example.test/pull/12: one file for each job.",
        "Jobs are retried.\n\n**Alternatives considered:** none.\n\n**See also:**\n\n- Sphinx — builds pages",
        "Jobs are retried.\n\n## Comparison\n\n| Feature | A | B |\n|---|---|---|\n| Docker | Yes | No |",
        "Jobs are retried.\n\n## Non-goals\n\n- Redis usage is out of scope",
        "1. Set the `syncBack` property.\n2. Remove the `syncBack` property.",
        "Instead of only using Redis, we will use it for the print queue too.",
        "Rejected: it would hide each failure.",
        "The slow queue was caused by the printer, not Redis.",
    ],
)
@pytest.mark.parametrize("title", ["A choice", "Use a queue"])
def test_nothing_is_listed_as_rejected_unless_it_clearly_lost(decision, title):
    assert options_of(record_of(decision, title)).rejected == ()


@pytest.mark.parametrize("name", ["### {}", "**{}**", "Option 1: {}"])
def test_a_check_mark_before_a_merit_chooses_nothing(name):
    listed = "".join(f"\n\n{name.format(tool)}\n\n- ✅ Mature\n- ❌ Slow" for tool in ("Celery", "RQ"))
    unsure = options_of(record_of(f"Jobs are queued.\n\n## Options{listed}"))
    assert (unsure.chosen, unsure.rejected) == ((), ())
    sure = options_of(record_of(f"We will use RQ.\n\n## Options{listed}"))
    assert [[each.name for each in side] for side in (sure.chosen, sure.rejected)] == [["RQ"], ["Celery"]]


def test_a_rejected_record_rules_out_only_what_it_proposed_outright():
    assert ruled_out("It costs too much.", "redis", "Use Redis", "Rejected") == {"redis"}
    assert ruled_out("It costs too much.", "redis", "Use Redis for sessions", "Rejected") == set()
    assert ruled_out("It costs too much.", "jest vitest", "Replace Jest with Vitest", "Rejected") == {
        "vitest"
    }


def test_a_title_that_names_both_does_not_endorse_the_loser():
    assert ruled_out("We rejected Celery.", "celery rq", "RQ or Celery") == {"celery"}


def test_an_everyday_word_in_a_title_does_not_endorse_the_library_of_that_name():
    decision = "We will use httpx." + ALTERNATIVES + "- requests"
    assert ruled_out(decision, "httpx requests", "HTTP requests use httpx") == {"requests"}


def test_a_client_brings_up_its_product_by_the_name_in_the_record():
    (additions,) = additions_of_command("pip install pymongo psycopg")
    (found,) = found_in(record_of("Use PostgreSQL. We rejected MongoDB."), additions)
    assert found.reason == "This command installs `pymongo`. This record may rule out `MongoDB`."
    assert found.sentence == "We rejected MongoDB."


def test_what_only_accompanies_a_rejected_tool_is_left_alone():
    assert ruled_out("Use RQ." + ALTERNATIVES + "- Celery with Redis", "celery redis") == {"celery"}


def test_a_long_phrase_is_known_by_its_last_words():
    change = Change.between("ci.tf", None, 'resource "aws_iam_access_key" "ci" {}\n')
    found = found_in(record_of("We will not use long-lived IAM access keys."), additions_of(change, COUNTS))
    assert [each.name for each in found] == ["aws_iam_access_key"]


def test_the_chosen_package_is_no_rival_of_another_that_is_named_beside_it():
    record = record_of("We will use spec for tests and gomega for matching.", "Tests")
    (additions,) = additions_of_command("go get github.com/sclevine/spec github.com/stretchr/testify")
    found = rivals(record, additions, new_packages(additions, COUNTS), COUNTS)
    assert [each.name for _, each in found] == ["github.com/stretchr/testify"]
