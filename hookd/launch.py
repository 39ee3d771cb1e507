"""Starting the daemon, once, however many clients ask. Standard library only: the hook uses it.

The starter takes the instance lock itself and hands it down to the daemon. No moment passes between
"nobody is running" and "somebody is starting", so a burst of hooks starts one process.
"""

import fcntl
import os
import sys
import time
from contextlib import ExitStack, suppress

from hookd import endpoint

LOCK_VARIABLE = "HOOKD_LOCK_FD"
_FREE_ATTEMPTS = 3
_LONGEST_BACKOFF_SECONDS = 120

# Hooks inherit the client's API keys, so the daemon gets only what is named here.
_KEPT_VARIABLES = {
    *("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "CLAUDE_CONFIG_DIR"),
    *("HOOKD_HOME", "HOOKD_MODEL_DIR", "HF_ENDPOINT", "HF_HOME", "REQUESTS_CA_BUNDLE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "WATCHFILES_FORCE_POLLING"),
}
_KEPT_PREFIXES = ("LC_", "XDG_", "HF_HUB_", "SSL_CERT_", "OPENBLAS_")


def lock_path() -> str:
    return f"{endpoint.state_dir()}/daemon.lock"


def attempts_path() -> str:
    """Holds a byte for each start since the last one that worked."""
    return f"{endpoint.state_dir()}/start-attempts"


def crash_log_path() -> str:
    """The daemon's stderr: what it said when it could not use its log."""
    return f"{endpoint.state_dir()}/daemon.stderr"


def take_lock() -> int | None:
    """The locked descriptor, or None while a daemon is running or starting."""
    os.makedirs(endpoint.state_dir(), mode=0o700, exist_ok=True)
    lock = os.open(lock_path(), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def failed_starts() -> int:
    try:
        return os.stat(attempts_path()).st_size
    except OSError:
        return 0


def is_backing_off() -> bool:
    """Whether starts keep failing, so that a broken installation is not run before every prompt."""
    excess = failed_starts() - _FREE_ATTEMPTS
    if excess < 0:
        return False
    pause: int = min(2 << min(excess, 10), _LONGEST_BACKOFF_SECONDS)
    return 0 <= time.time() - os.stat(attempts_path()).st_mtime < pause


def spawn(open_project: str = "") -> bool:
    """Start a detached daemon and return at once. False if one is running or starting already."""
    lock = take_lock()
    if lock is None:
        return False
    import subprocess  # only now: the hooks that find a daemon starting need not pay for it

    with ExitStack() as descriptors:
        descriptors.callback(os.close, lock)
        os.ftruncate(lock, 0)  # the pid in it is a dead daemon's
        handed_down = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 3)  # clear of the standard streams
        descriptors.callback(os.close, handed_down)
        stderr = subprocess.DEVNULL
        with suppress(OSError):  # a full disk must not keep the daemon from answering
            stderr = _open_private(crash_log_path(), os.O_TRUNC, descriptors)
            os.write(_open_private(attempts_path(), 0, descriptors), b".")
        # The shell leaves it an orphan: Claude Code kills a late hook's children, even in a new session.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *daemon_command(open_project)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            cwd="/",
            env=daemon_environment() | {LOCK_VARIABLE: str(handed_down)},
            pass_fds=[handed_down],
            start_new_session=True,
        )
    return True


def daemon_command(open_project: str = "") -> list[str]:
    return [sys.executable, "-I", "-m", "hookd.daemon", *([open_project] if open_project else [])]


def daemon_environment() -> dict[str, str]:
    kept = {
        k: v for k, v in os.environ.items() if k.upper() in _KEPT_VARIABLES or k.startswith(_KEPT_PREFIXES)
    }
    # The daemon runs from "/", where relative paths would mean something else.
    if "HOOKD_HOME" in kept:
        kept["HOOKD_HOME"] = endpoint.chosen_home()
    for name in ("HOOKD_MODEL_DIR", "CLAUDE_CONFIG_DIR"):
        if kept.get(name):
            kept[name] = os.path.abspath(os.path.expanduser(kept[name]))
    return kept


def _open_private(path: str, flags: int, descriptors: ExitStack) -> int:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | flags, 0o600)
    descriptors.callback(os.close, descriptor)
    return descriptor
