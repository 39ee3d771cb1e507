"""Calling the daemon from the server's event loop."""

import functools
import os
from collections.abc import Callable

import anyio.to_thread

from hookd import client
from hookd.protocol.wire import Progress, Request, Result


def project_folder() -> bytes:
    """Where Claude Code was launched, which need not be where it runs its servers."""
    launched_in = os.environb.get(b"CLAUDE_PROJECT_DIR")
    return os.path.abspath(launched_in) if launched_in else client.here()


async def ask(request: Request[Result], on_progress: Callable[[Progress], None] | None = None) -> Result:
    """On a thread, so that a slow call delays neither other calls nor the server's exit."""
    call = functools.partial(client.call, request, on_progress=on_progress)
    return await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
