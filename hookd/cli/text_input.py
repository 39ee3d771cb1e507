"""Takes a text from a command's arguments, from standard input or from the user's editor."""

import glob
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hookd.cli.terminal import complain
from hookd.errors import HookdError
from hookd.files import NOT_UTF_8, NotTextError, decode
from hookd.memory_format.model import MAX_TEXT_CHARACTERS

_MAX_STDIN_BYTES = 4 * MAX_TEXT_CHARACTERS + 4  # Up to four bytes a character, and a byte order mark.


def refuse_expanded_pattern(words: Sequence[str], option_paths: Sequence[str]) -> None:
    """Raise if the shell seems to have put file names among the words of a text.

    `option_paths` are the values of the options that take a path. When the shell expands a pattern there,
    the option gets the first match, and the others begin the text.
    """
    if words and any(_could_match_one_pattern(path, words[0]) for path in option_paths):
        raise HookdError(
            f"{words[0]} follows another path, as if the shell had expanded a pattern; "
            "put quotes around the pattern and around the text, or repeat the option for each path"
        )
    if len(words) > 2 and len(names := glob.glob("*")) > 1 and set(names) < set(words):
        raise HookdError(
            "the text names every file in this folder, as if the shell had expanded a *; put quotes around it"
        )


def _could_match_one_pattern(first: str, second: str) -> bool:
    if not (os.path.lexists(first) and os.path.lexists(second)):
        return False
    is_same_depth = len(Path(first).parts) == len(Path(second).parts)
    return is_same_depth or "/" in second or Path(first).suffix == Path(second).suffix


def text_or_stdin(argument: str) -> str:
    """Return the argument, or standard input if the argument is "-"."""
    if argument != "-":
        return argument
    content = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(content) > _MAX_STDIN_BYTES:
        raise HookdError(f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters; shorten it")
    try:
        text, is_windows_1252 = decode(content)
    except NotTextError:
        raise HookdError("standard input is not text; pipe in plain text or markdown") from None
    if is_windows_1252:
        complain(f"standard input is {NOT_UTF_8}")
    return text


def chosen_editor() -> str:
    """Return the command for the user's editor, or "" if there is none and no terminal either."""
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if sys.stdin.isatty() else "")


@contextmanager
def edit_in_editor(text: str) -> Iterator[str]:
    """Open the text in the user's editor, and yield what they saved.

    If the draft cannot be read, or the `with` block raises a HookdError, the draft is kept and the error
    names it, so that no typing is lost.
    """
    import subprocess

    editor = chosen_editor()
    with tempfile.NamedTemporaryFile(prefix="hookd-", suffix=".md", delete=False) as file:
        file.write(f"{text}\n".encode())
    draft = Path(file.name)
    if subprocess.run(["/bin/sh", "-c", f"{editor} {shlex.quote(file.name)}"], check=False).returncode:
        draft.unlink(missing_ok=True)
        raise HookdError(f"{editor} failed, so nothing was changed; check VISUAL and EDITOR")
    try:
        edited, is_windows_1252 = decode(draft.read_bytes())
    except NotTextError as error:
        raise HookdError(f"cannot read your draft {draft}: {error}") from None
    if is_windows_1252:
        complain(f"your draft is {NOT_UTF_8}")
    try:
        yield edited
    except HookdError as error:
        raise HookdError(f"{error} (your text is in {draft})") from None
    draft.unlink()
