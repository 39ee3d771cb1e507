"""The optional language model that proposes a prompt's intent and topics. Any failure means no proposal."""

import functools
import logging
import time
import typing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from hookd.files import decode
from hookd.settings import DetectorSettings, Intent
from hookd.text.redact import redact

if TYPE_CHECKING:
    import httpx

MOST_TOPICS = 5
_LONGEST_TOPIC = 40
_LONGEST_REQUEST = 2000
_LARGEST_REPLY_BYTES = 64 * 1024
_MOST_AT_ONCE = 4
_CONNECT_SECONDS = 2.0  # longer than a prompt waits, so that the next one finds the connection made
_COMPLAIN_EVERY_SECONDS = 600
_PATHS = {"anthropic": "/messages", "openai": "/chat/completions"}
_INSTRUCTIONS = (
    "Classify the developer's request; do not answer it. Reply with one JSON object and nothing else: "
    f'{{"intent": one of {", ".join(typing.get_args(Intent))}, '
    f'"topics": up to {MOST_TOPICS} short technical subjects that a design document on it would name}}'
)

log = logging.getLogger(__name__)


class Proposal(Struct, frozen=True):
    intent: Intent
    topics: tuple[str, ...] = ()


class Detector:
    def __init__(self) -> None:
        self._workers = ThreadPoolExecutor(_MOST_AT_ONCE, "detector")
        self._complain_at = 0.0

    def prepare(self, settings: DetectorSettings) -> None:
        """Making the client takes longer than a prompt may wait."""
        if settings.url:
            self._workers.submit(_client)

    def begin(
        self, settings: DetectorSettings, request: str, deadline: float
    ) -> Callable[[], Proposal | None]:
        """Calling the result waits for the proposal, until the deadline or the configured timeout."""
        if not settings.url:
            return lambda: None
        deadline = min(deadline, time.monotonic() + settings.timeout_ms / 1000)
        future = self._workers.submit(_ask, settings, request, deadline)

        def wait() -> Proposal | None:
            try:
                return future.result(max(deadline - time.monotonic(), 0))
            except Exception as error:  # late, down or wrong-shaped
                future.cancel()
                self._complain(error)
                return None

        return wait

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _complain(self, error: Exception) -> None:
        """By the kind of error alone: its message may quote the key, the address or the prompt."""
        if time.monotonic() >= self._complain_at:
            self._complain_at = time.monotonic() + _COMPLAIN_EVERY_SECONDS
            code = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {code}" if code else type(error).__name__
            log.warning("the detector gave no proposal (%s); check [detector] in your settings", cause)


@functools.cache
def _client() -> "httpx.Client":
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each address, which may hold a key
    # The prompt and the key go to the address that the user named, and to no redirect or proxy.
    return httpx.Client(follow_redirects=False, trust_env=False)


def _ask(settings: DetectorSettings, request: str, deadline: float) -> Proposal:
    give_up_at = deadline + _CONNECT_SECONDS
    reply = b""
    with _client().stream(
        "POST",
        _address(settings),
        headers=_headers(settings),
        json=_body(settings, redact(request)[:_LONGEST_REQUEST]),
        timeout=max(give_up_at - time.monotonic(), 0),
    ) as response:
        for chunk in response.raise_for_status().iter_bytes():
            reply += chunk
            if len(reply) > _LARGEST_REPLY_BYTES or time.monotonic() > give_up_at:
                raise ValueError("the reply does not end")
    return _proposal(settings, msgspec.json.decode(reply))


def _address(settings: DetectorSettings) -> str:
    """The setting may be the whole endpoint, the API's base, or the server alone."""
    url, path = settings.url.rstrip("/"), _PATHS[settings.api]
    if path in url:
        return url
    return f"{url}/v1{path}" if url.count("/") == len("//") else url + path


def _headers(settings: DetectorSettings) -> dict[str, str]:
    key = decode(Path(settings.key_file).expanduser().read_bytes()).text.strip() if settings.key_file else ""
    if settings.api == "anthropic":
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
    return {"authorization": f"Bearer {key}"} if key else {}


def _body(settings: DetectorSettings, request: str) -> dict[str, Any]:
    common = {"model": settings.model, "max_tokens": 80}
    asked = {"role": "user", "content": request}
    if settings.api == "anthropic":
        return common | {"system": _INSTRUCTIONS, "messages": [asked]}
    return common | {"messages": [{"role": "system", "content": _INSTRUCTIONS}, asked]}


def _proposal(settings: DetectorSettings, reply: Any) -> Proposal:
    is_anthropic = settings.api == "anthropic"
    text = reply["content"][0]["text"] if is_anthropic else reply["choices"][0]["message"]["content"]
    proposal = msgspec.json.decode(text[text.index("{") : text.rindex("}") + 1], type=Proposal)
    return Proposal(proposal.intent, tuple(topic[:_LONGEST_TOPIC] for topic in proposal.topics[:MOST_TOPICS]))
