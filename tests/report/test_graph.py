from hypothesis import given
from hypothesis import strategies as st

from hookd.protocol.records import Supersession
from hookd.report.graph import BOX_HEIGHT, BOX_WIDTH, drawings

names = st.sampled_from("abcdefghij")
pairs = st.sets(st.tuples(names, names).filter(lambda pair: pair[0] != pair[1]), max_size=15)


def drawn(links):
    return drawings([Supersession(*link) for link in sorted(links)])


@given(pairs)
def test_every_record_and_link_is_drawn_once_even_in_a_cycle(links):
    found = drawn(links)
    assert sorted(box.id for each in found for box in each.boxes) == sorted(set().union(*links))
    assert sum(len(each.arrows) for each in found) == len(links)
    for each in found:
        assert len({(box.x, box.y) for box in each.boxes}) == len(each.boxes)
        assert max(box.x for box in each.boxes) + BOX_WIDTH == each.width
        assert max(box.y for box in each.boxes) + BOX_HEIGHT == each.height


@given(pairs)
def test_the_newer_record_stands_to_the_right(links):
    acyclic = {tuple(sorted(link)) for link in links}
    across = {box.id: box.x for each in drawn(acyclic) for box in each.boxes}
    assert all(across[old] < across[new] for old, new in acyclic)
