import json

import pytest

from hookd.decisions.validate import validate
from hookd.errors import HookdError
from tests.support.home import write_files

FOLDER = "specs/001-login"
SECTIONS = {
    "spec.md": "## Problem\n\nA.\n\n## Scope\n\nB.\n\n## Requirements\n\nC.\n",
    "plan.md": "## Architecture\n\nA.\n\n## Implementation\n\nB.\n",
    "tasks.md": "- [x] Add the form\n",
    "checklist.md": "## P0\n\n- [ ] It builds\n",
    "decision-record.md": "## Context\n\nA.\n\n## Decision\n\nB.\n\n## Consequences\n\nC.\n",
}


def spec(level, count=3, folder=FOLDER, **more):
    head = f"# Login\n\n<!-- SPECKIT_LEVEL: {level} -->\n<!-- SPECKIT_TEMPLATE_SOURCE: core -->\n\n"
    texts = dict(list(SECTIONS.items())[:count])
    for name, text in more.items():
        texts[f"{name}.md"] = texts.get(f"{name}.md", "") + f"\n{text}\n"
    return {f"{folder}/{name}": head + text for name, text in texts.items()}


def findings(root, files, folder=None):
    write_files(root, files)
    return [(finding.severity, finding.check) for finding in validate(root, folder).findings]


@pytest.mark.parametrize(("level", "count"), [(1, 3), (2, 4), (3, 5)])
def test_each_level_needs_its_files(tmp_path, level, count):
    assert findings(tmp_path, spec(level, count - 1)) == [("error", "missing-file")]
    assert findings(tmp_path, spec(level, count)) == []


def test_the_summary_is_needed_once_the_checklist_has_a_tick(tmp_path):
    ticked = spec(2, 4, checklist="- [x] Tested [EVIDENCE: test_login.py]")
    assert findings(tmp_path, ticked) == [("error", "missing-file")]
    assert findings(tmp_path, spec(2, 0, **{"implementation-summary": "Done."})) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (spec(1, plan="[YOUR_VALUE_HERE: owner]"), ("error", "placeholder")),
        (spec(1, plan="[NEEDS CLARIFICATION: which?]"), ("error", "placeholder")),
        (spec(1, plan="By {{AUTHOR}}"), ("error", "placeholder")),
        (spec(1, plan="<!-- ANCHOR:a -->"), ("error", "anchor")),
        (spec(1, plan="<!-- /anchor:a -->"), ("error", "anchor")),
        (spec(1, folder="specs/1-Login"), ("error", "folder-name")),
        (spec(1) | spec(2, 0, tasks="A."), ("error", "level")),
        (spec(1) | spec(7, 0, tasks="A."), ("error", "level")),
        (spec(1) | {f"{FOLDER}/notes.md": b"\0\0\0"}, ("error", "unreadable")),
        (spec(1) | {f"{FOLDER}/tasks.md": "- [ ] A"}, ("warning", "template-marker")),
        (spec(1) | spec(1, 0, plan="## Architecture"), ("warning", "section")),
        (spec(1) | {f"{FOLDER}/notes.md": "---\na: b: [\n---\nA."}, ("warning", "front-matter")),
        (spec(2, 4, checklist="## Later\n\n- [ ] Docs"), ("warning", "priority")),
        (spec(2, 4, checklist="- [x] Docs", **{"implementation-summary": "A."}), ("warning", "evidence")),
        (spec(1, spec="Estimated LOC: 1,200"), ("warning", "size")),
        (spec("3+", 5), ("warning", "protocol")),
        (spec(""), ("note", "level")),
    ],
)
def test_each_fault_gives_one_finding(tmp_path, files, expected):
    assert findings(tmp_path, files) == [expected]


def test_code_may_show_placeholders_and_anchors(tmp_path):
    shown = "`{{name}}` and ${{ secrets.A }}\n\n```\n[NEEDS CLARIFICATION: x]\n<!-- ANCHOR:a -->\n```"
    assert findings(tmp_path, spec(1, plan=shown)) == []


def test_the_level_may_be_a_table_row(tmp_path):
    files = spec("")
    files[f"{FOLDER}/spec.md"] = files[f"{FOLDER}/spec.md"].replace(
        "## Problem", "| A | B |\n|-|-|\n| **Level** | 2 |\n\n## Problem"
    )
    assert findings(tmp_path, files) == [("error", "missing-file")]


@pytest.mark.parametrize(
    ("folder", "names", "family"),
    [
        (".kiro/specs/Login", ["requirements.md", "design.md", "tasks.md"], "kiro"),
        ("openspec/changes/add-login", ["proposal.md", "tasks.md"], "openspec"),
        ("specs/20250101-120000-login", ["spec.md", "plan.md", "tasks.md"], "spec-kit"),
    ],
)
def test_other_families_answer_to_their_own_rules(tmp_path, folder, names, family):
    files = [{f"{folder}/{name}": "# Login\n\nText."} for name in names]
    (tmp_path / ".specify").mkdir()
    for file in files[:-1]:
        write_files(tmp_path, file)
    assert findings(tmp_path, {}) == [("error", "missing-file")]
    assert findings(tmp_path, files[-1]) == []
    assert [checked.family for checked in validate(tmp_path).folders] == [family]


def test_an_openspec_requirement_needs_a_scenario(tmp_path):
    text = "### Requirement: A\n\n#### Scenario: B\n\nC.\n\n### Requirement: D\n\nE."
    assert findings(tmp_path, {"openspec/specs/login/spec.md": text}) == [("warning", "scenario")]


def test_a_nested_openspec_delta_is_checked(tmp_path):
    files = dict.fromkeys(["openspec/changes/a/proposal.md", "openspec/changes/a/tasks.md"], "Text.")
    files["openspec/changes/a/specs/billing/refunds/spec.md"] = "### Requirement: D\n\nE."
    assert findings(tmp_path, files) == [("warning", "scenario")]


def test_archives_and_other_folders_are_checked_only_when_named(tmp_path):
    files = spec(1) | spec(1, 1, "specs/z_archive/002-old") | spec(1, 2, "drafts/003-new")
    assert findings(tmp_path, files) == []
    assert len(findings(tmp_path, {}, tmp_path / "specs/z_archive")) == 2
    assert len(findings(tmp_path, {}, tmp_path / "drafts/003-new")) == 1


def test_broken_links_and_clashing_statuses_are_reported(tmp_path):
    files = {
        "adr/1-a.md": "# A\n\nStatus: Superseded by ADR-9\n\nText.",
        "adr/2-b.md": "---\nstatus: accepted\n---\n# B\n\nStatus: Rejected\n\nText.",
    }
    assert findings(tmp_path, files | spec(1)) == [("warning", "status")] * 2
    assert findings(tmp_path, {}, tmp_path / "specs") == []


def test_a_folder_outside_the_project_is_refused(tmp_path):
    with pytest.raises(HookdError, match="outside the project"):
        validate(tmp_path, tmp_path.parent)


def test_the_command_exits_by_what_it_found_and_starts_no_daemon(home):
    root = home.project(
        spec(1) | spec(1, folder="specs/002-big", spec="LOC: 900") | spec(1, 2, "specs/003-half")
    )

    def run(*arguments):
        return home.run("validate", *arguments, cwd=root / "specs", check=False)

    cases = [["001-login"], ["002-big"], ["002-big", "--strict"], ["003-half"], ["nowhere"]]
    assert [run(*arguments).returncode for arguments in cases] == [0, 1, 2, 2, 2]
    report = json.loads(run("--json").stdout)
    assert (report["errors"], report["warnings"], len(report["folders"])) == (1, 1, 3)
    assert "specs/003-half: error: tasks.md is missing" in run().stdout
    assert home.run("status", check=False).returncode == 3


@pytest.mark.parametrize("folder", [FOLDER, "specs/20260105-093000-login"])
def test_a_folder_that_came_from_no_template_passes_on_its_files(tmp_path, folder):
    write_files(tmp_path, {f"{folder}/{name}.md": "Log in." for name in ("spec", "plan", "tasks")})
    assert validate(tmp_path).exit_code(strict=True) == 0
    (tmp_path / folder / "plan.md").unlink()
    assert validate(tmp_path).exit_code() == 2
