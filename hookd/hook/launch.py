"""Starts the daemon, only once however many clients ask at the same time.

The starter takes the instance lock itself, and the daemon inherits it. The lock is never free in between,
so a burst of hooks starts one process.

The hook imports this module, so it uses only the standard library.
"""

import fcntl
import os
import sys
import time
from contextlib import ExitStack, suppress

from hookd.hook import endpoint

LOCK_VARIABLE = "HOOKD_LOCK_FD"
# The daemon holds ALL_PROXY under this name, for downloading models. The S3 client would read the usual
# name too, and cannot speak SOCKS.
PROXY_VARIABLE = "HOOKD_DOWNLOAD_PROXY"
# Every hook command starts with this mark, so that any release can recognise hookd's entries whatever paths
# they hold. The shell treats it as a command that does nothing.
HOOK_MARK = ": hookd;"
_ATTEMPTS_BEFORE_BACKOFF = 3
_LONGEST_BACKOFF_SECONDS = 120
_POLL_SECONDS = 0.02

# Hooks inherit Claude Code's API keys, so the daemon gets only the variables that are named here.
_KEPT_VARIABLES = {
    *("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "CLAUDE_CONFIG_DIR"),
    *("HOOKD_HOME", "HOOKD_MODEL_DIR", "HF_ENDPOINT", "HF_HOME", "HF_TOKEN", "HF_TOKEN_PATH"),
    *("REQUESTS_CA_BUNDLE", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "WATCHFILES_FORCE_POLLING"),
}
_KEPT_PREFIXES = ("LC_", "XDG_", "HF_HUB_", "SSL_CERT_", "OPENBLAS_")


def lock_path() -> str:
    return f"{endpoint.state_dir()}/daemon.lock"


def attempts_path() -> str:
    """Return the file that counts failed starts. Each start adds a byte, and a good start clears it."""
    return f"{endpoint.state_dir()}/start-attempts"


def crash_log_path() -> str:
    """Return the file that takes the daemon's standard error, for failures that it could not log."""
    return f"{endpoint.state_dir()}/daemon.stderr"


def take_lock() -> int | None:
    """Take the instance lock and return its descriptor. Return None if a daemon is running or starting."""
    os.makedirs(endpoint.state_dir(), mode=0o700, exist_ok=True)
    lock = os.open(lock_path(), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def is_locked() -> bool:
    """Tell whether the instance lock is held, which means that a daemon is running or starting."""
    try:
        lock = os.open(lock_path(), os.O_RDONLY)  # The state folder may be read-only.
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(lock)
    return False


def recorded_pid() -> int | None:
    """Return the pid that the daemon wrote in its lock file."""
    with suppress(OSError, ValueError), open(lock_path(), "rb") as lock:
        return int(lock.read())
    return None


def wait_for_exit(pid: int | None, seconds: float) -> bool:
    """Wait for the daemon with this pid to give up the lock. Return False if it still holds it at the end."""
    deadline = time.monotonic() + seconds
    while is_locked() and recorded_pid() == pid:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def failed_starts() -> int:
    try:
        return os.stat(attempts_path()).st_size
    except OSError:
        return 0


def is_backing_off() -> bool:
    """Tell whether hooks should wait before they try another start.

    After a few failed starts, the wait doubles with each failure. This keeps a broken installation from
    being run before every prompt.
    """
    excess = failed_starts() - _ATTEMPTS_BEFORE_BACKOFF
    if excess < 0:
        return False
    pause: int = min(2 << min(excess, 10), _LONGEST_BACKOFF_SECONDS)
    return 0 <= time.time() - os.stat(attempts_path()).st_mtime < pause


def uninstall_mark_path() -> str:
    """Return the file that tells hooks of an uninstall.

    It is in /tmp, because a purge removes the state folder. It need only outlast the sessions now open.
    """
    import zlib

    state = os.fsencode(os.path.realpath(endpoint.state_dir()))
    return f"{endpoint.temporary_dir()}/{zlib.crc32(state):08x}.uninstalled"


def is_uninstalled(via: str, agent: str, folder: str) -> bool:
    """Tell whether the calling hook has been uninstalled. An open session may go on running it."""
    mark = uninstall_mark_path()
    if via == "plugin" or not (endpoint.is_private(mark) and os.path.exists(mark)):
        return False
    import subprocess

    # Only one scope or one agent may have been uninstalled, and only the agent's package can tell.
    command = [sys.executable, "-I", "-m", "hookd.agents.setup", agent, folder or os.getcwd()]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode != 0


def spawn(open_project: str = "") -> bool:
    """Start a detached daemon, and return at once. Return False if one is already running or starting."""
    lock = take_lock()
    if lock is None:
        return False
    import subprocess  # Imported late, so that a hook that finds a daemon starting does not pay for it.

    with ExitStack() as descriptors:
        descriptors.callback(os.close, lock)
        os.ftruncate(lock, 0)  # Any pid in the file belongs to a dead daemon.
        inherited = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 3)  # 0 to 2 are the standard streams.
        descriptors.callback(os.close, inherited)
        stderr = subprocess.DEVNULL
        with suppress(OSError):  # A full disk must not keep the daemon from starting.
            stderr = _open_private(crash_log_path(), os.O_TRUNC, descriptors)
            os.write(_open_private(attempts_path(), 0, descriptors), b".")
        # The shell exits at once and leaves the daemon an orphan. That protects the daemon, because
        # Claude Code kills the children of a hook that is late, even those in a new session.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *daemon_command(open_project)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            cwd="/",
            env=daemon_environment() | {LOCK_VARIABLE: str(inherited)},
            pass_fds=[inherited],
            start_new_session=True,
        )
    return True


def daemon_command(open_project: str = "") -> list[str]:
    return [sys.executable, "-I", "-m", "hookd.daemon", *([open_project] if open_project else [])]


def daemon_environment() -> dict[str, str]:
    kept = {
        k: v for k, v in os.environ.items() if k.upper() in _KEPT_VARIABLES or k.startswith(_KEPT_PREFIXES)
    }
    if proxy := os.environ.get("all_proxy") or os.environ.get("ALL_PROXY"):  # noqa: SIM112
        kept[PROXY_VARIABLE] = proxy
    # The daemon runs from "/", where relative paths would mean something else.
    if "HOOKD_HOME" in kept:
        kept["HOOKD_HOME"] = endpoint.hookd_home()
    for name in ("HOOKD_MODEL_DIR", "CLAUDE_CONFIG_DIR"):
        if kept.get(name):
            kept[name] = os.path.abspath(os.path.expanduser(kept[name]))
    return kept


def _open_private(path: str, flags: int, descriptors: ExitStack) -> int:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | flags, 0o600)
    descriptors.callback(os.close, descriptor)
    return descriptor
