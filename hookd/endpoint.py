"""Where the daemon lives and listens.

The hook imports this on every prompt, so it uses built-in modules alone: `os` would cost a millisecond.
"""

import posix
import sys

_LONGEST_SOCKET_PATH = 100  # sun_path holds 104 bytes on macOS and 108 on Linux
_KIND_MASK, _DIRECTORY, _OPEN_TO_OTHERS = 0o170000, 0o040000, 0o077


def variable(name: str) -> str:
    """An environment variable, or "" when it is not set."""
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def chosen_home() -> str:
    """HOOKD_HOME as an absolute path, or "" when it is not set."""
    home = variable("HOOKD_HOME")
    if home.startswith("~/"):
        home = variable("HOME") + home[1:]
    if home and not home.startswith("/"):
        home = f"{posix.getcwd()}/{home}"
    return home.rstrip("/")


def state_dir() -> str:
    if home := chosen_home():
        return home
    if sys.platform == "darwin":
        return f"{variable('HOME')}/Library/Application Support/hookd"
    return f"{variable('XDG_DATA_HOME') or variable('HOME') + '/.local/share'}/hookd"


def socket_path() -> str:
    beside_state = f"{state_dir()}/run/hookd.sock"
    if len(beside_state.encode(errors="surrogateescape")) <= _LONGEST_SOCKET_PATH:
        return beside_state
    try:
        folder = posix.stat(state_dir())  # by inode, since a symlink gives one folder many names
    except OSError:
        return beside_state  # no daemon yet, and nothing listens there
    # Not TMPDIR: a hook and a terminal may disagree on it.
    return f"/tmp/hookd-{posix.getuid()}/{folder.st_dev:x}-{folder.st_ino:x}.sock"


def is_private(socket: str) -> bool:
    """Whether the socket's folder is ours alone, so that no other user can be listening in it."""
    try:
        folder = posix.lstat(socket.rpartition("/")[0])
    except OSError:
        return False
    return folder.st_uid == posix.getuid() and folder.st_mode & (_KIND_MASK | _OPEN_TO_OTHERS) == _DIRECTORY
