import pytest

from hookd.sources.reader import read_document
from tests.sources.reading import adr, document, record, role_of, text_of


@pytest.mark.parametrize(
    ("path", "heading", "label"),
    [
        ("doc/adr/0007-money.md", "7. Store cents", "ADR-7"),
        ("docs/decisions/0007-money.md", "Store cents", "ADR-7"),
        ("docs/adrs/adr_0007.md", "ADR-0007: Store cents", "ADR-7"),
        ("architecture-decision-record/007.md", "ADR 7 — Store `cents`", "ADR-7"),
        ("docs/adr/0007-money/README.md", "[ADR-7] Store cents", "ADR-7"),
        ("handbook/0007-money.md", "Store cents", "ADR-7"),
        ("docs/adr/2024-03-05-money.md", "Store cents", ""),
        ("rfcs/0007-money.md", "RFC 7: Store cents", "RFC-7"),
    ],
)
def test_a_decision_has_its_number_in_its_label(path, heading, label):
    found = adr("", path, heading)
    assert (found.title, found.label, found.kind, found.namespace) == (
        "Store cents",
        label,
        "decision",
        "decisions",
    )


def test_log4brains_reads_no_status_as_accepted_and_dates_by_name():
    found = adr("- Tags: billing, db", "docs/adr/20200924-money.md")
    assert (found.status, found.date, found.label, found.tags) == (
        "accepted",
        "2020-09-24",
        "",
        ("billing", "db"),
    )


def test_a_withdrawn_rfc_keeps_its_title_and_the_reason():
    text = "# Withdrawal Amendment\n\nOut of scope.\n\n# XML reports\n\n## Summary\n\nPrint XML."
    found = record(text, "withdrawn/0004-xml.md")
    assert (found.family, found.title, found.status) == ("rfc", "XML reports", "rejected")
    assert role_of(found, "Out of scope") == "decision"


def test_each_decision_in_one_file_is_a_record():
    first, second, rest = document(
        """
        # Decision Record

        ## ADR-001: Poll the queue

        ### Metadata

        | Field | Value |
        |---|---|
        | **Status** | Superseded by [ADR-002](#adr-002-push) |

        ### Decision

        Poll each second.

        ## DR-002: Push

        ### Status

        Accepted

        ### Decision

        Use webhooks.

        ## History

        | Date | Status |
        |---|---|
        | 2024-01-01 | Proposed |
        """,
        "specs/004-queue/decision-record.md",
    ).records
    assert (first.id, first.title, first.status) == (f"{first.source}#adr-1", "Poll the queue", "superseded")
    assert (second.label, second.status, text_of(second)) == ("DR-2", "accepted", "Use webhooks.")
    assert (second.spec_folder, second.passages[0].start_line) == ("specs/004-queue", 23)
    assert (rest.id, rest.status, rest.title) == (rest.source, None, "Queue: decision record")


def test_a_log_with_repeated_numbers_gives_distinct_ids():
    found = document("# ADR-1: One\n\nFirst.\n\n# ADR-1: Two\n\nSecond.\n", "DECISIONS.md").records
    assert [r.id for r in found] == ["DECISIONS.md#adr-1", "DECISIONS.md#adr-1--2"]


def test_a_log_needs_no_numbers_where_each_entry_has_a_status():
    text = "# Log\n\n## Use Postgres\n\nStatus: Accepted\n\nYes.\n\n## Use Mongo\n\nStatus: Rejected\n\nNo."
    found = document(text, "decisions.md").records
    assert {r.id: r.status for r in found} == {
        "decisions.md#use-postgres": "accepted",
        "decisions.md#use-mongo": "rejected",
    }


def test_spec_kit_draft_says_nothing_and_research_holds_decisions():
    spec = record(
        "# Feature Specification: Login\n\n**Status**: Draft\n\nUsers sign in.", "specs/001-login/spec.md"
    )
    assert (spec.family, spec.kind, spec.status, spec.spec_folder) == (
        "spec-kit",
        "spec",
        None,
        "specs/001-login",
    )
    research = record(
        """
        # Research

        ## Hashing

        - **Decision**: Argon2
        - **Rationale**: Memory hard
        - **Alternatives considered**:
          - bcrypt
        - **Owner**: platform
        """,
        "specs/20250101-120000-login/research.md",
    )
    assert research.title == "Login: research"
    roles = [role_of(research, words) for words in ("Argon2", "Memory hard", "bcrypt", "platform")]
    assert roles == ["decision", "decision", "alternatives", "body"]


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("specs/001-login/contracts/api.md", "specs/001-login"),
        (
            ".opencode/specs/003-kit/z_archive/124-upgrade/plan.md",
            ".opencode/specs/003-kit/z_archive/124-upgrade",
        ),
        (".kiro/specs/v2/ssh/design.md", ".kiro/specs/v2/ssh"),
        ("specs/login/checklists/ux.md", "specs/login"),
        ("specs/overview.md", ""),
    ],
)
def test_spec_folder(path, folder):
    assert record("# Design\n\nText.", path).spec_folder == folder


def test_a_constitution_stands_and_its_change_report_is_dropped():
    text = "<!--\nSync Impact Report\n-->\n# Shop Constitution\n\n## Core Principles\n\nTests come first."
    found = record(text, ".specify/memory/constitution.md")
    assert (found.kind, found.tier, text_of(found)) == ("rule", "constitutional", "Tests come first.")


@pytest.mark.parametrize(
    ("path", "front", "tier", "governs", "manual"),
    [
        (".kiro/steering/a.md", "", "constitutional", (), False),
        (".kiro/steering/a.md", "inclusion: always", "constitutional", (), False),
        (
            ".kiro/steering/a.md",
            "inclusion: fileMatch\nfileMatchPattern: 'ui/**'",
            "normal",
            ("ui/**",),
            False,
        ),
        (
            ".kiro/steering/a.md",
            "inclusion: fileMatch\nfileMatchPattern: ['*.a', '*.b']",
            "normal",
            ("*.a", "*.b"),
            False,
        ),
        (".kiro/steering/a.md", "inclusion: manual", "normal", (), True),
        (".kiro/steering/a.md", "inclusion: auto", "normal", (), False),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", "constitutional", (), False),
        (
            ".cursor/rules/a.mdc",
            "globs: **/*.ts, **/*.{js,jsx}",
            "normal",
            ("**/*.ts", "**/*.{js,jsx}"),
            False,
        ),
        (".cursor/rules/a.mdc", "description: a: b\nglobs:\n  - '*.go'", "normal", ("*.go",), False),
        (".cursor/rules/x/a.mdc", "description: Tabs\nglobs:\nalwaysApply: false", "normal", (), False),
        (".cursor/rules/a.mdc", "description:\nglobs:\nalwaysApply: false", "normal", (), True),
        (".cursorrules", "", "constitutional", (), False),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", "normal", ("web/**",), False),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", "normal", ("web/**/*.ts",), False),
    ],
)
def test_when_a_rule_applies(path, front, tier, governs, manual):
    found = record(f"---\n{front}\n---\nIndent with tabs.", path)
    assert (found.kind, found.tier, found.governs, found.only_when_named) == ("rule", tier, governs, manual)


@pytest.mark.parametrize(
    ("path", "title", "status", "folder"),
    [
        ("specs/user-auth/spec.md", "User auth: spec", "accepted", "specs/user-auth"),
        ("specs/archive/spec.md", "Archive: spec", "accepted", "specs/archive"),
        ("changes/add-sso/proposal.md", "Add sso: proposal", "proposed", "changes/add-sso"),
        ("changes/add-sso/specs/auth/spec.md", "Add sso: changes to auth", "proposed", "changes/add-sso"),
        (
            "changes/archive/2025-01-02-sso/design.md",
            "Sso: design",
            "archived",
            "changes/archive/2025-01-02-sso",
        ),
    ],
)
def test_openspec_is_titled_and_judged_by_its_place(path, title, status, folder):
    found = record("## Why\n\nPeople forget passwords.", f"openspec/{path}")
    assert (found.title, found.status, found.spec_folder) == (title, status, f"openspec/{folder}")


def test_a_removed_requirement_is_never_a_requirement():
    found = record(
        """
        ## ADDED Requirements
        ### Requirement: Passkeys
        The system SHALL accept passkeys.
        ## REMOVED Requirements
        ### Requirement: SMS
        The system SHALL send codes.
        #### Scenario: Chosen option
        **Decision**: text the user.
        """,
        "openspec/changes/x/specs/auth/spec.md",
    )
    assert [role_of(found, w) for w in ("passkeys", "send codes", "text the")] == [
        "decision",
        "removed",
        "removed",
    ]


def test_openspec_context_is_read_from_its_settings():
    found = record("schema: spec-driven\ncontext: |\n  We ship Go.\nrules: {}\n", "openspec/config.yaml")
    assert (text_of(found), found.passages[0].start_line) == ("We ship Go.", 3)
    assert document("schema: spec-driven", "openspec/config.yaml").skipped
    assert text_of(record("context: We ship Go.", "openspec/config.yml")) == "We ship Go."


NOTE = """
<!-- To promote this note:
---
importanceTier: 'constitutional'
---
-->
# SESSION SUMMARY

| Meta Data | Value |
|---|---|
| Importance Tier | {tier} |

## PROJECT STATE SNAPSHOT

Phase is research.

<!-- anchor:summary-session-1.2/font -->
## 2. WHAT HAPPENED

Preloaded the fonts.
<!-- /anchor:summary-session-1.2/font -->

<!-- ANCHOR:decisions -->
## 3. CHOICES

Subset to Latin.

## RECOVERY HINTS

Run the indexer.

## CONVERSATION

Said hello.

## MEMORY METADATA

```yaml
importance_tier: "{tier}"  # constitutional|critical|important|normal|temporary|deprecated
causal_links:
  supersedes:
    - "01-02-26_09-00__fonts"
trigger_phrases:
  - "model"
  - "font preload"
key_files:
  - "src/fonts.css"
```
"""


@pytest.mark.parametrize("tier", ["normal", "critical"])
def test_a_generated_note_gives_only_what_matters(tier):
    found = record(NOTE.format(tier=tier), "specs/014-fonts/memory/03-02-26_10-39__font-performance.md")
    assert (found.title, found.date, found.tier) == ("Font performance", "2026-02-03", tier)
    assert [(p.role, p.text) for p in found.passages] == [
        ("summary", "Preloaded the fonts."),
        ("decision", "Subset to Latin."),
    ]
    assert (found.triggers, found.declares_triggers) == (("font preload", "model"), False)
    assert (found.mentions, found.supersedes) == (("src/fonts.css",), ("01-02-26_09-00__fonts",))


@pytest.mark.parametrize(
    ("text", "tier"),
    [
        (
            "<!-- rule -->\n---\nimportanceTier: constitutional\ntriggerPhrases: Fix It\n---\nAsk.",
            "constitutional",
        ),
        (
            "---\nimportance_tier: important\ntrigger_phrases:\n- fix it\n_memory: {}\n---\nAsk.",
            "important",
        ),
        ("# Gate\n\n[CRITICAL] Ask.\n\n## Trigger Phrases\n\n- `fix it`", "normal"),
    ],
)
def test_declared_tiers_and_triggers(text, tier):
    found = record(text, "specs/001-gate/spec.md")
    assert (found.tier, found.triggers, found.declares_triggers) == (tier, ("fix it",), True)


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_auto_memory_topic_files(kind):
    found = record(
        f"---\nname: no-mocks\ndescription: Use a real database\n{kind}\n---\nMocks hid a bug.",
        "auto-memory/a.md",
    )
    assert (found.title, found.namespace, found.tags) == ("No mocks", "learnings", ("feedback",))
    assert text_of(found) == "Use a real database\nMocks hid a bug."
    assert document("- a topic", "auto-memory/MEMORY.md").skipped


def test_an_export_is_read_only_where_the_team_shares_it():
    text = "---\nhookd_schema: 1\nid: ab12\ntype: decision\ntier: critical\n"
    text += "supersedes:\n- memory:cd34\n---\nOwner: Ops\n"
    assert document(text, "backup/ab12.md").skipped == "an export of captured memories"
    found = record(text, ".hookd/memories/ab12.md")
    assert (found.kind, found.status, found.label, found.tier) == (
        "decision",
        "accepted",
        "memory:ab12",
        "critical",
    )
    assert (text_of(found), found.supersedes) == ("Owner: Ops", ("memory:cd34",))
    assert document(text.replace("schema: 1", "schema: 2"), ".hookd/memories/ab12.md").warning


def test_plain_documents():
    found = record(
        "---\ntags: [Ops, on-call]\napplies_to: deploy/**\n---\n# Runbook\n\nRestart it.", "docs/run.md"
    )
    assert (found.kind, found.namespace, found.tags, found.governs) == (
        "doc",
        "blockers",
        ("Ops", "on-call"),
        ("deploy/**",),
    )
    assert record("# Usage\n\nCall it.", "modules/vpc-hub/README.md").title == "Vpc hub"
    assert text_of(record("# Never deploy on Fridays", "rule.md")) == "Never deploy on Fridays"
    assert read_document("empty.md", b" \n").skipped == "empty"


def test_a_folder_in_backticks_is_a_mention_with_or_without_its_slash():
    assert adr("`migrations/` and `src/billing`, not `billing`.").mentions == ("migrations/", "src/billing/")


def test_mentions_are_source_paths_from_the_root():
    found = adr(
        "See [it](../../src/money.py#L3), `lib/tax/`, rates.toml, the Dockerfile and "
        "[this](https://example.com/o/r/blob/main/app/pay.go). Not Node.js, e.g. and/or [a](0002-a.md), "
        "https://example.com/x.js or [out](../../../etc/a.conf)."
    )
    assert set(found.mentions) == {"src/money.py", "lib/tax/", "rates.toml", "Dockerfile", "app/pay.go"}


def test_a_note_written_by_hand_is_kept_whole_and_its_triggers_count():
    text = "# Notes\n## Overview\nFonts.\n## Gotchas\nNever cached.\n## Trigger Phrases\n- font cache"
    found = record(text, "specs/014-fonts/memory/03-02-26_10-39__fonts.md")
    assert "Never cached." in text_of(found)
    assert (found.triggers, found.declares_triggers) == (("font cache",), True)


def test_a_summary_needs_no_heading_inside_its_anchor():
    text = "# Notes\n<!-- ANCHOR:summary -->\nPreloaded.\n<!-- /ANCHOR:summary -->\n## Decisions\nSubset."
    found = record(text, "specs/014-fonts/memory/03-02-26_10-39__fonts.md")
    assert text_of(found) == "Preloaded.\nSubset."


def test_a_generated_note_that_was_renamed_keeps_its_tier():
    found = record(NOTE.format(tier="critical"), "specs/014-fonts/memory/font-work.md")
    assert (found.title, found.tier, found.triggers[0]) == ("Font work", "critical", "font preload")


def test_the_code_and_comments_of_an_mdx_page_are_dropped():
    found = record("export const meta = {};\n\n{/* Ask first. */}\n\n# Fonts\n\nSubset them.", "docs/a.mdx")
    assert text_of(found) == "Subset them."
