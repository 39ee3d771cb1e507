"""The store's format version, and bringing an older store up to it.

A migration only adds columns, which are null in the rows already there. To make one, append the field to
`Memory`, `MEMORY_SCHEMA` and `markdown.render`, and raise `FORMAT`.
"""

from contextlib import suppress
from pathlib import Path

from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.memories.places import make_private, store_dir
from hookd.store.table import Table

FORMAT = 1


class NewerStoreError(HookdError):
    def __init__(self, found: str) -> None:
        super().__init__(
            f"the memories in {store_dir()} are from a newer release ({found}; this one reads format "
            f"{FORMAT}) and were left untouched; upgrade hookd"
        )


def refuse_newer() -> None:
    if (found := _stated_format()) > FORMAT:
        raise NewerStoreError(f"format {found}")


def state_format() -> None:
    if _stated_format() < FORMAT:
        make_private(store_dir())
        replace_file(_format_file(), f"{FORMAT}\n".encode())


def migrate(table: Table) -> None:
    """Safe to cut short and repeat: what is left to do is read from the table, not from the version."""
    with table.use() as opened:
        present = set(opened.schema.names)
        if present > set(table.schema.names):  # the file that would have said so is lost
            raise NewerStoreError("unknown columns")
        if missing := [field for field in table.schema if field.name not in present]:
            state_format()  # first, so that no older release writes to a table it does not know
            opened.add_columns(missing)


def _format_file() -> Path:
    return store_dir() / "format"


def _stated_format() -> int:
    with suppress(FileNotFoundError, ValueError):
        return int(_format_file().read_text())
    return 0
