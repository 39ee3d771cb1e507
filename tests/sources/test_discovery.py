import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.sources.discovery import walk
from hookd.sources.discovery.walk import MAX_FILE_BYTES, affects_discovery, discover
from tests.support.documents import access_to
from tests.support.home import write_files


def find(root, files=(), include=(), exclude=(), within=()):
    write_files(root, files if isinstance(files, dict) else dict.fromkeys(files, "Text."))
    return discover(access_to(root, include, exclude), within)


def test_documents_are_found_and_nothing_else(tmp_path):
    wanted = {
        "a.md",
        "b/C.MD",
        "b/f.rst",
        "b/g.ADOC",
        "b/d.markdown",
        "b/e f's.mdx",
        ".cursorrules",
        "openspec/config.yaml",
    }
    found = find(tmp_path, [*wanted, "b/code.py", "notes.txt"])
    assert (set(found.files), found.skipped, sorted(found.folders)) == (wanted, {}, ["", "b", "openspec"])


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference")
def test_ignore_rules_agree_with_git(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    names = [
        "a.md",
        "b.local.md",
        "keep.local.md",
        "tmp/a.md",
        "top.md",
        "private.md",
        "gen/a.md",
        "gen/keep.md",
    ]
    files = {f"{folder}{name}": "Text." for folder in ("", "web/", "web/deep/") for name in names}
    files[".gitignore"] = "# notes\n*.local.md\n!keep.local.md\ntmp/\n/top.md\ngen/*\n!gen/keep.md\n[\n!\n"
    files["web/.gitignore"] = "!b.local.md\r\ndeep/**/a.md\r\n!tmp/\r\n"
    files[".git/info/exclude"] = "private.md"
    found = find(tmp_path, files)
    listed = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard", "*.md"], cwd=tmp_path, text=True
    )
    assert set(found.files) == set(listed.split())


@pytest.mark.parametrize("ignore", ["", "*", "*.md", "docs/\n.*/\nspecs/*\nopenspec"])
def test_known_folders_are_read_even_when_hidden_or_ignored(tmp_path, ignore):
    known = {
        "docs/adr/1.md",
        "specs/001-a/spec.md",
        "openspec/specs/build/spec.md",
        ".kiro/specs/a/design.md",
        ".kiro/steering/a.md",
        ".cursor/rules/a/b.mdc",
        ".specify/memory/constitution.md",
        ".opencode/specs/001-a/memory/a.md",
        ".opencode/skill/system-spec-kit/constitutional/a.md",
        ".hookd/memories/a.md",
    }
    others = [".specify/templates/a.md", ".opencode/agent/a.md", ".github/x/a.md", ".idea/a.md", ".hidden.md"]
    found = find(tmp_path, {".gitignore": ignore, **dict.fromkeys([*known, *others], "Text.")})
    assert set(found.files) == known


def test_hidden_folders_of_plans_and_guidance_are_read_unless_ignored(tmp_path):
    read = {".planning/ROADMAP.md", ".planning/adr/1.md", "web/.agents/conventions.md"}
    others = [".agents/skills/pdf/SKILL.md", ".planning/.cache/a.md", ".learnings/a.md", ".notes/a.md"]
    found = find(tmp_path, {".gitignore": ".learnings/", **dict.fromkeys([*read, *others], "Text.")})
    assert set(found.files) == read


def test_a_file_singled_out_in_a_known_folder_stays_ignored(tmp_path):
    found = find(tmp_path, {".gitignore": "*.private.md", "adr/1.md": "", "adr/2.private.md": ""})
    assert (set(found.files), found.skipped) == ({"adr/1.md"}, {"adr/2.private.md": "ignored by git"})


def test_folders_named_by_adr_tools_are_read(tmp_path):
    files = {".adr-dir": ".meta/why\n", ".log4brains.yml": "project:\n  adrFolder: './.log/x'\n"}
    found = find(tmp_path, files | dict.fromkeys([".meta/why/1.md", ".meta/a.md", ".log/x/2.md"], ""))
    assert set(found.files) == {".meta/why/1.md", ".log/x/2.md"}


def test_trees_that_are_not_the_projects_own_are_left_out_with_a_reason(tmp_path):
    folders = ["node_modules", "web/dist", "vendor", "env", "sub", ".claude/worktrees", "specs/001-a/scratch"]
    files = [f"{folder}/docs/adr/1.md" for folder in folders]
    found = find(tmp_path, [*files, "env/pyvenv.cfg", "sub/.git", "docs/build/how.md"])
    assert set(found.files) == {"docs/build/how.md"}
    assert (set(found.skipped), found.warnings) == ({f"{folder}/" for folder in folders}, {})


def test_what_claude_code_loads_is_left_out(tmp_path):
    files = {f"hop{n}.md": f"See @hop{n + 1}.md." for n in range(1, 6)}
    files |= {"CLAUDE.md": "@hop1.md `@code.md` me@mail.md @docs/my\\ notes.md\n```\n@code.md\n```"}
    files |= {".claude/CLAUDE.md": "@../adr/1.md", ".claude/rules/a.md": "@../../adr/2.md"}
    files |= {".claude/rules/b.md": "---\npaths: ['*.go']\n---\n@../../adr/3.md", "web/guide.md": "@more.md"}
    rest = ["code.md", "mail.md", "docs/my notes.md", "adr/1.md", "adr/2.md", "adr/3.md", "web/more.md"]
    write_files(tmp_path, files | dict.fromkeys([*rest, "AGENTS.md", "CLAUDE.local.md"], ""))
    (tmp_path / "web/CLAUDE.md").symlink_to("guide.md")
    assert set(find(tmp_path).files_shown_to("claude")) == {"hop5.md", "code.md", "mail.md", "AGENTS.md"}
    assert {"CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/a.md", "hop1.md"} <= find(tmp_path).files.keys()


def test_include_brings_back_and_exclude_wins(tmp_path):
    back = {".notes/a/b.md", "AGENTS.md", "vendor/ours/a.md", ".claude/rules/go.md"}
    files = dict.fromkeys(
        [*back, ".notes/old.md", "vendor/b.md", "adr/1.md", "CLAUDE.md", "node_modules/AGENTS.md"], ""
    )
    files[".claude/rules/go.md"] = "---\npaths: ['*.go']\n---"
    include = (".notes/", "AGENTS.md", "CLAUDE.md", "vendor/ours/**", ".claude/rules/")
    assert set(find(tmp_path, files, include, exclude=("old.md", "adr/")).files_shown_to("claude")) == back


def test_symlinks_never_lead_out_loop_or_repeat(tmp_path):
    root = tmp_path / "project"
    write_files(
        tmp_path, dict.fromkeys(["out/a.md", "project/z/real.md", "project/.store/b.md", "project/.env"], "")
    )
    links = {"a.md": "z/real.md", "alias": "z", "z/up": "..", "away": "../out", "out.md": "../out/a.md"}
    links |= {"self.md": "self.md", "gone.md": "no.md", "env.md": ".env", "one": ".store", "two": ".store"}
    for name, target in (links | {".store/again": "."}).items():
        (root / name).symlink_to(target)
    found = find(root)
    assert (set(found.files), found.warnings) == ({"z/real.md", "one/b.md"}, {})
    assert found.skipped["a.md"] == "the same as z/real.md"
    assert "leads out" in found.skipped["away/"]


def test_a_fifo_never_blocks(tmp_path):
    for name in ("pipe.md", ".gitignore", "CLAUDE.md", ".adr-dir", ".git"):
        os.mkfifo(tmp_path / name)
    assert set(find(tmp_path, ["a.md"]).files) == {"a.md"}


def test_an_oversized_file_costs_one_warning(tmp_path):
    found = find(tmp_path, {"big.md": "x" * (MAX_FILE_BYTES + 1), "fits.md": "x" * MAX_FILE_BYTES})
    assert (set(found.files), set(found.warnings)) == ({"fits.md"}, {"big.md"})


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_unreadable_files_and_folders_cost_one_warning_each(tmp_path):
    write_files(tmp_path, dict.fromkeys(["a.md", "b/c.md", "d.md"], ""))
    for name in ("a.md", "b"):
        (tmp_path / name).chmod(0)
    found = find(tmp_path)
    (tmp_path / "b").chmod(0o700)
    assert (set(found.files), set(found.warnings)) == ({"d.md"}, {"a.md", "b/"})


def test_an_undecodable_name_costs_a_printable_warning(tmp_path):
    try:
        (tmp_path / os.fsdecode(b"caf\xe9.md")).touch()
    except OSError:
        pytest.skip("this file system refuses such names")
    assert list(find(tmp_path).warnings) == ["caf\ufffd.md"]


def test_a_file_cannot_pass_for_a_captured_memory(tmp_path):
    assert not find(tmp_path, ["memory:a.md"]).files


def test_past_the_limit_the_shallowest_are_kept_and_the_owner_told(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MAX_DOCUMENTS", 2)
    found = find(tmp_path, ["a/b/deep.md", "y/1.md", "z.md"])
    assert (set(found.files), list(found.warnings)) == ({"y/1.md", "z.md"}, ["./"])


def test_a_home_directory_is_never_walked(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    for root in (tmp_path, tmp_path / "me"):
        found = find(root, ["a.md"])
        assert (found.files, found.folders, list(found.warnings)) == ({}, {}, ["./"])


def test_files_that_steer_discovery_are_known():
    steering = [
        "web/.gitignore",
        "CLAUDE.md",
        ".adr-dir",
        ".git/info/exclude",
        ".claude/rules/a.md",
        ".cursorrules",
    ]
    assert all(map(affects_discovery, steering))
    assert not any(map(affects_discovery, ["docs/a.md", "src/main.py"]))


FOLDERS = st.lists(st.sampled_from(["docs", "adr", ".kiro", "specs", "vendor", "x", ".x"]), max_size=3)
PATHS = st.builds(
    lambda folders, name: "/".join([*folders, name]), FOLDERS, st.sampled_from(["a.md", "b.md"])
)
STEERING = st.sampled_from(
    [(".gitignore", "x/\nb.md"), (".gitignore", "!b.md"), ("CLAUDE.md", "@x/a.md @../a.md")]
)


@settings(max_examples=60)
@given(
    st.lists(PATHS, min_size=1, max_size=10), st.lists(st.tuples(FOLDERS, STEERING), max_size=3), st.data()
)
def test_a_partial_walk_is_the_full_walk_restricted(paths, steering, data):
    files = dict.fromkeys(paths, "") | {
        "/".join([*folders, name]): text for folders, (name, text) in steering
    }
    within = data.draw(
        st.lists(PATHS | FOLDERS.filter(bool).map("/".join) | st.just("link"), min_size=1, max_size=3)
    )

    def restricted(found):
        return {path for path in found if any(f"{path}/".startswith(f"{top}/") for top in within)}

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "link").symlink_to(Path(paths[0]).parent)
        whole, part = find(root, files), find(root, within=within)
        unlisted = discover(access_to(root), within, known=whole.folders)
    assert set(part.files) == restricted(whole.files)
    assert part.skipped == {path: whole.skipped[path] for path in restricted(whole.skipped)}
    assert set(part.folders) == restricted(whole.folders)
    assert unlisted.files.keys() == part.files.keys()
    assert (unlisted.skipped, unlisted.folders.keys()) == (part.skipped, part.folders.keys())


def test_a_page_about_agents_is_no_instruction_file(tmp_path):
    pages = {"docs/agents.md", "docs/providers/claude.md"}
    assert (
        set(find(tmp_path, [*pages, "claude.md", "agents.md", "web/AGENTS.MD"]).files_shown_to("claude"))
        == pages
    )


def test_agents_md_is_read_only_where_claude_code_passes_over_it(tmp_path):
    files = {"a/CLAUDE.md": "Be brief.", "a/AGENTS.md": "Use tabs. @style.md", "a/style.md": ""}
    files |= {"copy/CLAUDE.md": "Be brief.\n", "copy/AGENTS.md": "Be brief."}
    files |= {"alone/AGENTS.md": "@style.md", "alone/style.md": "", ".claude/rules/go.mdc": "Use gofmt."}
    read = {"a/AGENTS.md", "a/style.md", ".claude/rules/go.mdc"}
    assert set(find(tmp_path, files).files_shown_to("claude")) == read
    assert set(find(tmp_path, include=("alone/style.md",)).files_shown_to("claude")) == read | {
        "alone/style.md"
    }


def test_decisions_and_guides_are_found_in_hidden_folders(tmp_path):
    read = {
        ".windsurf/decisions/cache.md",
        ".team/notes/adr/accepted/1.rst",
        ".claude/architecture/ADR-001-yeast.md",
        ".github/CONTRIBUTING.md",
        ".gitlab/security.adoc",
    }
    others = [
        ".windsurf/scratchpad.md",
        ".claude/architecture/notes.md",
        ".claude/skills/adr/SKILL.md",
        ".tool/templates/adr/ADR-001.md",
        ".private/adr/1.md",
        ".team/mine/adr/1.md",
        ".github/ISSUE_TEMPLATE/bug.md",
        ".github/pull_request_template.md",
    ]
    found = find(tmp_path, {".gitignore": ".private/\nmine/", **dict.fromkeys([*read, *others], "Text.")})
    assert set(found.files) == read


def test_frameworks_and_fixtures_are_left_out_until_included(tmp_path):
    own = {"_bmad-output/prd.md", "tests/README.md", "docs/testing/fixtures/how.md", "data/README.md"}
    fixtures = ["tests/fixtures", "pkg/testdata", "web/__fixtures__", "src/test/resources"]
    found = find(tmp_path, [*own, *(f"{folder}/adr/1.md" for folder in ("_bmad", *fixtures))])
    assert set(found.files) == own
    assert found.skipped == {
        "_bmad/": "an agent framework's installed files",
        **{f"{folder}/": "test fixtures" for folder in fixtures},
    }
    assert set(find(tmp_path, include=("pkg/testdata/",)).files) == own | {"pkg/testdata/adr/1.md"}


def test_decisions_in_another_format_cost_one_warning_for_their_folder(tmp_path):
    unread = {"adr/0001-a.org", "adr/0002-b.docx", "adr/0003-c.pdf", "adr/0004-d.html", "docs/guide.tex"}
    found = find(tmp_path, [*unread, "adr/0003-c.md", "adr/flow.png", "app/decisions/form.html", "a.pdf"])
    assert set(found.skipped) == unread
    assert list(found.warnings) == ["adr/"]
    assert found.warnings["adr/"].startswith("0001-a.org and 2 more are in a format that hookd does not read")
    assert not find(tmp_path, exclude=("*.org", "*.docx", "*.html")).warnings


def test_a_submodule_with_decisions_gets_advice_that_works(tmp_path):
    files = {".gitmodules": '[submodule "a"]\n\tpath = lib/a\n[submodule "b"]\n\tpath = b\n'}
    files |= dict.fromkeys(["lib/a/.git", "lib/a/README.md", "lib/a/doc/adr/1.md", "b/.git", "b/a.md"], "")
    assert find(tmp_path, files).warnings == {
        "lib/a/": 'a submodule with decisions; to read them, add "lib/a/doc/adr/" to index.include'
    }
    found = find(tmp_path, include=("lib/a/doc/adr/",))
    assert (set(found.files), found.warnings) == ({"lib/a/doc/adr/1.md"}, {})
    assert not find(tmp_path, exclude=("lib/a/",)).warnings
