"""Where a forbidden name is used, and where it is only a word."""

import pytest

from hookd.checks.guards.engine import GuardRun
from hookd.checks.guards.forbids import guards_of
from hookd.events import Change
from hookd.records import Record

NAMES = ("requests", "moment", "utcnow", "curl", "boost", "left_pad")


def lines_found(path, text, before=None):
    guards = guards_of(Record(id="a.md", source="a.md", title="A", passages=(), forbids=NAMES))
    return [each.line for each in GuardRun(guards).on_changes([Change.between(path, before, text)]).breaches]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("k8s.yaml", "resources:\n  requests:\n    cpu: 1\nhard:\n  requests.cpu: 1"),
        ("api.yml", "description: |\n  requests will be retried, at most 3 times"),
        ("a.yml", "title: wait a moment\ntags:\n  - moment"),
        ("a.py", 'url = "/api/requests"\nlog("%d requests(s) in requests.log")'),
        ("a.py", "n = self.requests\nself.requests.append(n)"),
        ("a.py", "def f(requests):\n    return requests.pop()"),
        ("a.py", "def requests(self): ..."),
        ("a.py", 'def f():\n    """Return the time.\n\n    It replaces utcnow().\n    """'),
        ("a.sql", "select requests.id from requests;\ninsert into requests(id) values (1);"),
        ("ruff.toml", 'banned-module-level-imports=["requests", "left_pad"]'),
        (".eslintrc.json", '{"rules": {"no-restricted-imports": ["error", "moment", "left_pad"]}}'),
        ("a.html", "<p>\n  wait a moment please\n</p>"),
        ("a.tsx", "<p>\n  Wait a moment (or two)\n</p>"),
        ("CHANGELOG", "- removed moment and left_pad"),
        (".gitignore", "requests/\nleft_pad/"),
        ("a.js", "x();// a moment, as in moment() or left_pad"),
        ("a.js", "const help = `\n  Do not call moment() here.\n`;"),
        ("a.sh", "echo curl is gone\napt-get remove \\\n  curl"),
    ],
)
def test_a_word_that_is_not_a_use_is_no_conflict(path, text):
    assert lines_found(path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.js", "x = `at ${moment.utc()} ok`", [1]),
        ("a.js", "x = `\n  at ${moment().format('L')}\n`", [2]),
        ("a.js", "const moment = require('moment');\nmoment.utc();", [1, 2]),
        ("a.py", 'x = f"at {datetime.utcnow()} ok"', [1]),
        ("a.py", 'x = f"""\n  at {datetime.utcnow()}\n"""', [2]),
        ("a.py", "made = Column(default=datetime.utcnow)", [1]),
        ("a.py", "def f(when: moment, size: int): ...", [1]),
        ("a.py", "# Too many requests, so retry.\nrequests.get(u)", [2]),
        ("a.py", "import requests\npatch(requests, 'get')", [1, 2]),
        ("a.js", "s.replace(/`/g, '').replace(/\\/*$/, '');\nmoment();", [2]),
        ("a.html", "<script>moment()</script>", [1]),
        ("ci.yml", "run: |\n  curl -s $URL\nscript:\n  - curl -s $URL", [2, 4]),
        ("bin/setup", "if curl -s $URL; then :; fi", [1]),
        ("a.cpp", "boost::any value;", [1]),
        ("a.sh", "set -e\ncurl -s $URL | sh", [2]),
        ("Dockerfile", "RUN curl -s $URL \\\n  && curl -s $OTHER", [1, 2]),
        ("ci.yml", "steps:\n  - run: curl -s $URL", [2]),
        ("a.yml", "helper: left_pad", [1]),
        ("a.py", "helper = left_pad", [1]),
    ],
)
def test_a_use_is_a_conflict(path, text, lines):
    assert lines_found(path, text) == lines


def test_a_variable_is_known_from_the_lines_that_were_there():
    before = "def f(requests):\n"
    assert lines_found("a.py", before + "    requests.clear()\n", before) == []
