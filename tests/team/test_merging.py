from functools import reduce

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from hookd.memories.team.revision import conflict_copy, covers, merge, revise
from hookd.records import Tier
from tests.team.machines import new_memory

FIRST = revise(None, new_memory("Deploy on Tuesdays.", tags=("ops",)))
EDITS = st.fixed_dictionaries(
    {"updated": st.sampled_from([f"{year}-01-01T00:00:00.000000Z" for year in (1999, 2026, 2099)])},
    optional={
        "text": st.sampled_from(["Deploy daily.", "Never deploy.", "Deploy on Tuesdays."]),
        "tags": st.lists(st.sampled_from("abcd"), unique=True).map(tuple),
        "tier": st.sampled_from(Tier),
        "forgotten": st.booleans(),
    },
) | st.just({"text": "", "forgotten": True})


def edited(revision, **fields):
    return revise(revision, structs.replace(revision.memory, **fields))


@st.composite
def histories(draw):
    """Revisions of one memory, each made from whichever earlier ones its writer had seen."""
    revisions = [FIRST]
    for edit in draw(st.lists(EDITS, max_size=7)):
        seen = reduce(merge, draw(st.lists(st.sampled_from(revisions), min_size=1, max_size=3)))
        revisions.append(seen if seen.memory.is_purged else edited(seen, **edit))
    return revisions


@given(histories(), st.randoms())
def test_neither_order_nor_repetition_changes_the_outcome(revisions, random):
    shuffled = random.sample(revisions * 2, 2 * len(revisions))
    cut = random.randrange(1, len(shuffled))
    outcome = reduce(merge, revisions)
    assert merge(reduce(merge, shuffled[:cut]), reduce(merge, shuffled[cut:])) == outcome
    assert all(covers(outcome, revision) for revision in revisions)


@given(histories(), EDITS)
def test_an_edit_replaces_all_that_its_writer_saw_whatever_the_clock_says(revisions, edit):
    seen = reduce(merge, revisions)
    if not seen.memory.is_purged:
        later = edited(seen, **edit)
        assert reduce(merge, revisions, later) == later
        assert conflict_copy(seen, later) is None


def test_edits_of_different_fields_both_hold():
    merged = merge(edited(FIRST, text="Deploy daily."), edited(FIRST, tier=Tier.CONSTITUTIONAL)).memory
    assert (merged.text, merged.tier) == ("Deploy daily.", Tier.CONSTITUTIONAL)


def test_tags_added_at_once_are_all_kept_and_a_later_removal_holds():
    merged = merge(edited(FIRST, tags=("ops", "ci")), edited(FIRST, tags=("ops", "release")))
    assert merged.memory.tags == ("ci", "ops", "release")
    assert merge(merged, edited(merged, tags=("ci",))).memory.tags == ("ci",)


def test_no_number_of_edits_revives_what_was_forgotten_meanwhile():
    reworded = edited(edited(FIRST, text="Deploy daily."), text="Deploy hourly.")
    merged = merge(reworded, edited(FIRST, forgotten=True)).memory
    assert (merged.forgotten, merged.text) == (True, "Deploy hourly.")


def test_a_purge_wins_and_leaves_only_the_id():
    reworded = edited(FIRST, text="Deploy daily.")
    merged = merge(reworded, revise(FIRST, FIRST.memory.purged()))
    assert (merged.memory.is_purged, merged.memory.tags) == (True, ())
    assert conflict_copy(reworded, merged) is None
