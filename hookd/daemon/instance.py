"""Makes sure that only one daemon runs: it holds a file lock, and only the holder may replace the socket."""

import logging
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from hookd.errors import HookdError
from hookd.hook import endpoint, launch

_BACKLOG = 512

log = logging.getLogger(__name__)


class Instance:
    """The lock is never released or unlinked: the kernel frees it when the process ends, however it ends."""

    def __init__(self) -> None:
        inherited = os.environ.pop(launch.LOCK_VARIABLE, None)
        lock = int(inherited) if inherited else launch.take_lock()
        if lock is None:
            raise HookdError("a daemon is already running; run hookd stop first")
        os.set_inheritable(lock, False)
        self._lock = lock
        self._socket = Path(endpoint.socket_path())
        self._socket_inode = 0
        with suppress(OSError):  # The disk may be full.
            os.ftruncate(lock, 0)
            os.pwrite(lock, str(os.getpid()).encode(), 0)

    def listen(self) -> socket.socket:
        self._socket.parent.mkdir(mode=0o700, exist_ok=True)
        if not self._socket.parent.is_symlink() and self._socket.parent.stat().st_uid == os.getuid():
            self._socket.parent.chmod(0o700)
        if not endpoint.is_private(str(self._socket)):
            raise HookdError(f"{self._socket.parent} is not yours alone; remove it, or set HOOKD_HOME")
        with suppress(FileNotFoundError):
            self._socket.unlink()
            if not self._socket_inode:
                log.warning("the last daemon did not stop cleanly; this one has taken over")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self._socket))
        self._socket.chmod(0o600)
        listener.listen(_BACKLOG)
        self._socket_inode = self._socket.stat().st_ino
        with suppress(OSError):
            os.unlink(launch.attempts_path())
        return listener

    def holds_lock(self) -> bool:
        """Return False once the state folder has been deleted, after which another daemon could start."""
        return _inode(Path(launch.lock_path())) == os.fstat(self._lock).st_ino

    def is_being_deleted(self) -> bool:
        lock = Path(launch.lock_path())
        return lock.parent.exists() and not lock.exists()

    def holds_socket(self) -> bool:
        return _inode(self._socket) == self._socket_inode and endpoint.is_private(str(self._socket))

    def stop_listening(self) -> None:
        if self.holds_socket():
            with suppress(OSError):  # The state folder may have become read-only.
                self._socket.unlink()

    def restart(self) -> NoReturn:
        """Replace this process with a daemon that runs the code now on disk, and keep the lock meanwhile."""
        os.set_inheritable(self._lock, True)
        command = launch.daemon_command()
        os.execve(command[0], command, os.environ | {launch.LOCK_VARIABLE: str(self._lock)})


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
