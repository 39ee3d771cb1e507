"""`hookd decide` writes a file that fits its neighbours, and changes only the old one's status."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hookd.decisions.writing.decide import Decider
from hookd.errors import HookdError
from hookd.records import Status
from hookd.sources.reader import read_document
from tests.support.documents import adr
from tests.support.home import write_files

TEXT = "We will use cents."
BLOCK = '<project-memory>\n<memory source="adr/1-a.md" title="A">\nUse floats.\n</memory>\n</project-memory>'
NYGARD = (
    "# 7. Use floats\n\nDate: 2020-01-02\n\n## Status\n\nAccepted\n\n## Context\n\nA.\n\n## Decision\n\nB.\n"
)
# For each style: the old file, its text, the change to it, the new file, and its text.
STYLES = {
    "adr-tools": (
        "doc/adr/0007-use-floats.md",
        NYGARD,
        ("Accepted", "Superseded by [ADR-8](0008-use-cents.md)"),
        "doc/adr/0008-use-cents.md",
        "# 8. Use cents\n\nDate: TODAY\n\n## Status\n\nAccepted\n\nSupersedes [ADR-7](0007-use-floats.md)\n\n"
        "## Context\n\n## Decision\n\nWe will use cents.\n",
    ),
    "MADR 4": (
        "docs/decisions/0007-floats.md",
        '---\nnav_order: 7\nstatus: "accepted"\ndate: 2020-01-02\ndecision-makers: the board\n'
        "forbids: [x]\n---\n# Use floats\n\n## Decision Outcome\n\nB.\n",
        ('"accepted"', '"superseded by [ADR-8](0008-use-cents.md)"'),
        "docs/decisions/0008-use-cents.md",
        '---\nnav_order: 8\nstatus: "accepted"\ndate: TODAY\n---\n\n# Use cents\n\n'
        "Supersedes [ADR-7](0007-floats.md)\n\n## Decision Outcome\n\nWe will use cents.\n",
    ),
    "log4brains": (
        "docs/adr/20200102-floats.md",
        "# Use floats\n\n- Status: accepted\n- Deciders: all\n- Date: 2020-01-02\n\n## Decision\n\nB.\n",
        ("accepted", "superseded by [COMPACT-use-cents](COMPACT-use-cents.md)"),
        "docs/adr/COMPACT-use-cents.md",
        "# Use cents\n\n- Status: accepted\n- Date: TODAY\n"
        "- Supersedes [20200102-floats](20200102-floats.md)\n\n## Decision\n\nWe will use cents.\n",
    ),
    "a table, and a status that says more": (
        "adrs/ADR_007_use_floats.md",
        "# ADR-007: Use floats\n\n| Field | Value |\n| --- | --- |\n| Status | Approved in 2020 |\n"
        "| Author | the board |\n\n## Decision\n\nB.\n",
        ("Approved in 2020", "Superseded by [ADR-8](ADR_008_use_cents.md) (was Approved in 2020)"),
        "adrs/ADR_008_use_cents.md",
        "# ADR-008: Use cents\n\n| Field | Value |\n| --- | --- |\n| Status | Accepted |\n\n"
        "Supersedes [ADR-7](ADR_007_use_floats.md)\n\n## Decision\n\nWe will use cents.\n",
    ),
    "two fields on a line, a waiting field, and a folder each": (
        "adr/07-floats/README.md",
        "# Use floats\n\n**Status:** ✅ Accepted | **Deciders:** the board\n\n**Superseded by:** N/A\n\n"
        "## Decision\n\nB.\n",
        (
            "✅ Accepted | **Deciders:** the board\n\n**Superseded by:** N/A",
            "Superseded | **Deciders:** the board\n\n**Superseded by:** [ADR-8](../08-use-cents/README.md)",
        ),
        "adr/08-use-cents/README.md",
        "# Use cents\n\n**Status:** ✅ Accepted | **Deciders:**\n\n"
        "Supersedes [ADR-7](../07-floats/README.md)\n\n## Decision\n\nWe will use cents.\n",
    ),
    "German": (
        "adr/007-zahlen.md",
        "# Zahlen\n\nDatum: 02.01.2020\n\n## Status\n\nAngenommen\n\n## Entscheidung\n\nB.\n",
        ("Angenommen", "Ersetzt durch [ADR-8](008-use-cents.md)"),
        "adr/008-use-cents.md",
        "# Use cents\n\nDatum: DOTTED\n\n## Status\n\nAngenommen\n\nErsetzt [ADR-7](007-zahlen.md)\n\n"
        "## Entscheidung\n\nWe will use cents.\n",
    ),
    "reStructuredText": (
        "docs/decisions/0007-floats.rst",
        "#########\n7. Floats\n#########\n\n:Status: Accepted\n\nDecision\n********\n\nB.\n",
        ("Accepted", "Superseded by `ADR-8 <0008-use-cents.rst>`_"),
        "docs/decisions/0008-use-cents.rst",
        "############\n8. Use cents\n############\n\n:Status: Accepted\n\n"
        "Supersedes `ADR-7 <0007-floats.rst>`_\n\nDecision\n********\n\nWe will use cents.\n",
    ),
    "AsciiDoc": (
        "adr/0007-floats.adoc",
        "= ADR 0007 - Floats\n:author: the board\n:status: accepted\n\n== Decision\n\nB.\n",
        ("accepted", "superseded by xref:0008-use-cents.adoc[ADR-8]"),
        "adr/0008-use-cents.adoc",
        "= ADR 0008 - Use cents\n:status: accepted\n\nSupersedes xref:0007-floats.adoc[ADR-7]\n\n"
        "== Decision\n\nWe will use cents.\n",
    ),
    "no status": (
        "adr/0007-floats.md",
        "# Floats\nSome words.\n\n## Decision\n\nB.\n",
        ("# Floats\n", "# Floats\n\nStatus: Superseded by [ADR-8](0008-use-cents.md)\n\n"),
        "adr/0008-use-cents.md",
        "# Use cents\n\n* Status: Accepted\n* Supersedes [ADR-7](0007-floats.md)\n\n"
        "## Decision\n\nWe will use cents.\n",
    ),
}


def with_today(text):
    for name, form in {"TODAY": "%Y-%m-%d", "COMPACT": "%Y%m%d", "DOTTED": "%d.%m.%Y"}.items():
        text = text.replace(name, date.today().strftime(form))
    return text


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    return tmp_path / "shop"


def decide(folder, title="Use cents", text=TEXT, **options):
    return Decider(bytes(folder), title, **options).write(text)


def everything_in(root):
    return {path: path.read_bytes() for path in root.parent.rglob("*") if path.is_file()}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_both_files_are_in_the_project_s_own_style(root, style, ending):
    old_path, old, (before, after), new_path, new = STYLES[style]
    write_files(root, {old_path: old.replace("\n", ending).encode()})
    assert decide(root, supersedes=[old_path]).source == with_today(new_path)
    assert (root / with_today(new_path)).read_bytes().decode() == with_today(new).replace("\n", ending)
    marked = with_today(old.replace(before, after)).replace("\n", ending)
    assert (root / old_path).read_bytes().decode() == marked


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_the_old_file_keeps_its_encoding(root, encoding):
    old = "# Größe\n\n## Statut\n\nAccepté\n\n## Décision\n\nDéjà décidé."
    write_files(root, {"adr/1-a.md": old.encode(encoding)})
    decide(root, supersedes=["1"])
    expected = old.replace("Accepté", "Remplacé par [ADR-2](2-use-cents.md)")
    assert (root / "adr/1-a.md").read_bytes() == expected.encode(encoding)


def test_a_project_with_no_decision_starts_a_folder_and_hookd_follows_the_chain(hookd):
    root = hookd.project({"README.md": "# Shop\n"})
    first = hookd.json("decide", "Use floats", "--text", "Prices are floats.", cwd=root)
    assert first["source"] == "docs/decisions/0001-use-floats.md"
    said = hookd.run("decide", "Use cents", "--text", TEXT, "--supersedes", "ADR-1", cwd=root).stdout
    assert said.splitlines()[:2] == [
        "Wrote docs/decisions/0002-use-cents.md (accepted)",
        "Marked docs/decisions/0001-use-floats.md as superseded",
    ]
    hookd.run("sync", cwd=root)
    assert hookd.json("show", "ADR-1", cwd=root)["superseded_by"] == ["docs/decisions/0002-use-cents.md"]
    hookd.run("validate", cwd=root)
    hookd.run("audit", "--strict", cwd=root)


def test_without_a_text_the_editor_opens(home):
    root = home.project()
    home.env["VISUAL"] = "sed -i.old 's/^Use cents$/Whole cents only./'"
    assert (
        "## Decision\n\nWhole cents only.\n"
        in (root / home.json("decide", "Use cents", cwd=root)["source"]).read_text()
    )


def test_a_template_gives_the_sections_and_the_text_s_headings_fill_them(root):
    template = (
        "# NUMBER. TITLE\n\nStatus: [proposed | accepted]\n\n## Context\n\n[Why]\n\n## Decision\n\n[What]\n\n"
        "## Security impact\n\n[Any]\n\n## Links <!-- optional -->\n"
    )
    write_files(root, {".adr-dir": "log\n", "log/templates/template.md": template})
    text = "Cents.\n\n# Background\n\nFloats drift.\n\n## Status\n\nRejected\n\n## Security impact\n\nNone."
    assert (root / decide(root, text=text).source).read_text() == (
        "# 1. Use cents\n\nStatus: accepted\n\n## Context\n\nFloats drift.\n\n### Status\n\nRejected\n\n"
        "## Decision\n\nCents.\n\n## Security impact\n\nNone.\n"
    )


def test_the_number_follows_every_name_in_the_series(root):
    files = {
        "adr/0001-a.md": NYGARD,
        "adr/rejected/0003-b.md": NYGARD,
        "adr/0004-c.pdf": "",
        "adr/oauth29.png": "",
    }
    write_files(root, files | {"adr/9999-template.md": "# [Title]\n"})
    assert decide(root).source == "adr/0005-use-cents.md"
    assert decide(root, status="declined").source == "adr/rejected/0006-use-cents.md"


def test_decisions_made_at_once_get_different_numbers(root):
    with ThreadPoolExecutor(4) as pool:
        labels = list(pool.map(lambda number: decide(root, f"Choice {number}").label, range(4)))
    assert sorted(labels) == ["ADR-1", "ADR-2", "ADR-3", "ADR-4"]


def test_only_one_of_several_at_once_supersedes_a_record(root):
    write_files(root, {"adr/0007-a.md": NYGARD})
    deciders = [Decider(bytes(root), f"Choice {number}", supersedes=["7"]) for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        errors = [each.exception() for each in [pool.submit(decider.write, TEXT) for decider in deciders]]
    assert sorted("superseded already" in str(error) for error in errors) == [False, True, True]
    assert len(list((root / "adr").iterdir())) == 2


def test_if_the_old_file_cannot_be_written_the_new_one_is_taken_back(root, monkeypatch):
    def fail(path, content):
        raise OSError(28, "No space left on device")

    write_files(root, {"adr/0007-a.md": NYGARD})
    before = everything_in(root)
    monkeypatch.setattr("hookd.decisions.writing.decide.replace_file", fail)
    with pytest.raises(HookdError, match="No space left"):
        decide(root, supersedes=["7"])
    assert everything_in(root) == before


@pytest.mark.parametrize(
    "words", ["می\u200cخواهیم", "क्\u200dष", "👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3", "שלום\u200f"]
)
def test_invisible_characters_that_spell_something_are_kept(root, words):
    decided = decide(root, f"Say {words}", f"We say {words} to a\u200dll\u202e.")
    written = (root / decided.source).read_text()
    assert f"# 1. Say {words}\n" in written
    assert f"We say {words} to all.\n" in written


@pytest.mark.parametrize(
    "history",
    [
        "| Date | Status |\n| --- | --- |\n| 2020-01-02 | Proposed |\n| 2020-02-03 | Accepted |",
        "| Status | Date | By |\n|:--|:--|:--|\n| Accepted | 2020-02-03 | A |\n| Proposed | 2020-01-02 | B |",
        "- 2020-01-02: Proposed\n- 2020-02-03: Accepted",
    ],
)
def test_a_history_of_statuses_is_neither_copied_nor_rewritten(root, history):
    old = NYGARD.replace("Accepted", history)
    write_files(root, {"adr/0007-a.md": old})
    new = (root / decide(root, supersedes=["7"]).source).read_text()
    assert ("Accepted" in new, "Proposed" in new, "2020" in new) == (True, False, False)
    marked = old.replace(history, f"Superseded by [ADR-8](0008-use-cents.md)\n\n{history}")
    assert (root / "adr/0007-a.md").read_text() == marked


def test_a_new_archgate_record_has_the_keys_that_archgate_requires(root):
    def front_matter(decided):
        return yaml.safe_load((root / decided.source).read_text().split("---")[1])

    (root / ".archgate/adrs").mkdir(parents=True)
    required = {"title": "Use cents", "rules": False, "status": "accepted"}
    assert front_matter(decide(root)) == {"id": "GEN-001", "domain": "general"} | required
    keys = 'id: BE-004\ntitle: Floats\ndomain: backend\nrules: true\nfiles: ["*.ts"]'
    old = f"---\n{keys}\n---\n\n## Decision\n\nB.\n"
    write_files(root, {".archgate/adrs/BE-004-floats.md": old})
    decided = decide(root, supersedes=["BE-004"])
    assert front_matter(decided) == {"id": "BE-005", "domain": "backend"} | required
    assert decided.notes[0].endswith("add any that apply: files")


LOG4BRAINS = (
    "project:\n  adrFolder: ./docs/adr\n  packages:\n    - name: web\n      adrFolder: ./web/docs/adr\n"
)


def test_the_first_record_of_a_log4brains_package_has_its_status_in_a_list(root):
    write_files(root, {".log4brains.yml": LOG4BRAINS, "web/a.js": ""})
    decided = decide(root / "web", status="proposed")
    assert (decided.source, decided.notes) == (with_today("web/docs/adr/COMPACT-use-cents.md"), [])
    assert (root / decided.source).read_text().startswith("# Use cents\n\n- Status: proposed\n- Date: ")


def test_a_status_that_log4brains_would_miss_gets_a_note(root):
    write_files(root, {".log4brains.yml": LOG4BRAINS, "docs/adr/20200102-a.md": NYGARD})
    assert '"- Status: proposed"' in decide(root, status="proposed").notes[0]


def test_a_package_of_a_monorepo_has_its_own_series(root):
    write_files(root, {"docs/adr/0001-a.md": NYGARD, "web/docs/adr/0001-b.md": NYGARD, "web/src/a.js": ""})
    assert decide(root / "web/src", supersedes=["1"]).superseded == ["web/docs/adr/0001-b.md"]
    assert decide(root).source == "docs/adr/0002-use-cents.md"


def test_a_proposal_retires_nothing(root):
    write_files(root, {"adr/0007-a.md": NYGARD})
    decided = decide(root, status="proposed", supersedes=["adr-7"])
    assert (decided.superseded, (root / "adr/0007-a.md").read_text()) == ([], NYGARD)
    assert "stays in force" in decided.notes[0]


def test_a_credential_is_not_written(root):
    decided = decide(root, text="Connect with PASSWORD=hunter2hunter2 for now.")
    assert "hunter2" not in (root / decided.source).read_text()
    assert "credential" in decided.notes[0]


@pytest.mark.parametrize(
    ("files", "options", "remedy"),
    [
        ({}, {"title": " ?! "}, "give one"),
        ({}, {"title": "x" * 500}, "shorten it"),
        ({}, {"text": " \n"}, "say what was decided"),
        ({}, {"status": "superseded"}, "choose from accepted"),
        ({}, {"supersedes": ["ADR-3"]}, "see hookd list"),
        (
            {"adr/1-a.md": adr("A", "A.", "Superseded by ADR-2"), "adr/2-b.md": adr("B", "B.")},
            {"supersedes": ["1"]},
            "2-b.md instead",
        ),
        ({"adr/1-a.md": NYGARD.encode("utf-16")}, {"supersedes": ["1"]}, "save it as UTF-8"),
        ({"adr/use-cents.md": adr("Use cents", "A.")}, {}, "choose another title"),
        ({}, {"text": BLOCK}, "take that out"),
        ({}, {"text": f"As it says:\n{BLOCK}"}, "take that out"),
        ({}, {"text": "Cents.\n\n```\nnever closed"}, "never closed"),
        ({"adr/1-a.rst": "A\n====\n\nA.\n"}, {"text": "a\nb\n  c"}, "not be valid reStructuredText"),
        ({"adr/0001-a.md": adr("A", "A.")}, {"title": "ADR-1 again"}, "would be taken for ADR-1"),
        ({"adr/0001-a.md": NYGARD}, {"number": 1}, "choose a free one"),
        ({}, {"number": -1}, "choose one from 0"),
        ({"adr/20200102-a.md": NYGARD}, {"number": 3}, "not numbered"),
        ({"README.md": "# Shop\n\nIt sells.\n"}, {"supersedes": ["README.md"]}, "not a decision record"),
        ({"docs/qa/adr-001-review.md": "# Review\n\nIt jammed.\n"}, {"supersedes": ["ADR-1"]}, "hookd list"),
        (
            {"keps/12-a/README.md": "# KEP-12: A\n\nA.\n", "keps/12-a/kep.yaml": "status: implemented\n"},
            {"supersedes": ["KEP-12"]},
            "kept in keps/12-a/kep.yaml",
        ),
        (
            {"peps/pep-0012.rst": "PEP: 12\nTitle: A\nStatus: Final\n\nAbstract\n========\n\nA.\n"},
            {"supersedes": ["PEP-12"]},
            "pep-0012.rst:3 say: Status: Superseded",
        ),
        ({".adr-dir": "../elsewhere"}, {}, "outside the project"),
        ({".adr-dir": ".git/hooks"}, {}, "name another folder"),
        ({".hookd.toml": '[index]\nexclude = ["docs/"]'}, {}, "name another folder"),
    ],
)
def test_a_refusal_names_the_remedy_and_writes_nothing(root, files, options, remedy):
    write_files(root, files)
    before = everything_in(root)
    with pytest.raises(HookdError, match=remedy):
        decide(root, **options)
    assert everything_in(root) == before


def test_a_link_does_not_lead_the_file_out_of_the_project(root):
    (root.parent / "elsewhere").mkdir()
    (root / "docs").symlink_to(root.parent / "elsewhere")
    with pytest.raises(HookdError, match="outside the project"):
        decide(root)


PIECES = [
    "../",
    "\n",
    "# ",
    "---",
    '"',
    ": ",
    "Status",
    "Rejected",
    "é",
    "決定",
    "```",
    "<!--",
    "|",
    "a b",
    "9. ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(style=st.sampled_from(list(STYLES)), title=TEXTS, text=TEXTS)
def test_any_title_and_text_give_one_accepted_decision_or_a_refusal(tmp_path_factory, style, title, text):
    root = tmp_path_factory.mktemp("any") / "shop"
    path, old = STYLES[style][:2]
    write_files(root, {path: old, ".git/keep": ""})
    before = everything_in(root)
    try:
        source = decide(root, f"Use {title}", f"Cents {text}").source
    except HookdError:
        assert everything_in(root) == before
    else:
        assert everything_in(root).keys() - before.keys() == {root / source}
        assert source.split("/")[0] == path.split("/")[0]
        [record] = read_document(source, (root / source).read_bytes()).records
        assert record.status is Status.ACCEPTED


def test_one_record_with_headings_of_its_own_is_not_the_style(root):
    usual = {f"docs/adr/000{n}-a.md": adr("A", "We use A.") for n in (1, 2)}
    write_files(root, usual | {"docs/adr/0003-b.md": adr("B", "B.").replace("## Decision", "## Proposal")})
    decide(root)
    written = (root / "docs/adr/0004-use-cents.md").read_text()
    assert "## Decision" in written
    assert "Proposal" not in written
