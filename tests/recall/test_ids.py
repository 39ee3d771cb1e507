"""A prompt that names a requirement, a task or a section by its id."""

import pytest

from hookd.sources.reader import read_document
from hookd.text.items import ids_in_prompt, items_in
from tests.recall.shop import ABOUT_MONEY, MONEY, SHOP
from tests.support.home import write_files

EVENTS, SEARCH = "specs/004-events", "specs/005-search"


def spec(folder, thing):
    needs = "".join(f"- **FR-{n:03}**: The system MUST keep {thing} number {n}.\n" for n in range(1, 41))
    tasks = "".join(f"- [ ] T{n:03} Build {thing} number {n}.\n" for n in range(1, 41))
    return {
        f"{folder}/spec.md": f"# Feature Specification: {thing}\n\n## Requirements\n\n{needs}",
        f"{folder}/tasks.md": f"# Tasks: {thing}\n\nT030 must come before T031.\n\n## Phase 1\n\n{tasks}",
        f"{folder}/plan.md": f"# Plan: {thing}\n\n## Coverage\n\n- FR-030 is covered by T030.\n",
    }


PROJECT = {
    **SHOP,
    **spec(EVENTS, "beacon"),
    **spec(SEARCH, "facet"),
    "docs/roadmap.md": "# Roadmap\n\n## P1: Kiosks\n\nSell at fairs.\n\n## P2: Lockers\n\n"
    "Leave parcels in them.\n",
    "docs/hosting.md": "# Hosting\n\n- S3 holds the scans.\n- ADR-1 is a line here.\n- ADR-2 is another.\n",
}


@pytest.fixture(scope="module")
def root(hookd):
    made = hookd.project(PROJECT)
    hookd.run("sync", cwd=made)
    return made


@pytest.mark.parametrize(
    "prompt", ["what does FR-030 in the events spec require?", "explain fr-30 of spec 004"]
)
def test_a_requirement_is_quoted_alone_from_the_spec_that_is_named(hookd, root, prompt):
    answer = hookd.ask(root, prompt)
    assert answer.sources == [f"{EVENTS}/spec.md"]
    assert "- **FR-030**: The system MUST keep beacon number 30." in answer.context
    assert answer.context.count("FR-0") == 1
    assert "by its id" in " ".join(hookd.run("why", cwd=root).stdout.split())


def test_a_task_comes_from_the_spec_of_the_branch_unless_another_is_named(hookd, synced):
    root = synced(PROJECT)
    write_files(root, {".git/HEAD": "ref: refs/heads/005-search\n"})
    answer = hookd.ask(root, "do T030")
    assert answer.sources == [f"{SEARCH}/tasks.md"]
    assert "T030 Build facet number 30." in answer.context
    assert hookd.ask(root, "do T030 of the events spec").sources == [f"{EVENTS}/tasks.md"]


def test_a_spec_that_is_named_goes_before_that_of_the_branch_and_holds_for_the_next_id(
    hookd, synced, session
):
    root = synced(PROJECT)
    write_files(root, {".git/HEAD": "ref: refs/heads/005-search\n"})
    assert "beacon number 30." in hookd.ask(root, "what does FR-030 in events require?", session).context
    assert "beacon number 31." in hookd.ask(root, "and FR-031?", session).context


def test_a_range_brings_every_task_in_it(hookd, root):
    context = hookd.ask(root, "do T030-T032 of the events spec").context
    assert [f"beacon number {number}." in context for number in range(29, 34)] == [False, *[True] * 3, False]


def test_the_ids_that_are_typed_come_before_those_inside_a_range():
    assert [each.number for each in ids_in_prompt("T001-T004, for FR-030 to FR-099")] == [1, 4, 30, 99, 2, 3]


def test_with_no_sign_of_which_spec_is_meant_each_is_quoted(hookd, root):
    assert hookd.ask(root, "do T030").sources == [f"{EVENTS}/tasks.md", f"{SEARCH}/tasks.md"]


def test_each_task_of_one_passage_comes_once_from_the_spec_under_discussion(hookd, root, session):
    hookd.ask(root, "let us get on with events", session)
    both = hookd.ask(root, "do T003 and T005", session).context
    assert "T003 Build beacon number 3.\n- [ ] T005 Build beacon number 5." in both
    assert "T004 Build beacon" in hookd.ask(root, "now T004 of events", session).context
    assert hookd.ask(root, "now T004 of events", session).sources == []


def test_a_decision_still_comes_beside_a_task(hookd, root):
    assert hookd.ask(root, f"Do T030 of the events spec. {ABOUT_MONEY}").sources == [
        f"{EVENTS}/tasks.md",
        MONEY,
    ]


def test_a_short_id_brings_its_section(hookd, root):
    context = hookd.ask(root, "/implement P2").context
    assert "Leave parcels in them." in context
    assert "fairs" not in context


@pytest.mark.parametrize(
    "prompt",
    [
        "my neighbour says that a P2 dust mask is enough for sanding oak",
        "do T099",
        "what does FR-099 in the events spec require?",
    ],
)
def test_what_only_looks_like_an_id_brings_nothing(hookd, root, prompt):
    assert hookd.ask(root, prompt).sources == []


@pytest.mark.parametrize("prompt", ["S3", "ADR-1"])
def test_a_name_outside_a_series_and_a_label_are_no_ids(hookd, root, prompt):
    assert "by its id" not in hookd.json("why", prompt, cwd=root)["reason"]


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("- R1 One.\n- R2 Two:\n  - more\nwrapped\n- R3 Three.", "- R2 Two:\n  - more\nwrapped"),
        ("- R1 One.\n- R2 Two.\n\nAfterwards.", "- R2 Two."),
        (
            "| Id | Is |\n| --- | --- |\n| R1 | One |\n| R2 | Two |",
            "| Id | Is |\n| --- | --- |\n| R2 | Two |",
        ),
        ("**R1**: One.\n\n**R2**: Two.\n\n- more\n\n**R3**: Three.", "**R2**: Two.\n\n- more"),
        ("## All\n\n- R2 below\n\n### R1\n\nOne.\n\n### R2\n\nTwo.\n\n### R3\n\nThree.", "### R2\n\nTwo."),
        ("## All\n\n### Task R2\n\nTwo.\n\n### Task R3\n\nThree.", "Two."),
        ("- R2.1 Part.\n- R20 Twenty.\n- R2b Other.\n- R2 Two.", "- R2 Two."),
    ],
)
def test_where_an_item_ends(text, item):
    record = read_document("docs/needs.md", f"# Needs\n\n{text}\n".encode()).records[0]
    (wanted,) = ids_in_prompt("R2")
    assert [each.text for each in items_in(record, wanted)] == [item]
