"""What the status line shows."""

from msgspec import Struct

from hookd.protocol.wire import ProjectRequest


class Glimpse(Struct, kw_only=True):
    paused: bool
    records: int | None = None  # None while the project is not open
    indexing: bool = False
    last_surfaced: str = ""  # the name of the best record of the latest answer


class Glance(ProjectRequest[Glimpse], kw_only=True):
    """It opens no project, and keeps none open."""

    conversation: str
