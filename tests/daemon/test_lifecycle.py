import json
import os
import shutil
import signal
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.documents import MONEY, MONEY_PROMPT, SHOP
from tests.support.home import Home, eventually
from tests.support.processes import daemons, incidents, the_daemon


def test_status_never_starts_a_daemon(home):
    done = home.run("status", "--json", check=False)
    assert (done.returncode, json.loads(done.stdout)["running"]) == (3, False)
    assert not home.state.exists()


def test_the_first_prompt_after_a_cold_start_is_answered_by_a_detached_daemon_without_keys(home):
    root = home.project(SHOP)
    secrets = {"ANTHROPIC_API_KEY": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "GITHUB_TOKEN": "dummy"}
    assert "has indexed 3 decisions." in home.start(root, env=secrets).context
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]
    daemon = the_daemon(home)
    assert not secrets.keys() & daemon.environ().keys()
    assert (daemon.cwd(), daemon.terminal()) == ("/", None)
    assert os.getsid(daemon.pid) not in (os.getsid(0), daemon.pid)
    home.run("stop")
    assert daemons(home) == []
    assert not home.socket.exists()


def test_state_is_owner_only_and_holds_no_prompt(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    assert hookd.ask(root, f"{MONEY_PROMPT} xylophonist").sources == [MONEY]
    hookd.run("log", cwd=root)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (hookd.state, hookd.socket)] == [0o700, 0o600]
    files = [file for file in hookd.state.rglob("*") if file.is_file()]
    assert not [file for file in files if file.exists() and b"xylophon" in file.read_bytes()]


def test_fifty_racing_hooks_start_one_daemon(home):
    root = home.project(SHOP)
    with ThreadPoolExecutor(50) as pool:
        briefings = list(pool.map(lambda _: home.start(root).context, range(50)))
    assert all(briefings)
    assert len(daemons(home)) == 1
    assert (home.state / "daemon.log").read_text().count("started as process") == 1


def test_racing_prompts_start_a_daemon_even_with_no_time_left(home):
    root = home.project(SHOP)
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda _: home.ask(root, MONEY_PROMPT, env={"HOOKD_DEADLINE_MS": "1"}), range(50)))
    eventually(lambda: home.run("status", check=False).returncode == 0)
    assert len(daemons(home)) == 1


def test_a_second_daemon_refuses_to_run(hookd):
    done = hookd.run("daemon", check=False)
    assert (done.returncode, done.stderr) == (1, "hookd: a daemon is already running; run hookd stop first\n")


def test_a_prompt_after_a_crash_starts_a_daemon_that_says_so(home):
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    the_daemon(home).kill()
    eventually(lambda: not daemons(home))
    assert home.ask(root, MONEY_PROMPT).stdout == ""
    eventually(lambda: home.ask(root, MONEY_PROMPT).sources == [MONEY])
    assert "did not stop cleanly" in incidents(home)


def test_a_deleted_socket_is_made_again(home):
    pid = home.run("start") and the_daemon(home).pid
    shutil.rmtree(home.socket.parent)
    assert home.json("status")["pid"] == pid
    assert "socket was deleted" in incidents(home)


def test_stop_ends_a_frozen_daemon(home):
    home.run("start")
    the_daemon(home).send_signal(signal.SIGSTOP)
    assert home.ask(home.project(SHOP), MONEY_PROMPT, env={"HOOKD_DEADLINE_MS": ""}).stdout == ""
    status = home.run("status", "--json", check=False)
    assert (status.returncode, json.loads(status.stdout)["running"]) == (3, False)
    assert "not answering" in status.stderr
    home.run("stop")
    assert daemons(home) == []


def test_it_exits_when_idle_but_not_while_a_conversation_is_open(home):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as claude:
        root = home.project(SHOP)
        home.start(root, env={"CLAUDE_PID": str(claude.pid)})
        home.run("sync", cwd=root)
        home.configure("[daemon]\nidle_minutes = 0.005\n")
        time.sleep(3)  # ten times the idle time
        assert [project["root"] for project in home.json("status")["projects"]] == [str(root)]
    eventually(lambda: not daemons(home))


def test_a_home_too_deep_for_a_socket_has_a_daemon_of_its_own(hookd):
    deep = Home()
    deep.state = deep.path / ("déep" * 30)
    deep.env["HOOKD_HOME"] = str(deep.state)
    try:
        assert deep.start(deep.project(SHOP)).context
        pid = deep.json("status")["pid"]
        assert pid != hookd.json("status")["pid"]
        (alias := deep.path / ("alias" * 30)).symlink_to(deep.state)
        deep.env["HOOKD_HOME"] = str(alias)
        assert deep.json("status")["pid"] == pid
    finally:
        deep.close()
