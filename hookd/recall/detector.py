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
_CONNECT_SECONDS = 2.0
# A request outlives its prompt, because Ollama stops loading a model when the client hangs up.
_REPLY_SECONDS = 120.0
_KEEP_ALIVE_SECONDS = 600.0  # Prompts are minutes apart, and a new connection takes most of one's time.
_MOST_TOKENS = 80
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
        self._limit_names: dict[DetectorSettings, str] = {}  # For servers that refused "max_tokens".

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
        future = self._workers.submit(self._ask, settings, request)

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

    def _ask(self, settings: DetectorSettings, request: str) -> Proposal:
        limit_name = self._limit_names.get(settings, "max_tokens")
        response, reply = _post(settings, _body(settings, request) | {limit_name: _MOST_TOKENS})
        # OpenAI's newer models ask for this name, which other servers may refuse or ignore.
        if response.is_client_error and limit_name == "max_tokens" and b"max_completion_tokens" in reply:
            self._limit_names[settings] = "max_completion_tokens"
            return self._ask(settings, request)
        response.raise_for_status()
        return _parse_reply(settings, msgspec.json.decode(reply))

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
    return httpx.Client(
        follow_redirects=False,
        trust_env=False,
        verify=httpx.create_ssl_context(trust_env=True),  # It honours SSL_CERT_FILE and SSL_CERT_DIR.
        limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
        timeout=httpx.Timeout(_REPLY_SECONDS, connect=_CONNECT_SECONDS),
    )


def _post(settings: DetectorSettings, body: dict[str, Any]) -> tuple["httpx.Response", bytes]:
    give_up_at = time.monotonic() + _REPLY_SECONDS
    reply = b""
    with _client().stream("POST", _address(settings), headers=_headers(settings), json=body) as response:
        for chunk in response.iter_bytes():
            reply += chunk
            if len(reply) > _LARGEST_REPLY_BYTES or time.monotonic() > give_up_at:
                raise ValueError("the reply does not end")
    return response, reply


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
    asked = {"role": "user", "content": redact(request)[:_LONGEST_REQUEST]}
    if settings.api == "anthropic":
        return {"model": settings.model, "system": _INSTRUCTIONS, "messages": [asked]}
    return {"model": settings.model, "messages": [{"role": "system", "content": _INSTRUCTIONS}, asked]}


def _parse_reply(settings: DetectorSettings, reply: Any) -> Proposal:
    if settings.api == "anthropic":
        text = "".join(block.get("text", "") for block in reply["content"])  # A thinking block has none.
    else:
        text = reply["choices"][0]["message"]["content"]
    text = text.rpartition("</think>")[2]  # Some local models think in the text itself.
    proposal = msgspec.json.decode(text[text.index("{") : text.rindex("}") + 1], type=Proposal)
    return Proposal(proposal.intent, tuple(topic[:_LONGEST_TOPIC] for topic in proposal.topics[:MOST_TOPICS]))
