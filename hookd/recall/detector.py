"""Asks an optional language model for a prompt's intent and topics.

The detector is off unless the user sets `detector.url`. If it fails or is late, the prompt is handled without
its proposal.
"""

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
# A request may outlive its prompt by this long, so that the next prompt finds the connection open.
_CONNECT_SECONDS = 2.0
_WARN_EVERY_SECONDS = 600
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
        self._warn_again_at = 0.0

    def prepare(self, settings: DetectorSettings) -> None:
        """Create the HTTP client ahead of time, because that takes longer than a prompt may wait."""
        if settings.url:
            self._workers.submit(_client)

    def begin(
        self, settings: DetectorSettings, request: str, deadline: float
    ) -> Callable[[], Proposal | None]:
        """Send the request, and return a function that waits for the proposal.

        The function waits until the deadline or the configured timeout, whichever comes first.
        """
        if not settings.url:
            return lambda: None
        deadline = min(deadline, time.monotonic() + settings.timeout_ms / 1000)
        future = self._workers.submit(_ask, settings, request, deadline)

        def wait() -> Proposal | None:
            try:
                return future.result(max(deadline - time.monotonic(), 0))
            except Exception as error:  # The server is late or down, or its reply has the wrong shape.
                future.cancel()
                self._warn(error)
                return None

        return wait

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _warn(self, error: Exception) -> None:
        """Log only the type of the error. Its message may quote the key, the address or the prompt."""
        if time.monotonic() >= self._warn_again_at:
            self._warn_again_at = time.monotonic() + _WARN_EVERY_SECONDS
            code = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP {code}" if code else type(error).__name__
            log.warning("the detector gave no proposal (%s); check [detector] in your settings", cause)


@functools.cache
def _client() -> "httpx.Client":
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL, which may hold a key.
    # Send the prompt and the key only to the address that the user named, never to a redirect or a proxy.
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
    return _parse_reply(settings, msgspec.json.decode(reply))


def _address(settings: DetectorSettings) -> str:
    """Return the endpoint's URL. The setting may be the whole endpoint, the API's base or only the server."""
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


def _parse_reply(settings: DetectorSettings, reply: Any) -> Proposal:
    is_anthropic = settings.api == "anthropic"
    text = reply["content"][0]["text"] if is_anthropic else reply["choices"][0]["message"]["content"]
    proposal = msgspec.json.decode(text[text.index("{") : text.rindex("}") + 1], type=Proposal)
    return Proposal(proposal.intent, tuple(topic[:_LONGEST_TOPIC] for topic in proposal.topics[:MOST_TOPICS]))
