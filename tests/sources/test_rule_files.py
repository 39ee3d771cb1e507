"""The rules of Copilot and Windsurf, and negated globs."""

import pytest

from hookd.checks.guards.engine import applies_to
from hookd.checks.guards.forbids import guards_of
from hookd.recall.files import claims_on
from tests.recall.shop import catalog
from tests.sources.reading import record
from tests.sources.test_discovery import find

COPILOT, WINDSURF = ".github/instructions/web/money.instructions.md", ".windsurf/rules/money.md"


def rule(path, fields):
    return record(f"---\n{fields}\n---\nAmounts are whole cents.\n", path)


def test_rule_files_are_found_and_the_tools_other_files_are_not(tmp_path):
    wanted = {COPILOT, WINDSURF, f"web/{WINDSURF}", ".github/copilot-instructions.md", ".windsurfrules"}
    others = [".windsurf/workflows/ship.md", ".github/prompts/ship.prompt.md"]
    assert set(find(tmp_path, [*wanted, *others]).files) == wanted


@pytest.mark.parametrize(
    ("path", "fields", "comes"),
    [
        (".github/copilot-instructions.md", "", "always"),
        ("web/.github/copilot-instructions.md", "", ("web/**",)),
        (COPILOT, 'applyTo: "**"', "always"),
        (COPILOT, "applyTo: '**/*.{ts,tsx},api/**'", ("**/*.{ts,tsx}", "api/**")),
        (COPILOT, "applyTo: **/*.py", ("**/*.py",)),
        (COPILOT, "description: Prices", ()),
        (".windsurfrules", "", "always"),
        (WINDSURF, "trigger: always_on\nglobs: *.py", "always"),
        (WINDSURF, "trigger: glob\nglobs: *.py, api/**", ("*.py", "api/**")),
        (WINDSURF, "trigger: model_decision\nglobs: *.py", ()),
        (WINDSURF, "trigger: manual", "named"),
        (f"web/{WINDSURF}", "trigger: glob\nglobs: *.ts, !gen/**", ("web/**/*.ts", "!web/gen/**")),
    ],
)
def test_a_rule_comes_as_its_tool_would_bring_it(path, fields, comes):
    found = rule(path, fields)
    how = "always" if found.is_always_on_rule else "named" if found.only_when_named else found.governs
    assert (found.kind, how) == ("rule", comes)


def test_a_rule_with_no_heading_is_named_after_its_file():
    assert rule(COPILOT, "applyTo: api/**").title == "Money"


@pytest.mark.parametrize(
    ("globs", "governed"),
    [
        ('"src/**,!src/gen/**"', ["src/a.py"]),
        ('["!src/gen/**", "src/**"]', ["src/a.py"]),
        ("\n  - src/**\n  - !src/gen/**", ["src/a.py"]),
        ("[src/**, !**/gen/**]", ["src/a.py"]),
        ("!src/gen/", ["src/a.py", "b.py"]),
        ('"**, !src/gen/**"', ["src/a.py", "b.py"]),
    ],
)
def test_a_negated_glob_holds_for_quotations_and_for_guards(globs, governed):
    found = rule(COPILOT, f"forbids: float\napplyTo: {globs}")
    paths, corpus, (guard,) = ["src/a.py", "src/gen/a.py", "b.py"], catalog(found).corpus, guards_of(found)
    assert [path for path in paths if claims_on(corpus, path)] == governed
    assert [path for path in paths if applies_to(guard, path)] == governed
