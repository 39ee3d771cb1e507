"""Having a person change some text in their own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hookd.errors import HookdError
from hookd.files import decode


@contextmanager
def editing(text: str) -> Iterator[str]:
    """The edited text. If the block refuses it, its file is kept, and the error says where."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if sys.stdin.isatty() else "")
    if not editor:
        raise HookdError("there is nothing to change; give the new text or an option, or set EDITOR")
    with tempfile.NamedTemporaryFile(prefix="hookd-", suffix=".md", delete=False) as file:
        file.write(f"{text}\n".encode())
    draft = Path(file.name)
    if subprocess.run(["/bin/sh", "-c", f"{editor} {shlex.quote(file.name)}"], check=False).returncode:
        draft.unlink(missing_ok=True)
        raise HookdError(f"{editor} failed, so nothing was changed; check VISUAL and EDITOR")
    try:
        yield decode(draft.read_bytes()).text
    except HookdError as error:
        raise HookdError(f"{error} (your text is in {draft})") from None
    draft.unlink()
