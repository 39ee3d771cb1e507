"""What hookd has to say to one hook call."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """With no `context`, it is silence."""

    context: str = ""  # for the model
    message: str = ""  # for the person
    occasion: str = ""  # "prompt", "start", "file", "failure" or "subagent"
    ids: tuple[str, ...] = ()  # of the records shown
    degraded: bool = False  # judged without the model, which was late or is missing
    on_delivered: Callable[[], None] | None = None  # a late reply reaches nobody, so it is not remembered
