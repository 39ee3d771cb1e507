"""What `hookd pause` and `hookd mute` have switched off in a project."""

from collections.abc import Iterable, Set
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hookd import paths
from hookd.records import Record
from hookd.text.globs import matches


class Controls(Struct, frozen=True):
    """This is a stored format."""

    paused: bool = False
    muted: frozenset[str] = frozenset()  # Sources of whole files, and ids of single records in a file.
    muted_globs: frozenset[str] = frozenset()  # These also mute files that are added later.
    unmuted: frozenset[str] = frozenset()  # Sources that a glob matches, but that were unmuted by name.
    was_told_of_guards: bool = False  # The person has had the one hint that guards can be drafted.

    def muted_among(self, records: Iterable[Record]) -> frozenset[str]:
        return self.muted | set(filter(self._is_muted_by_glob, {record.source for record in records}))

    def with_records(self, source: str, parts: Set[str], named: Set[str], is_muted: bool) -> Self:
        """Mute or unmute a whole file or some of its records. `parts` are their ids, if it has several."""
        muted, unmuted = self.muted, self.unmuted
        if not is_muted and self._is_muted_by_glob(source):
            muted, unmuted = muted | {source}, unmuted | {source}
        if source in named:
            muted -= parts
        elif source in muted:  # The rest of the file stays muted, record by record.
            muted = muted - {source} | parts
        return replace(self, muted=muted | named if is_muted else muted - named, unmuted=unmuted)

    def with_glob(self, glob: str, is_muted: bool, sources: Set[str]) -> Self:
        """Mute or unmute all that a glob matches, overriding what was said before of any of these sources."""
        matched = {source for source in sources if matches(glob, source)}
        if is_muted:
            return replace(self, muted_globs=self.muted_globs | {glob}, unmuted=self.unmuted - matched)
        muted = frozenset(name for name in self.muted if not {name, name.rpartition("#")[0]} & matched)
        rest = replace(
            self, muted=muted, muted_globs=self.muted_globs - {glob}, unmuted=self.unmuted - matched
        )
        return replace(rest, unmuted=rest.unmuted | set(filter(rest._is_muted_by_glob, matched)))

    def _is_muted_by_glob(self, source: str) -> bool:
        return source not in self.unmuted and any(matches(glob, source) for glob in self.muted_globs)


def read_controls(root: Path) -> Controls:
    try:
        return msgspec.json.decode(paths.controls_file(root).read_bytes(), type=Controls)
    except (OSError, ValueError, msgspec.DecodeError):
        return Controls()
