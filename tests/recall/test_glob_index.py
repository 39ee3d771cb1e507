"""The index finds exactly what trying every glob finds."""

from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.memory_format.model import Memory
from hookd.recall.glob_index import GlobIndex
from hookd.recall.globs import Glob, read_globs
from hookd.sources.families.memory import to_record

NAMES = st.lists(st.sampled_from(["a", "b", "ab", ".c", "[a]", "]", "é"]), min_size=1, max_size=2).map(
    "".join
)
PIECES = st.sampled_from(
    ["a", "b", ".c", "é", "/", "/", "*", "*", "**/", "?", "[a]", "[!b]", "[]a]", "[", "{a,b}"]
)
PATTERNS = st.lists(PIECES, min_size=1, max_size=5).map("".join)


def records_with(declared):
    return [
        to_record(Memory(id=f"rule{number}", text="Keep it.", applies_to=tuple(patterns)))
        for number, patterns in enumerate(declared)
    ]


@settings(max_examples=300)
@given(st.lists(st.lists(PATTERNS, max_size=6), max_size=6), st.lists(NAMES, min_size=1, max_size=4))
def test_no_matching_glob_is_ruled_out(declared, path):
    records = records_with(declared)
    everything = [(glob, text, r) for r in records for text in r.governs for glob in read_globs(text)]
    assert list(GlobIndex(records).matching(path)) == [each for each in everything if each[0].matches(path)]


def test_few_globs_of_any_shape_are_tried(monkeypatch):
    shapes = ("**/area{}/**", "**/*.kind{}", "**/name{}_*.py", "**/*part{}*/*.py", "**/components/x{}?*")
    index = GlobIndex(records_with([shape.format(number) for shape in shapes] for number in range(400)))
    tried, matches = [], Glob.matches
    monkeypatch.setattr(Glob, "matches", lambda glob, path: tried.append(glob) or matches(glob, path))
    found = index.matching(["src", "components", "area77", "name312_test.py"])
    assert [pattern for _, pattern, _ in found] == ["**/area77/**", "**/name312_*.py"]
    assert len(tried) < 200
