from hypothesis import given
from hypothesis import strategies as st

from hookd.decisions.lineage import Lineage
from hookd.records import Record, Status
from tests.sources.reading import adr, document


def numbered(number, header="Status: Accepted", folder="docs/adr"):
    return adr(header, f"{folder}/{number:04}-thing.md", f"Thing {number}")


def memory(name, **fields):
    return Record(id=f"memory:{name}", source=f"memory:{name}", title=name, passages=(), **fields)


def test_chains_are_followed_whichever_end_states_each_link():
    first = numbered(1, "Status: Superseded by ADR-2")
    second = numbered(2)
    third = numbered(3, "Status: Accepted\n\nSupercedes [2](0002-thing.md)")
    lineage = Lineage([first, second, third])
    assert [lineage.status(r) for r in (first, second, third)] == ["superseded", "superseded", "accepted"]
    assert (lineage.successors(first), lineage.successors(third)) == ([third], [])
    assert lineage.predecessors(third) == [second, first]
    assert lineage.links == [(first, second), (second, third)]
    assert [problem.id for problem in lineage.problems] == [second.id]


def test_only_a_record_in_force_retires_another():
    old = numbered(1)
    for status in ("Proposed", "Rejected", "On hold"):
        lineage = Lineage([old, numbered(2, f"Status: {status}\nSupersedes: ADR-1")])
        assert (lineage.status(old), lineage.links) == ("accepted", [])


def test_a_record_that_names_its_own_draft_is_current():
    only = numbered(6, "Status: Accepted\nSupersedes: ADR-0006 draft")
    lineage = Lineage([only])
    assert (lineage.status(only), lineage.problems) == ("accepted", [])


def test_a_count_is_no_record_number():
    assert Lineage([numbered(3), numbered(4, "Status: Accepted\n\nReplaces 3 shell scripts.")]).links == []


def test_a_number_means_the_record_in_the_same_folder():
    ours, theirs = numbered(1), numbered(1, folder="web/docs/adr")
    lineage = Lineage([theirs, ours, numbered(2, "Status: Accepted\nSupersedes: 1")])
    assert (lineage.status(ours), lineage.status(theirs)) == ("superseded", "accepted")


def test_a_missing_number_is_not_taken_from_another_series():
    for ours, theirs in (("docs/adr", "web/docs/adr"), ("docs/adr/api", "docs/adr/web")):
        other = numbered(1, folder=theirs)
        lineage = Lineage([other, numbered(2, "Status: Accepted\nSupersedes: ADR-1", ours)])
        assert lineage.status(other) == "accepted"
        assert [problem.message for problem in lineage.problems] == ["supersedes ADR-1, which was not found"]


def test_a_link_survives_a_move_a_rename_and_being_a_url():
    new = numbered(2)
    for target in (
        "0002-old-name.md",
        "docs/adr/0002-thing.md",
        "https://example.com/o/r/blob/main/docs/adr/0002-thing.md",
    ):
        old = numbered(1, f"Status: Superseded by [it]({target})", "docs/adr/superseded")
        assert Lineage([old, new]).successors(old) == [new]


def test_sections_of_one_file_name_each_other():
    text = "## ADR-1: A\nStatus: Accepted\n\nOld.\n"
    text += "## ADR-2: B\nStatus: Accepted\nSupersedes: [A](#adr-1-a)\n\nNew."
    old, new = document(text, "specs/001-a/decision-record.md").records
    unrelated = document(text.replace("Supersedes", "Note"), "specs/002-b/decision-record.md").records
    assert Lineage([*unrelated, old, new]).links == [(old, new)]


def test_a_missing_successor_leaves_the_record_superseded_and_is_reported():
    old = numbered(1, "Status: Superseded by [9](0009-gone.md)")
    lineage = Lineage([old])
    assert (lineage.status(old), lineage.successors(old)) == ("superseded", [])
    assert "docs/adr/0009-gone.md, which was not found" in lineage.problems[0].message


def test_a_cycle_is_reported_once():
    records = [numbered(1, "Status: Superseded by ADR-2"), numbered(2, "Status: Superseded by ADR-1")]
    lineage = Lineage(records)
    assert lineage.successors(records[0]) == []
    assert ["cycle" in problem.message for problem in lineage.problems] == [True]


def test_captured_memories_retire_memories_files_and_shared_memories():
    old, file = memory("a"), numbered(1)
    shared = Record(
        id=".hookd/memories/b.md", source=".hookd/memories/b.md", title="b", passages=(), label="memory:b"
    )
    new = memory("c", supersedes=("memory:a", "memory:b", "memory:forgotten", file.source))
    lineage = Lineage([old, file, shared, new])
    assert (lineage.predecessors(new), lineage.problems) == ([old, shared, file], [])


def test_references_stay_within_their_origin():
    ours = memory("a")
    assert Lineage([ours, memory("b", supersedes=("memory:a",), origin="team")]).status(ours) is None


def test_ones_own_memory_can_retire_a_record_from_elsewhere():
    team = memory("a", origin="team")
    shared = Record(id="/adr/1.md", source="/adr/1.md", title="One", passages=(), origin="/adr")
    mine = memory("b", supersedes=("memory:a", "/adr/1.md"))
    assert Lineage([team, shared, mine]).predecessors(mine) == [team, shared]


@given(st.lists(st.tuples(st.sampled_from([None, *Status]), st.lists(st.integers(0, 7))), max_size=8))
def test_any_tangle_of_links_ends_in_living_records(specs):
    records = [
        memory(str(n), status=status, supersedes=tuple(f"memory:{old}" for old in olds))
        for n, (status, olds) in enumerate(specs)
    ]
    lineage = Lineage(records)
    for record in records:
        for successor in lineage.successors(record):
            assert lineage.status(successor) not in ("superseded", "rejected")
            assert record in lineage.predecessors(successor)
