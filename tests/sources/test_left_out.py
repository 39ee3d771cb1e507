import pytest

from tests.sources.reading import BODY, document, record, text_of

MENU = "{proposed | rejected | accepted | deprecated | superseded by ADR-0123}"
UNFILLED = "## Context\n\n{Describe the problem in two sentences.}\n\n## Decision\n\n{Say what was chosen.}\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/template.md", "# Title\n\n## Context\n\nWhat is the issue?"),
        ("docs/decisions/adr-template-minimal.md", "# Anything\n\nText."),
        ("rfcs/0000-template.md", "# My RFC\n\nOne paragraph."),
        (
            "docs/adr/0009-new.md",
            f"---\nstatus: {MENU}\ndate: {{YYYY-MM-DD}}\n---\n# {{short title}}\n\n{UNFILLED}",
        ),
        ("docs/adr/0009-new.md", f"# Caching\n\n* Status: [proposed | rejected | accepted]\n\n{UNFILLED}"),
        (
            "docs/adr/0009-new.md",
            "# 9. Title\n\n## Status\n\n[Proposed / Accepted / Deprecated]\n\n## Context\n\nWhy?",
        ),
        (
            ".specify/memory/constitution.md",
            "# [PROJECT_NAME] Constitution\n\n### [PRINCIPLE_1_NAME]\n[PRINCIPLE_1_TEXT]",
        ),
    ],
)
def test_unfilled_templates_are_skipped(path, text):
    assert document(text, path).skipped == "an unfilled template"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/0012-use-go-template.md", f"# Use Go templates\n{BODY}"),
        ("docs/adr/0013-adr-template.md", f"# Adopt a template for ADRs\n{BODY}"),
        ("docs/template.md", "# The template engine\n\nWrite `{{name}}` to insert a name."),
        ("docs/api.md", "# GET /users/{name}\n\nReturns one user."),
        ("specs/001-a/plan.md", f"# Implementation Plan: [FEATURE]\n{BODY}"),
        ("docs/adr/0007-money.md", f"# Store cents\n\nStatus: {MENU}\n{BODY}"),
        ("docs/adr/0007-money.md", f"---\ntitle: a: b: [\ndate: {{soon}}\n---\n# Store cents\n{BODY}"),
        (
            "specs/001-a/tasks.md",
            "# Tasks\n\n- [ ] T1 [US1] [Backend] Add\n- [x] T2 [Backend] Fix\n- [ ] T3 [Docs] Say",
        ),
        ("docs/license.md", "# Licence keys\n\nKeys are checked at start."),
    ],
)
def test_real_documents_that_look_a_little_like_templates_are_kept(path, text):
    assert record(text, path).status is None


LISTING = "".join(f"{n}. ✅ [Use thing {n} for the job](000{n}-thing.md)\n" for n in range(1, 5))


@pytest.mark.parametrize("path", ["docs/adr/README.md", "docs/adr/log.md", "docs/contents.md"])
def test_an_index_is_known_by_its_content(path):
    assert (
        document(f"# Decisions\n\n{LISTING}\n## Statuses\n\nAccepted", path).skipped
        == "an index of other documents"
    )


def test_a_readme_with_something_to_say_is_kept_and_is_no_decision():
    prose = "Write a record whenever a choice is costly to undo, and have two people read it. " * 5
    assert record(f"# Decisions\n\n{prose}\n\n{LISTING}", "docs/adr/README.md").kind == "doc"


def test_a_short_decision_with_many_links_is_no_index():
    assert record(f"# Cents\n\n## Decision\n\nCents.\n\n## Links\n\n{LISTING}").kind == "decision"


@pytest.mark.parametrize("path", ["LICENSE.md", "CODE_OF_CONDUCT.md", "lib/LICENSE.md"])
def test_boilerplate_files_are_skipped(path):
    assert document("# Terms\n\nBe kind.", path).skipped == "boilerplate"


@pytest.mark.parametrize("path", ["designs/0000-design-template.md", "keps/NNNN-kep-template/README.md"])
def test_a_template_is_known_by_its_number(path):
    assert document("# Design\n\nSay what changes.", path).skipped == "an unfilled template"
    assert document("# Design\n\nMail is MJML.", "designs/0004-email-template.md").records


def test_contents_are_dropped_only_when_they_are_a_list():
    found = record("# Backups\n\n## Contents\n\nEach holds the ledger.\n\n## Contents\n\n- Restoring", "a.md")
    assert text_of(found) == "Each holds the ledger."


@pytest.mark.parametrize(
    "text",
    [
        "# Use [Feature] flags\n\nFlags live in [LaunchDarkly] only.",
        "# Name branches <feature>/<ticket-id>\n\nBranches are named <feature-name>/<ticket-id>.",
        "# Return 404, never XXX\n\nRoutes are /users/{user_id} and {tenant}.",
    ],
)
def test_a_short_decision_about_patterns_is_no_template(text):
    assert document(text).records


@pytest.mark.parametrize(
    "entries",
    [
        "- [Use Redis for sessions](0001-redis.md)",
        "- [Use Redis for sessions](./0001-redis/)",
        "- ADR-001: Use Redis for sessions\n- ADR-002: Use Kafka",
        "| No | Title |\n|-|-|\n| 0001 | Use Redis for sessions |",
    ],
)
def test_the_index_of_a_young_log_is_still_an_index(entries):
    assert (
        document(f"# Decisions\n\n{entries}", "docs/adr/README.md").skipped == "an index of other documents"
    )
