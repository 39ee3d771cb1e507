"""JSON with comments, patches, and payloads of any shape."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.agents import agent_named, jsonc
from hookd.agents.patches import patch_applied
from hookd.events import Change, Event, Hunk, Session
from hookd.protocol.wire import HookCall
from tests.agents.shop import GUESTS
from tests.support.guests import patch

KEYS = st.sampled_from(["a", "b", "c", "//", ",}"])
LEAVES = st.sampled_from([None, 2, "/* x */", 'é\\"', ",]"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)
OBJECTS = st.dictionaries(KEYS, VALUES)
GAPS = st.sampled_from(["", " ", "\n  ", ' // kept, "{\n', "/* kept ] */"])


def written(value, draw):
    """Any way of writing a value."""
    if not isinstance(value, dict | list):
        return draw(GAPS) + json.dumps(value) + draw(GAPS)
    if isinstance(value, dict):
        members, brackets = (
            [f"{written(key, draw)}:{written(each, draw)}" for key, each in value.items()],
            "{}",
        )
    else:
        members, brackets = [written(each, draw) for each in value], "[]"
    comma = "," * (bool(members) and draw(st.booleans()))
    return draw(GAPS) + brackets[0] + ",".join(members) + comma + draw(GAPS) + brackets[1] + draw(GAPS)


@settings(max_examples=300)
@given(OBJECTS, OBJECTS, st.data())
def test_an_edit_gives_the_wanted_value_and_keeps_every_comment(before, after, data):
    text = written(before, data.draw)
    assert jsonc.loads(text) == before
    edited = jsonc.rewritten(text, after)
    assert jsonc.loads(edited) == after
    assert edited.count("kept") == text.count("kept")


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]))
def test_plain_json_stays_plain(before, after, indent):
    assert json.loads(jsonc.rewritten(json.dumps(before, indent=indent), after)) == after


def test_a_patch_gives_a_change_for_each_file():
    text = patch(
        *(
            "*** Update File: a b.py",
            "@@ def f():",
            " x",
            "-y",
            "+*** Add File: no",
            "@@",
            "+z",
            "*** End of File",
        ),
        *("*** Delete File: c.py", "*** Add File: c.py", "+c", "+"),
    )
    for form in (text, text.replace("\n", "\r\n"), f"apply_patch <<'EOF'\n{text}EOF\n"):
        edited = patch_applied("", Session(), form)
        assert edited.changes == (
            Change("a b.py", (Hunk("x\ny\n", "x\n*** Add File: no\n"), Hunk("", "z\n"))),
            Change.between("c.py", None, "c\n\n"),
        )
        assert set(edited.unseen) == {"c.py"}


@pytest.mark.parametrize("name", GUESTS)
@given(data=st.data())
def test_a_field_of_any_type_is_no_error(name, data):
    """The fields and the names are the words that the agent's own module has."""
    agent = agent_named(name)
    with open(type(agent).decode.__code__.co_filename) as source:
        words = st.sampled_from(sorted(set(re.findall(r'"(\w+)"', source.read()))))
    fields = data.draw(st.dictionaries(words, words | VALUES | st.dictionaries(words, VALUES), min_size=12))
    event_name = data.draw(st.sampled_from(list(agent.setup().events)))
    call = HookCall(json.dumps(fields | {"hook_event_name": event_name}).encode(), name=event_name)
    event = agent.decode(call)
    assert isinstance(event, Event) and event.name == event_name
    assert b"text" in agent.encode(call, event, "text", "")
