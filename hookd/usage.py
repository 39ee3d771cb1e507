"""How records have been used."""

from msgspec import Struct


class Usage(Struct, frozen=True, gc=False):
    id: str
    times: int
    last_access: float


class Surfacing(Struct, frozen=True, gc=False):
    """One time that hookd spoke."""

    time: float
    occasion: str  # "prompt", "start", "file", "failure" or "subagent"
    ids: tuple[str, ...]
    characters: int
