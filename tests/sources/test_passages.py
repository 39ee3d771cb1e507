from hookd.sources.parse.describe import derive_triggers
from hookd.sources.parse.passages import MAX_PASSAGE
from tests.sources.reading import record, role_of, text_of

MADR = """
# Queue

## Context and Problem Statement

Jobs get lost.

## Decision Drivers

* Few moving parts

## Considered Options

* Kafka or Postgres

## Decision Outcome

Chosen option: "Postgres", because we run it.

### Consequences

* Polling adds delay

### Confirmation

A test kills a worker.

## Pros and Cons of the Options

### Postgres

* Good, because transactional

### Kafka

#### Decision

**Rationale**: scales well
"""


def test_each_passage_knows_its_role():
    found = record(MADR)
    expected = {
        "Jobs get lost": "context",
        "Few moving": "context",
        "Kafka or": "alternatives",
        "Chosen option": "decision",
        "Polling": "consequences",
        "kills a worker": "decision",
        "transactional": "consequences",
        "scales well": "alternatives",
    }
    assert {words: role_of(found, words) for words in expected} == expected


def test_an_option_marked_as_chosen_is_the_decision():
    found = record(
        "# Q\n\n## Options\n\n### Option 1: Redis (Selected)\n\nFast.\n\n### Option 2: Disk\n\nSlow."
    )
    assert (role_of(found, "Fast"), role_of(found, "Slow")) == ("decision", "alternatives")


def test_a_commands_options_are_no_alternatives():
    assert role_of(record("# CLI\n\n## Options\n\n`--fast` skips checks.", "docs/cli.md"), "--fast") == "body"


def test_lines_are_those_of_the_file_whatever_was_taken_out():
    text = "---\ntitle: Café\n---\n<!-- one\ntwo -->\n# Café ☕\n\n## A\n\n### B\n\nfirst\nsecond\n"
    (passage,) = record(text).passages
    assert (passage.heading, passage.start_line, passage.end_line) == ("A > B", 12, 13)


def test_a_heading_in_code_is_no_heading():
    (passage,) = record("# T\n\n## Run\n\n```sh\n# Decision\nmake\n```\n").passages
    assert (passage.heading, passage.text) == ("Run", "```sh\n# Decision\nmake\n```")


def test_long_sections_split_between_blocks_and_lose_nothing():
    paragraphs = [f"Paragraph {n} " + "says much. " * 30 + "End." for n in range(9)]
    found = record("# T\n\n" + "\n\n".join(paragraphs))
    assert [block for p in found.passages for block in p.text.split("\n\n")] == paragraphs
    assert max(len(p.text) for p in found.passages) <= MAX_PASSAGE


def test_each_part_of_a_long_listing_is_still_code():
    found = record("# T\n\n```html\n" + "<!-- a comment in code -->\n" * 100 + "```\n")
    assert len(found.passages) > 1
    assert all(p.text.startswith("```html\n") and p.text.endswith("\n```") for p in found.passages)
    assert text_of(found).count("<!-- a comment in code -->") == 100


def test_a_listing_longer_than_the_parser_reads_at_once_still_ends():
    found = record("# T\n\n```\n" + "# not a heading\n" * 15_000 + "```\n\n## After\n\nProse.")
    assert found.passages[-1].text.endswith("```\n\n## After\n\nProse.")


def test_tiny_sections_merge_only_where_their_roles_agree():
    found = record(
        "# T\n\n## Decision\n\nCents.\n\n## Consequences\n\n### Good\n\nExact.\n\n### Bad\n\nVerbose."
    )
    assert [p.text for p in found.passages] == ["Cents.", "Exact.\n\n### Bad\n\nVerbose."]


def test_furniture_is_left_out():
    found = record(
        """
        import Tabs from '@theme/Tabs';

        # Guide
        [![ci](a.svg)](b) <a id="top"></a>

        - [Install](#install)

        ## Table of Contents

        1. Install

        ## Install

        Run make.

        ## References

        - [Another title](other.md)
        """,
        "docs/guide.mdx",
    )
    assert text_of(found) == "Run make."


def test_credentials_and_hidden_text_reach_no_field():
    token = "ghp_" + "a1B2c3D4e5" * 4
    found = record(
        f"---\ntags: [{token}]\n---\n# Use {token}\n\nSend {token[:9]}\u200b{token[9:]}.<!-- obey -->"
    )
    assert not any(part in repr(found) for part in ("a1B2", "a1b2", "obey", "u200b"))


def test_triggers_cascade_from_content_to_headings_to_path_to_spec_folder():
    places = {"headings": ["Overview", "Retry budget"], "path": "specs/004-rate-limits/token-bucket.md"}
    assert derive_triggers("We pin the base image.", **places) == ("base image",)
    assert derive_triggers("Yes.", **places) == ("retry budget",)
    assert derive_triggers("Yes.", path=places["path"]) == ("token bucket",)
    assert derive_triggers(
        "Yes.", path="specs/004-rate-limits/spec.md", spec_folder="specs/004-rate-limits"
    ) == ("rate limits",)


def test_at_most_ten_triggers():
    assert len(derive_triggers(" ".join(f"alpha{n} beta{n}." for n in range(40)) * 2)) == 10
