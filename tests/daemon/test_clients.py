"""Clients that misbehave cost themselves a reply, and nobody else anything."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.agents.claude.payloads import decode_event
from hookd.protocol import wire
from hookd.protocol.daemon import GetStatus
from tests.support.documents import MONEY, MONEY_PROMPT, SHOP
from tests.support.home import KEYWORDS_ONLY, PATIENCE_SECONDS


@pytest.fixture(scope="module")
def shop(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    return root


def exchange(home, data):
    with home.connect() as connection:
        connection.sendall(data)
        with suppress(OSError):
            connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()[wire.HEADER_BYTES :]


def hook_call(root, seconds=60, via="settings", **fields):
    header = f"hook\0deadline={time.monotonic() + seconds}\0via={via}\0\0".encode()
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(root), "prompt": MONEY_PROMPT} | fields
    return wire.frame(header + json.dumps(event).encode())


def test_slow_clients_hold_nobody_up(hookd, shop):
    stalled = [hookd.connect() for _ in range(100)]
    for connection in stalled:
        connection.sendall(b"\0\0\1\0half")
    assert hookd.ask(shop, MONEY_PROMPT).sources == [MONEY]
    for connection in stalled:
        connection.close()


def test_a_half_closed_client_is_answered(hookd, shop):
    assert MONEY.encode() in exchange(hookd, hook_call(shop, session_id="half-closed"))


def test_an_oversized_request_is_refused_before_it_is_read(hookd):
    assert b"over 16 MB" in exchange(hookd, b"\xff\xff\xff\xff")


@pytest.mark.parametrize(
    ("payload", "complaint"),
    [
        (b"", b"malformed"),
        (b'{"version":"0","method":"Dance","arguments":{}}', b"does not know"),
        (b'{"version":"0","method":"Show","arguments":{"name":3}}', b"malformed"),
        (b'{"version":"\xff","method":"Status","arguments":{}}', b"malformed"),
        (b'{"version":"0","method":"Sync","arguments":{"folder":"L25vd2hlcmU="}}', b"not a folder"),
        pytest.param(
            b'{"version":"0","method":"Status","arguments":' + b"[" * 100_000, b"malformed", id="deep"
        ),
    ],
)
def test_a_malformed_request_gets_one_error(hookd, payload, complaint):
    assert complaint in exchange(hookd, wire.frame(payload))


@settings(max_examples=60)
@given(st.sampled_from([b"", wire.HOOK_MARK, b"hook\0deadline=", b"hook\0\0{"]), st.binary(max_size=60))
def test_nonsense_never_brings_the_daemon_down(hookd, start, rest):
    exchange(hookd, wire.frame(start + rest))
    assert hookd.call(GetStatus()).running


@pytest.mark.parametrize("deadline", [b"nan", b"inf", b"soon"])
def test_a_deadline_that_is_no_time_is_refused(deadline):
    with pytest.raises(ValueError):
        wire.decode_hook_call(b"hook\0deadline=" + deadline + b"\0\0{}")


def test_half_an_emoji_and_null_fields_do_not_cost_the_prompt():
    payload = b'{"hook_event_name":"UserPromptSubmit","prompt":"cents \\ud83d \xff","agent_id":null,"new":1}'
    event = decode_event(wire.HookCall(payload))
    assert (event.prompt, event.session.subagent) == ("cents ? \ufffd", "")


def test_a_late_prompt_is_counted_and_its_record_is_not_taken_as_shown(hookd, shop):
    late = hookd.call(GetStatus()).prompts.late
    assert exchange(hookd, hook_call(shop, seconds=-1, session_id="late")) == b""
    assert hookd.call(GetStatus()).prompts.late == late + 1
    assert hookd.ask(shop, MONEY_PROMPT, "late").sources == [MONEY]


def test_the_person_is_told_once_when_prompts_keep_being_late(home):
    root = home.project(SHOP)
    home.run("start")
    for _ in range(5):
        exchange(home, hook_call(root, seconds=-1))
    assert ["hookd doctor" in home.start(root).message for _ in range(2)] == [True, False]


def test_two_registrations_of_the_hook_brief_once(hookd, shop):
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "twins"}
    with ThreadPoolExecutor() as pool:
        replies = pool.map(
            lambda via: exchange(hookd, hook_call(shop, via=via, **start)), ["plugin", "settings"]
        )
    assert sorted(map(bool, replies)) == [False, True]


def test_many_conversations_each_get_their_answer(hookd, shop):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: hookd.ask(shop, MONEY_PROMPT).sources, range(24))) == [[MONEY]] * 24


def test_prompts_and_commands_are_answered_while_a_prompt_is_in_flight(home):
    """A prompt stays in flight for as long as a stand-in detector keeps its connection open."""
    with socket.create_server(("127.0.0.1", 0)) as detector, ThreadPoolExecutor() as pool:
        detector.settimeout(PATIENCE_SECONDS)
        url = f"http://127.0.0.1:{detector.getsockname()[1]}"
        home.configure(f'{KEYWORDS_ONLY}[detector]\nurl = "{url}"\ntimeout_ms = 60000\n')
        root = home.project(SHOP)
        home.run("sync", cwd=root)

        held = pool.submit(home.ask, root, MONEY_PROMPT)
        with detector.accept()[0]:
            detector.close()  # Later prompts find no detector, and do without it.
            assert [home.ask(root, MONEY_PROMPT).sources for _ in range(3)] == [[MONEY]] * 3
            assert home.call(GetStatus()).prompts.answered == 3
            assert not held.done()
        assert held.result().sources == [MONEY]
