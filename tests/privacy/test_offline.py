"""With the model in place, hookd never tries the network, and leaves no file outside its own folders.

Everything runs in a network namespace under strace, which sees the calls of native code too.
"""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.changes.project import committed_project
from tests.recall.toy_reranker import write_reranker
from tests.support.claude_code import UNSHARE, require
from tests.support.home import without_switches, write_files
from tests.support.packages import REPOSITORY

CALLS = "connect,sendto,sendmsg,sendmmsg,?open,openat,?mkdir,mkdirat"
# A name is looked up in these files, by the system's resolver, or by a request to a server.
ATTEMPT = re.compile(r'sa_family=AF_INET|"/etc/(?:hosts|resolv\.conf)"|systemd/resolve')
WRITTEN = re.compile(r'O_(?:WRONLY|RDWR|CREAT).* = \d+<(/[^<>]*)|^mkdir.*"(/.*)".* = 0$')


@pytest.fixture
def trace(home, tmp_path):
    """Run Python in the home. Return its attempts on the network, and what it wrote that is still there."""
    require("" if shutil.which("strace") else "strace is not on PATH")
    can_isolate = shutil.which("unshare") and not subprocess.run([*UNSHARE, "true"]).returncode
    require("" if can_isolate else "this machine cannot make a network namespace")
    home.env = without_switches(home.env)

    def trace(*arguments, stdin=b""):
        strace = ["strace", "-ff", "-y", "--seccomp-bpf", f"--trace={CALLS}", "-o", tmp_path / "calls"]
        command = [*UNSHARE, *strace, sys.executable, *arguments]
        done = subprocess.run(command, input=stdin, cwd=REPOSITORY, env=home.env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        calls = [line for file in tmp_path.glob("calls.*") for line in file.read_text().splitlines()]
        written = {Path(found[1] or found[2]) for found in map(WRITTEN.search, calls) if found}
        left = {path for path in written if path.exists() and path.parts[1] not in ("dev", "proc")}
        return list(filter(ATTEMPT.search, calls)), {path for path in left if "__pycache__" not in path.parts}

    return trace


def test_a_day_s_use_tries_no_connection_and_leaves_no_stray_file(home, trace, model_dir, tmp_path):
    del home.env["HOOKD_HOME"]
    home.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://127.0.0.1:4318"  # Claude Code may pass on its own.
    state, settings = home.path / ".local/share/hookd", home.path / ".config/hookd"
    state.parent.mkdir(parents=True)
    write_reranker(tmp_path / "reranker", "jobs")
    write_files(settings, {"config.toml": f'[model]\nreranker = "{tmp_path}/reranker"\n'})
    root = committed_project(home)
    write_files(root, {"shop/tasks.py": "import celery\n"})
    before = set(home.path.rglob("*"))

    attempts, written = trace("-m", "tests.privacy.ordinary_day", stdin=pickle.dumps((home, root)))

    assert attempts == []
    assert state / "daemon.log" in written  # The trace followed the daemon.
    left = written | (set(home.path.rglob("*")) - before)
    stray = {path for path in left if not any(map(path.is_relative_to, (state, settings, model_dir)))}
    assert stray == {home.path / ".claude" / name for name in ("", "settings.json", ".claude.json")}


@pytest.mark.parametrize(
    "attempt",
    [
        "socket.socket().connect_ex(('127.0.0.1', 9))",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', 9))",
        "ctypes.CDLL(None).gethostbyname(b'localhost')",
    ],
)
def test_the_trace_catches_an_attempt_and_a_file_even_from_an_orphan(trace, tmp_path, attempt):
    script = f"import ctypes, os, socket\nif not os.fork():\n open('{tmp_path}/stray', 'w')\n {attempt}"
    attempts, written = trace("-c", script)
    assert attempts and written == {tmp_path / "stray"}
