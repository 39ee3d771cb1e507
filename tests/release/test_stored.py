"""What a release wrote to the disk, today's code reads: every text and every field."""

import shutil
import urllib.request
from contextlib import closing

import pytest

from tests.release.machine import MONEY_PROMPT, TEAM_URI, Machine, read, released_key
from tests.support.home import write_files
from tests.support.s3 import SeaweedFS

PROJECT = ["old", "new", "rule", "foreign", "identity", "preference", "temporary"]
USER = ["user-identity", "user-preference", "user-decision", "user-fact"]
THUMBNAILS = "docs/adr/0003-thumbnails.md"


@pytest.fixture(scope="module")
def made(release):
    """What the release itself said of each memory when it was stored, by the name that `pin.py` gave it."""
    return read(release, "memories.json")


def assert_same(found, released):
    """Fields that were added since the release are ignored."""
    assert {name: found.get(name) for name in released} == released


def assert_holds(machine, made, names, **where):
    for name in names:
        found = machine.result("GetMemory", id=made[name]["memory"]["id"], **where)
        assert found["scope"] == made[name]["scope"]
        assert_same(found["memory"], made[name]["memory"])


def listed(machine, made, **where):
    """The names of the memories that a project sees."""
    names = {each["source"]: name for name, each in made.items()}
    return {names[record["source"]] for record in machine.result("ListRecords", captured=True, **where)}


@pytest.fixture(scope="module", params=["store", "exports"], ids=["table alone", "markdown backup alone"])
def upgraded(release, request):
    """The daemon mends either copy of the store from the other, so each is tried without the other."""
    with Machine(release.name) as machine:
        machine.restore(release, request.param)
        machine.run("sync")
        yield machine


def test_the_same_repository_at_the_recorded_path_has_its_memories_without_adopt(upgraded, made):
    assert_holds(upgraded, made, PROJECT)
    # A temporary memory may have expired by the time that this runs.
    assert listed(upgraded, made) | {"temporary"} == {*PROJECT, *USER}


def test_another_project_has_the_users_memories_alone(upgraded, made):
    other = upgraded.project()
    assert_holds(upgraded, made, USER, folder=other)
    assert listed(upgraded, made, folder=other) == set(USER)


def test_a_stored_memory_is_found_and_still_replaces_the_old_one(upgraded, made):
    best = upgraded.result("Search", query="when do couriers collect")[0]
    assert best["source"] == made["new"]["source"]
    assert upgraded.result("Show", name=made["old"]["source"])["superseded_by"] == [best["id"]]


def test_a_stored_memory_can_be_tied_to_files(release, made):
    with Machine(release.name) as machine:
        machine.restore(release, "store")
        machine.run("start")
        machine.result("Edit", id=made["new"]["memory"]["id"], applies_to=["src/couriers/**"])
        machine.run("stop")
        shutil.rmtree(machine.state / "exports")
        machine.run("sync")
        assert machine.result("Show", name=made["new"]["source"])["governs"] == ["src/couriers/**"]
        assert_holds(machine, made, set(PROJECT) - {"new"})


def test_a_forgotten_memory_can_be_brought_back_and_a_purged_one_cannot(upgraded, made):
    [found] = upgraded.result("ListForgotten")
    assert_same(found["memory"], made["forgotten"]["memory"])
    purged = {"folder": upgraded.shop, "id": made["purged"]["memory"]["id"]}
    assert upgraded.send("UndoForget", purged).get("error")


def test_a_project_that_is_gone_can_be_adopted(upgraded, made):
    heir = upgraded.project()
    others = upgraded.result("ListOtherProjects", folder=heir)
    [blog] = [other for other in others if other["path"].endswith("/blog")]
    upgraded.result("Adopt", folder=heir, key=blog["key"])
    assert_holds(upgraded, made, ["elsewhere"], folder=heir)


@pytest.fixture(scope="module")
def empty(release):
    """It knows the shop and has its checkpoint, but holds no memory that could stand in for a file's."""
    with Machine(release.name) as machine:
        machine.restore(release, "store/projects", "checkpoints")
        machine.run("start")
        yield machine


def test_a_checkpoint_is_restored(empty, made):
    assert not listed(empty, made) & set(PROJECT)
    [checkpoint] = empty.json("checkpoint", "list")
    assert_same(checkpoint, {"name": "before the sale", "memories": len(PROJECT), "problem": ""})
    empty.run("checkpoint", "restore", "before the sale")
    assert_holds(empty, made, PROJECT)


@pytest.mark.parametrize(("scope", "names"), [("project", PROJECT), ("user", USER)])
def test_an_export_is_imported(release, empty, made, scope, names):
    root = empty.project()
    imported = empty.json("import", release / "export" / scope, "--scope", scope, cwd=root)
    assert (imported["added"], imported["problems"]) == (len(names), [])
    assert_holds(empty, made, names, folder=root)


def test_a_shared_memory_file_is_indexed(release, empty, made):
    root, memory = empty.project(), made["shared"]["memory"]
    shutil.copytree(release / "shared", root / ".hookd/memories")
    empty.result("Sync", folder=root)
    shown = empty.result("Show", folder=root, name=made["shared"]["source"])
    assert memory["text"] in shown["text"]
    assert_same(
        shown, {"kind": memory["type"]} | {name: memory[name] for name in ("tags", "tier", "namespace")}
    )


def test_a_project_stays_paused_and_a_record_muted(release, empty):
    root = empty.project(read(release, "repository.json")["files"])
    controls = (release / "controls.json").read_bytes()
    write_files(empty.state, {f"controls/{released_key(str(root))}.json": controls})
    empty.result("Sync", folder=root)
    assert_same(empty.result("Mute", folder=root), {"paused": True, "muted": [THUMBNAILS]})
    assert empty.ask(root, MONEY_PROMPT).sources == []
    empty.run("resume", cwd=root)
    assert empty.ask(root, MONEY_PROMPT).sources


def test_a_teams_local_copy_and_queue_are_read_without_the_server(release, made):
    with Machine(release.name) as machine:
        machine.restore(release)
        machine.restore_team(release, machine.dead_endpoint)
        machine.join_team(machine.dead_endpoint)
        machine.run("sync")
        assert_holds(machine, made, ["team", "team-queued"])
        assert listed(machine, made) == {"team", "team-queued"}
        assert machine.result("Status")["team"]["queued"] == 1


def test_a_new_member_reads_a_teams_table_and_writes_to_it(release, made):
    with closing(SeaweedFS()) as server, Machine(release.name) as machine:
        server.start()
        bucket, direct = release / "team/bucket", urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for path in filter(lambda path: path.is_file(), bucket.rglob("*")):
            url = f"{server.endpoint}/{TEAM_URI.removeprefix('s3://')}/{path.relative_to(bucket)}"
            binary = {"Content-Type": "application/octet-stream"}
            direct.open(urllib.request.Request(url, path.read_bytes(), binary, method="PUT")).close()
        machine.restore(release)
        machine.join_team(server.endpoint, server.credentials)
        machine.run("sync")
        machine.wait_for_team("following", queued=0)
        assert_holds(machine, made, ["team"])
        assert listed(machine, made) == {"team"}
        machine.result("Remember", text="Receipts are printed on request.", scope="team")
        machine.wait_for_team("following", queued=0)
