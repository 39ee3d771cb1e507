"""Finds the daemon's state folder and its socket.

The hook imports this on every prompt, so it uses only built-in modules. Importing `os` would cost a
millisecond.
"""

import posix
import sys

_LONGEST_SOCKET_PATH = 100  # sun_path holds 104 bytes on macOS and 108 on Linux.
_KIND_MASK, _DIRECTORY, _OPEN_TO_OTHERS = 0o170000, 0o040000, 0o077


def variable(name: str) -> str:
    """Return an environment variable, or "" if it is not set."""
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def hookd_home() -> str:
    """Return HOOKD_HOME as an absolute path, or "" if it is not set."""
    home = variable("HOOKD_HOME")
    if home.startswith("~/"):
        home = variable("HOME") + home[1:]
    if home and not home.startswith("/"):
        home = f"{posix.getcwd()}/{home}"
    return home.rstrip("/")


def state_dir() -> str:
    if home := hookd_home():
        return home
    if sys.platform == "darwin":
        return f"{variable('HOME')}/Library/Application Support/hookd"
    return f"{variable('XDG_DATA_HOME') or variable('HOME') + '/.local/share'}/hookd"


def socket_path() -> str:
    """Return a path in the state folder, or one in /tmp if that would be too long for a socket."""
    beside_state = f"{state_dir()}/run/hookd.sock"
    if len(beside_state.encode(errors="surrogateescape")) <= _LONGEST_SOCKET_PATH:
        return beside_state
    try:
        # The socket is named after the folder's inode, because symlinks give one folder many paths.
        folder = posix.stat(state_dir())
    except OSError:
        return beside_state  # No daemon has run yet, so connecting fails as it should.
    return f"{temporary_dir()}/{folder.st_dev:x}-{folder.st_ino:x}.sock"


def temporary_dir() -> str:
    """Return the user's folder in /tmp. TMPDIR may differ between a hook and a terminal."""
    return f"/tmp/hookd-{posix.getuid()}"


def is_private(socket: str) -> bool:
    """Tell whether the socket's folder is ours alone, so that no other user can be listening in it."""
    try:
        folder = posix.lstat(socket.rpartition("/")[0])
    except OSError:
        return False
    return folder.st_uid == posix.getuid() and folder.st_mode & (_KIND_MASK | _OPEN_TO_OTHERS) == _DIRECTORY
