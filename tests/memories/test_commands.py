"""Memories through the real daemon, commands and hooks."""

import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import msgspec
import pytest

from hookd.errors import HookdError
from hookd.memory_format import file_format
from hookd.memory_format.model import Memory
from hookd.protocol.daemon import GetStatus
from hookd.protocol.memories import Export, Forget, Remember
from hookd.protocol.recall import Search
from hookd.protocol.records import ListRecords, Show, Sync
from hookd.records import Tier
from tests.changes.project import Agent
from tests.memories.support import at, contents, holders
from tests.support.home import KEYWORDS_ONLY, eventually

# What is remembered, and a question that has no word in common with it.
SUBJECTS = {
    "Invoices are immutable once issued.": "can a bill be changed",
    "Photos are resized into thumbnails.": "shrinking pictures",
    "Dogs may come to the office.": "pets at work",
    "Passwords are hashed with argon2.": "storing login secrets",
    "Cafeterias serve lunch at noon.": "where to eat food",
    "Airplane tickets need approval.": "booking a flight",
    "Doctors sign every prescription.": "physician and medicine",
    "Cars park in the basement garage.": "leaving my vehicle",
    "Songs stream as compressed audio.": "playing music",
    "Salaries are paid monthly.": "when do wages arrive",
    "Storms and rain cancel outdoor events.": "bad weather",
    "Children attend kindergarten.": "kids at school",
    "Soccer matches happen on Sundays.": "football games",
    "Attorneys review each contract.": "lawyers and legal agreements",
    "Roses and tulips get watered daily.": "garden flowers",
    "Novels can be borrowed from the library.": "lending books",
}


def stored(home, root):
    return {each.source for each in home.call(ListRecords(**at(root), captured=True))}


def test_sixteen_agents_each_find_at_once_what_they_wrote(hookd):
    root = hookd.project()

    def write_then_read(number, text):
        source = hookd.call(Remember(**at(root), text=text, tags=(f"subject{number}",))).source
        for query in (SUBJECTS[text], text.split()[0]):
            assert source in [hit.source for hit in hookd.call(Search(**at(root), query=query, limit=3))], (
                query
            )
        assert [r.source for r in hookd.call(ListRecords(**at(root), topic=f"subject{number}"))] == [source]
        return source, hookd.call(Remember(**at(root), text="Everybody says this.")).source

    with ThreadPoolExecutor(len(SUBJECTS)) as agents:
        own, repeated = zip(*agents.map(write_then_read, count(), SUBJECTS), strict=True)
    assert len(set(repeated)) == 1
    assert stored(hookd, root) == {*own, *repeated}


def test_a_memory_from_remember_to_purge(hookd):
    root = hookd.project({"docs/adr/0001-money.md": "# Money as floats\n\nStatus: accepted\n\nUse floats.\n"})
    options = ("--type", "decision", "--tag", "money", "--supersedes", "docs/adr/0001-money.md")
    said = hookd.run("remember", "-", *options, cwd=root, input="Invoice amounts are integer cents.\n").stdout
    source = said.split()[1]
    assert hookd.call(Show(**at(root), name="docs/adr/0001-money.md")).status == "superseded"
    assert hookd.ask(root, "Should invoice amounts be integer cents?").sources[0] == source

    hookd.env["VISUAL"] = f"{sys.executable} -c \"import sys; open(sys.argv[1], 'a').write('Always.')\""
    edited = hookd.json("edit", source, cwd=root)["memory"]
    del hookd.env["VISUAL"]
    assert (edited["text"], edited["tags"]) == ("Invoice amounts are integer cents.\nAlways.", ["money"])

    hookd.run("checkpoint", "create", "one", cwd=root)
    hookd.run("export", "notes", cwd=root)
    hookd.run("forget", source, cwd=root)
    assert hookd.call(Show(**at(root), name="docs/adr/0001-money.md")).status == "accepted"
    (root / "docs/adr/0001-money.md").unlink()
    before = contents(root)
    hookd.run("checkpoint", "restore", "one", cwd=root)
    assert contents(root) == before
    assert [each.source for each in hookd.call(ListRecords(**at(root)))] == [source]

    hookd.run("forget", "--purge", source, cwd=root)
    refused = hookd.run("forget", "--undo", source, cwd=root, check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert hookd.json("import", "notes", cwd=root)["added"] == 1


@pytest.mark.parametrize("where", [{}, {"share": True}, {"tier": Tier.CONSTITUTIONAL}], ids=str)
def test_what_was_typed_reaches_claude_whole(hookd, where):
    root = hookd.project()
    text = (
        "Put <!-- prettier-ignore --> above tables, as [the guide](https://example.com/tables) says.\n"
        '<!-- is how a comment starts, and <memory source="x"> is how an element does.'
    )
    source = hookd.call(Remember(**at(root), text=text, **where)).source
    assert hookd.call(Show(**at(root), name=source)).text.endswith(text)
    said = hookd.start(root) if "tier" in where else hookd.ask(root, "Put prettier-ignore above tables?")
    assert [memory["text"].strip() for memory in said.memories] == [text.replace("<memory", "&lt;memory")]


def test_an_edit_made_meanwhile_is_not_overwritten_and_the_draft_is_kept(hookd, monkeypatch):
    root = hookd.project()
    source = hookd.call(Remember(**at(root), text="First.")).source
    editor = f"{sys.executable} -m hookd edit {source} Meanwhile. && echo 'In the editor.' >"
    monkeypatch.setitem(hookd.env, "VISUAL", editor)
    monkeypatch.setitem(hookd.env, "TMPDIR", str(root))
    refused = hookd.run("edit", source, cwd=root, check=False)
    (draft,) = root.glob("hookd-*.md")
    assert (refused.returncode, draft.read_text()) == (1, "In the editor.\n")
    assert "was changed while" in refused.stderr and str(draft) in refused.stderr
    assert hookd.call(Show(**at(root), name=source)).text == "Meanwhile."


@pytest.mark.parametrize("tier", [Tier.TEMPORARY, Tier.DEPRECATED])
def test_remembering_a_withdrawn_memory_again_brings_it_into_use(hookd, tier):
    root, long_ago = hookd.project(), "2020-01-01T00:00:00Z"
    old = Memory(id="abcd", text="Staging is frozen.", tier=tier, created=long_ago, updated=long_ago)
    (hookd.path / "old.md").write_bytes(file_format.render(old))
    hookd.run("import", hookd.path / "old.md", cwd=root)
    assert hookd.call(Search(**at(root), query="staging frozen")) == []
    hookd.call(Remember(**at(root), text=old.text))
    assert [hit.source for hit in hookd.call(Search(**at(root), query="staging frozen"))] == [old.source]


def test_a_purge_reaches_the_reports_and_the_last_prompt_of_every_project(home):
    home.configure(KEYWORDS_ONLY)
    here, other = home.project(), home.project()
    kept = home.json("report", cwd=home.project())["path"]
    text = "The zanzibar cluster is reached through the bastion."
    source = home.call(Remember(**at(here), text=text, scope="user")).source
    for root in (here, other):
        assert home.ask(root, "How is the zanzibar cluster reached through the bastion?").sources == [source]
        home.run("report", cwd=root)
    home.call(Forget(**at(here), id=source, purge=True))
    for root in (here, other):
        assert "zanzibar" not in home.run("why", "--json", cwd=root, check=False).stdout
    home.run("stop")
    assert holders(home.state, b"zanzibar") == []
    assert os.path.exists(kept)


def test_a_purge_reaches_the_last_change_that_was_checked(hookd):
    root = hookd.project()
    text = "The zanzibar service uses RQ instead of Celery."
    source = hookd.call(Remember(**at(root), text=text, type="decision")).source
    assert Agent(hookd, root).run("pip install celery").sources == [source]
    assert "zanzibar" in hookd.run("why", "--change", cwd=root).stdout
    hookd.call(Forget(**at(root), id=source, purge=True))
    assert "zanzibar" not in hookd.run("why", "--change", "--json", cwd=root, check=False).stdout


def test_a_shared_memory_is_one_file_that_a_teammate_finds(hookd):
    root = hookd.project()
    request = Remember(**at(root), text="Releases are cut on Tuesdays.", type="decision", share=True)
    shared = hookd.call(request)
    assert hookd.call(Search(**at(root), query="Tuesdays"))[0].source == shared.source
    assert (hookd.call(request).source, stored(hookd, root)) == (shared.source, set())
    assert hookd.call(Export(**at(root), directory=os.fsencode(root / "out"))).written == 0
    with pytest.raises(HookdError, match="delete the file"):
        hookd.call(Forget(**at(root), id=shared.id))

    hookd.call(Remember(**at(root), text="Releases are cut daily.", supersedes=(shared.id,), share=True))
    teammate = hookd.project({f".hookd/{name}": text for name, text in contents(root / ".hookd").items()})
    hookd.call(Sync(**at(teammate)))
    assert hookd.call(Show(**at(teammate), name=shared.source)).status == "superseded"


def test_a_shared_memory_names_the_stored_one_that_means_the_same(hookd):
    root = hookd.project()
    stored = hookd.call(Remember(**at(root), text="Never deploy to production on Fridays."))
    request = Remember(**at(root), text="Production deployments are forbidden on a Friday.", share=True)
    assert hookd.call(request).similar.id == stored.id


def test_sharing_the_text_of_a_forgotten_file_writes_a_new_one(hookd):
    root = hookd.project()
    request = Remember(**at(root), text="Releases are cut on Tuesdays.", share=True)
    first = root / hookd.call(request).source
    first.write_text(first.read_text().replace("type:", "forgotten: true\ntype:"))
    again = hookd.call(request)
    assert [each.source for each in hookd.call(ListRecords(**at(root)))] == [again.source]


@pytest.mark.parametrize("link", [".hookd", ".hookd/memories"])
def test_sharing_never_writes_through_a_link(hookd, tmp_path, link):
    root = hookd.project()
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(tmp_path)
    with pytest.raises(HookdError, match="is a link"):
        hookd.call(Remember(**at(root), text="Stay inside.", share=True))
    assert list(tmp_path.iterdir()) == []


def test_memories_outlast_kill_9_and_the_deletion_of_the_state_folder(home):
    home.configure(KEYWORDS_ONLY)
    root, acknowledged = home.project(), set()
    home.run("start")
    home.call(Remember(**at(root), text="I am the release manager.", type="identity", scope="user"))

    def write_until_killed(agent):
        with suppress(OSError, msgspec.DecodeError):
            for number in count():
                acknowledged.add(home.call(Remember(**at(root), text=f"Note {number} by {agent}")).source)

    pid = home.call(GetStatus()).pid
    with ThreadPoolExecutor() as agents:
        agents.map(write_until_killed, range(4))
        try:
            eventually(lambda: len(acknowledged) >= 12)
        finally:
            os.kill(pid, signal.SIGKILL)
    home.run("start")
    survivors = stored(home, root)
    assert survivors > acknowledged

    home.state.rename(home.path / "trash")
    shutil.rmtree(home.path / "trash")
    eventually(lambda: len(list(home.state.glob("exports/*/*.md"))) == len(survivors))
    home.run("start")
    assert stored(home, root) == survivors
    assert "release manager" in home.start(home.project()).context
