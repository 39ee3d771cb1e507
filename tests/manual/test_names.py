"""A class name has one meaning, so that a search for it leads to one place."""

import re
from collections import defaultdict

from hookd.protocol.daemon import GetStatus, Stop
from tests.manual.reference import ROOT


def test_no_public_class_name_is_defined_twice():
    files = defaultdict(list)
    for file in (ROOT / "hookd").rglob("*.py"):
        for name in re.findall(r"^class ([A-Z]\w*)", file.read_text(), flags=re.M):
            files[name].append(str(file.relative_to(ROOT)))
    assert files["Record"] == ["hookd/records.py"]
    assert {name: places for name, places in files.items() if len(places) > 1} == {}


def test_the_requests_that_every_release_answers_keep_their_names_on_the_socket():
    assert (GetStatus.method(), Stop.method()) == ("Status", "Stop")
