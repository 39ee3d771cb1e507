"""Several machines and one table, a step at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pyarrow as pa
import pytest
from msgspec import structs

from hookd.errors import HookdError
from hookd.memories.team.revision import revise, to_team_row
from hookd.memory_format.model import MAX_TEXT_CHARACTERS
from hookd.store import team_table
from hookd.store.team_bucket import DeniedError, OfflineError, RefusedError
from tests.support.home import eventually
from tests.support.s3 import OPEN_BUCKET
from tests.team.machines import new_memory, sync, traces


def row(text="Fine.", **columns):
    return to_team_row(team_table.new_key(), revise(None, new_memory(text))) | columns


def test_machines_that_create_write_and_compact_at_once_lose_nothing(machine, monkeypatch):
    monkeypatch.setattr(team_table, "MOST_FRAGMENTS", 5)
    machines = [machine(f"m{number}") for number in range(4)]

    def deliver(member):
        with suppress(OfflineError):
            member.sync()
        return not member.queued

    def work(number):
        member = machines[number]
        for turn in range(2):
            memory = member.remember("A draft.")
            eventually(lambda: deliver(member))
            member.edit(memory, text=f"Note {number}.{turn}")
            eventually(lambda: deliver(member))

    with ThreadPoolExecutor(len(machines)) as pool:
        list(pool.map(work, range(len(machines))))

    expected = [f"Note {number}.{turn}" for number in range(4) for turn in range(2)]
    assert machine("newcomer").sync().texts == expected
    assert [member.sync().texts for member in machines] == [expected] * len(machines)


def test_two_wordings_written_at_once_are_both_kept(machine, caplog):
    one, other, bystander = machine("one"), machine("other"), machine("bystander")
    memory = one.remember("Deploy on Tuesdays.")
    sync(one, other, bystander)
    one.edit(memory, text="Deploy daily.")
    other.edit(memory, text="Deploy weekly.")
    one.sync(), bystander.sync(), sync(other, one, bystander)
    assert one.texts == ["Deploy daily.", "Deploy weekly."]
    assert one.scope.memories == other.scope.memories == bystander.scope.memories
    assert "reworded on two machines" in caplog.text


def test_a_machine_whose_clock_is_years_ahead_can_be_corrected(machine):
    ahead, right = machine("ahead"), machine("right")
    memory = ahead.remember("Deploy on Tuesdays.", updated="9999-12-31T23:59:59.999999Z")
    sync(ahead, right)
    right.edit(memory, text="Deploy daily.")
    sync(right, ahead)
    assert ahead.texts == right.texts == ["Deploy daily."]


def test_a_commit_whose_answer_was_lost_is_not_repeated_after_a_crash(machine, gateway):
    writer = machine("writer", endpoint=gateway.endpoint)
    writer.remember("First.")
    writer.sync().remember("Second.")
    gateway.mode = "forgetful"
    with pytest.raises(OfflineError):
        writer.sync()
    gateway.mode = "open"

    writer = machine("writer", endpoint=gateway.endpoint)
    assert (writer.queued, writer.table().count_rows()) == (1, 2)
    assert (writer.sync().queued, writer.table().count_rows()) == (0, 2)


def test_a_write_that_changes_nothing_leaves_the_queue(machine):
    writer = machine("writer")
    memory = writer.remember("First.")
    writer.sync().scope.write([writer.scope.memories[memory]])
    assert (writer.sync().queued, writer.table().count_rows()) == (0, 1)


def test_following_an_unchanged_table_is_one_request(machine, gateway):
    member = machine("member", endpoint=gateway.endpoint)
    member.remember("First.")
    member.sync()
    gateway.requests.clear()
    member.sync()
    assert len(gateway.requests) == 1


def test_a_wiped_table_is_refilled_and_the_forgotten_stay_forgotten(machine, server, uri):
    one, other, away = machine("one"), machine("other"), machine("away")
    one.remember("Kept.")
    unwanted = one.remember("Unwanted.")
    sync(one, other, away)
    one.edit(unwanted, forgotten=True)
    sync(one, other)

    server.wipe(uri)
    away.remember("Written meanwhile.")
    sync(away, other)
    assert machine("newcomer").sync().texts == away.texts == ["Kept.", "Written meanwhile."]


def test_the_log_stays_small_and_a_machine_that_was_away_catches_up(machine, monkeypatch):
    monkeypatch.setattr(team_table, "MOST_FRAGMENTS", 4)
    busy, away = machine("busy"), machine("away")
    memory = busy.remember("Version 0.")
    sync(busy, away)
    for number in range(1, 13):
        busy.edit(memory, text=f"Version {number}.")
        busy.sync()
    assert busy.table().count_rows() <= 4
    assert away.sync().texts == ["Version 12."]


def test_a_purge_leaves_no_trace_on_any_machine_or_in_the_bucket(machine, server, uri, monkeypatch):
    monkeypatch.setattr(team_table, "RETENTION", timedelta(microseconds=1))
    one, other = machine("one"), machine("other")
    memory = one.remember("The zebra merger closes in May.")
    one.remember("Kept.")
    sync(one, other)
    other.edit(memory, tags=("queued",))
    assert traces(other.state, "zebra")
    assert any(b"zebra" in content for content in server.files(uri).values())

    one.purge(memory)
    sync(one, other)
    assert traces(one.state, "zebra") == traces(other.state, "zebra") == []
    assert not any(b"zebra" in content for content in server.files(uri).values())
    assert (machine("other").texts, other.queued) == (["Kept."], 0)
    with pytest.raises(HookdError, match="purged for the whole team"):
        other.remember("Imported again.", id=memory)


def test_rows_are_cleaned_and_bad_ones_do_not_stop_the_rest(machine):
    reader = machine("reader")
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    bad = [
        row("x" * (MAX_TEXT_CHARACTERS + 1)),
        row("\u200b"),
        row(id="../outside"),
        row(id=None),
        row(tier="imperial"),
        row(history="{"),
        row(history=None),
        row(history='{"wordings":[],"changes":{},"fields":{"applies_to":7}}'),
        row(updated="yesterday"),
        row(tags=[None]),
        row(tags=[str(number) for number in range(100)]),
    ]
    untidy = row(f"Use\x1b {token} in CI.", author="Two\nlines", supersedes=["docs/adr/0001.md"], id="untidy")
    rows = [*bad, untidy, row(key="it's"), row(key=None, text="No key.")]
    reader.database().create_table(team_table.NAME, pa.Table.from_pylist(rows, team_table.SCHEMA))

    assert reader.sync().texts == ["Fine.", "Use [REDACTED] in CI."]
    assert (reader.scope.memories["untidy"].author, reader.scope.memories["untidy"].supersedes) == (
        "Two lines",
        (),
    )
    assert reader.exchange.invalid_rows == len(bad)
    assert traces(reader.state, token) == []
    assert machine("reader").sync().table().count_rows() == len(rows)


def test_a_table_of_a_newer_release_is_read_and_left_alone(machine):
    older = machine("older")
    newer = team_table.SCHEMA.append(pa.field("expires", pa.string()))
    older.database().create_table(team_table.NAME, pa.Table.from_pylist([row("From the future.")], newer))
    older.remember("From today.")
    with pytest.raises(RefusedError, match=r"newer release.*upgrade hookd"):
        older.sync()
    assert (older.texts, older.queued) == (["From the future.", "From today."], 1)
    assert older.table().count_rows() == 1


def test_somebody_elses_table_is_left_alone(machine):
    member = machine("member")
    member.database().create_table(team_table.NAME, [{"price": 1}])
    member.remember("First.")
    with pytest.raises(RefusedError, match="not one that this release knows"):
        member.sync()
    assert member.table().to_arrow().to_pylist() == [{"price": 1}]


def test_a_server_that_stops_honouring_conditional_writes_gets_no_more(machine, server, gateway):
    member = machine("member", uri=server.new_uri(OPEN_BUCKET), endpoint=gateway.endpoint)
    member.remember("First.")
    member.sync().remember("Second.")
    gateway.mode = "careless"
    with pytest.raises(RefusedError, match="does not honour conditional writes"):
        member.sync()
    assert (member.queued, member.table().count_rows()) == (1, 1)


def test_keys_that_may_only_read_follow_and_keep_their_writes_queued(machine):
    writer, reader = machine("writer"), machine("reader", profile="reader")
    writer.remember("First.")
    sync(writer, reader)
    reader.remember("Second.")
    writer.remember("Third.")
    writer.sync()
    with pytest.raises(DeniedError, match="403 AccessDenied"):
        reader.sync()
    assert (reader.texts, reader.queued) == (["First.", "Second.", "Third."], 1)


@pytest.mark.parametrize("damage", [lambda data: data[:9], lambda data: data.replace(b"Tues", b"Thur")])
def test_a_damaged_copy_is_fetched_again_and_does_not_spread(machine, damage):
    member = machine("member")
    member.remember("Deploy on Tuesdays.")
    member.sync().remember("Queued.")
    for path in member.state.glob("team/*/copy.lance/data/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert machine("member").texts == ["Queued."]
    assert (
        machine("member").sync().texts == machine("other").sync().texts == ["Deploy on Tuesdays.", "Queued."]
    )


def test_a_damaged_line_of_the_queue_is_set_aside_and_the_rest_delivered(machine, caplog):
    member = machine("member")
    member.remember("First."), member.remember("Second.")
    [queue] = member.state.glob("team/*/queue.jsonl")
    queue.write_bytes(b"\xff" + queue.read_bytes())
    machine("member").sync()
    assert machine("other").sync().texts == ["Second."]
    assert traces(member.state, "First.")
    assert "cannot be read" in caplog.text


def test_a_quiet_table_lets_go_of_purged_text_once_its_versions_are_old(machine, server, uri, monkeypatch):
    def in_bucket():
        return any(b"zebra" in content for content in server.files(uri).values())

    member = machine("member")
    memory = member.remember("The zebra merger closes in May.")
    member.sync().purge(memory)
    member.sync()
    assert in_bucket()

    monkeypatch.setattr(team_table, "RETENTION", timedelta(seconds=1))
    eventually(lambda: machine("member").sync() and not in_bucket())


def test_globs_need_no_new_column_and_outlast_an_edit_by_a_release_without_them(machine):
    writer, reader = machine("writer"), machine("reader")
    memory_id = writer.remember("Migrations must be reversible.", applies_to=("db/**",), ranked=True)
    assert "applies_to" not in writer.sync().table().schema.names
    held = writer.scope.replica.revisions[memory_id]
    seen = structs.replace(held, memory=structs.replace(held.memory, applies_to=(), ranked=False))
    writer.table().add(
        [to_team_row(team_table.new_key(), revise(seen, seen.memory.changed(text="Reworded.")))]
    )
    found = reader.sync().scope.memories[memory_id]
    assert (found.text, found.applies_to, found.ranked) == ("Reworded.", ("db/**",), True)
    reader.edit(memory_id, applies_to=())
    sync(reader, writer)
    assert writer.scope.memories[memory_id].applies_to == ()
