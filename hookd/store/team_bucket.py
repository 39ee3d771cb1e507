"""The S3 bucket that holds a team's table: its address, its keys, and what its errors mean.

The requests that do not go through LanceDB are made here too.
"""

import configparser
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from hookd.errors import HookdError
from hookd.files import decode
from hookd.settings import TeamSettings

_CHECK_OBJECT = "conditional-write-check"
_CONNECT_SECONDS, _REQUEST_SECONDS = 10, 60
_URI = re.compile(r"s3://[\w.-]+(/[\w.=+-]+)*", re.ASCII)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w.-]+)*", re.ASCII)
_REGION = re.compile(r"[\w-]+", re.ASCII)
_KEY = re.compile(r"[!-~]+")
_HTTP_STATUS = re.compile(r"status code: (\d{3})")
_S3_ERROR_CODE = re.compile(r"<Code>(\w{1,64})</Code>")
_NO_CONDITIONAL_WRITES = (
    "the server does not honour conditional writes (If-None-Match), so writers would overwrite each other; "
    "upgrade it, or use one that does"
)


class OfflineError(HookdError):
    """A failure that may pass by itself, such as a server that cannot be reached."""


class RefusedError(HookdError):
    """A failure that lasts until somebody corrects a setting or the server."""


class DeniedError(RefusedError):
    """The keys are wrong, or do not allow this."""


class Address(NamedTuple):
    """Identifies a team. It stays the same team when its name, region or keys change."""

    uri: str
    endpoint: str

    @classmethod
    def of(cls, settings: TeamSettings) -> "Address":
        address = cls(settings.uri.strip().rstrip("/"), settings.endpoint.strip().rstrip("/"))
        if not _URI.fullmatch(address.uri):
            raise RefusedError("team.uri is not like s3://bucket/folder; correct it")
        if address.endpoint and not _ENDPOINT.fullmatch(address.endpoint):
            raise RefusedError("team.endpoint is not like https://host:port; correct it")
        return address

    @property
    def key(self) -> str:
        return hashlib.sha256(str(self).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.uri} at {self.endpoint or 'AWS'}"


class ObjectInfo(NamedTuple):
    name: str
    etag: str | None  # It changes with the content.
    written: datetime


class Bucket:
    """`keys` come from `read_keys`. Without any, the libraries would look for keys on the network."""

    def __init__(self, settings: TeamSettings, keys: dict[str, str]) -> None:
        self.address = address = Address.of(settings)
        if not _REGION.fullmatch(settings.region):
            raise RefusedError("team.region is not like us-east-1; correct it")
        from obstore.store import S3Store  # Imported late, because most daemons have no team.

        self.keys = keys
        access = keys | {"aws_region": settings.region}
        access |= {"aws_endpoint": address.endpoint} if address.endpoint else {}
        client = {
            "allow_http": str(address.endpoint.startswith("http:")).lower(),
            "connect_timeout": f"{_CONNECT_SECONDS}s",
            "timeout": f"{_REQUEST_SECONDS}s",
        }
        self.storage_options = access | client | {"client_max_retries": "1"}
        with self.explaining_errors():
            self._objects = S3Store.from_url(
                address.uri,
                config=access,  # type: ignore[arg-type]
                client_options=client,  # type: ignore[arg-type]
                retry_config={"max_retries": 1, "retry_timeout": timedelta(seconds=_CONNECT_SECONDS)},
            )

    def list_objects(self, folder: str) -> list[ObjectInfo]:
        with self.explaining_errors():
            found = self._objects.list(folder).collect()
        return sorted(ObjectInfo(each["path"], each["e_tag"], each["last_modified"]) for each in found)

    def check_conditional_writes(self) -> None:
        """Refuse a server that lets the same object be created twice.

        A LanceDB commit is "create this object unless it exists", so such a server would lose commits.
        """
        from obstore.exceptions import AlreadyExistsError

        with self.explaining_errors():
            try:
                for _ in range(2):
                    self._objects.put(_CHECK_OBJECT, b"hookd\n", mode="create")
            except AlreadyExistsError:
                return
        raise RefusedError(_NO_CONDITIONAL_WRITES)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn any failure of a request into an `OfflineError` or a `RefusedError`."""
        try:
            yield
        except (GeneratorExit, KeyboardInterrupt, SystemExit, HookdError):
            raise
        except BaseException as error:  # A Rust panic is not an Exception.
            raise self._explain(str(error)) from error

    def _explain(self, cause: str) -> HookdError:
        """The server's own message is never passed on, because it may quote the request and its keys."""
        status, code = (
            found[1] if (found := each.search(cause)) else "" for each in (_HTTP_STATUS, _S3_ERROR_CODE)
        )
        answered = f"{self.address} answered {status} {code}".strip()
        if code == "NoSuchBucket":
            return RefusedError(
                f"the bucket of {self.address} does not exist; create it, or correct team.uri"
            )
        if code == "RequestTimeTooSkewed":
            return RefusedError(f"{answered}; set this machine's clock")
        if status == "501":
            return RefusedError(_NO_CONDITIONAL_WRITES)
        if "Token" in code:  # Such as ExpiredToken and InvalidToken, which come with the status 400.
            return DeniedError(f"{answered}; renew the session token and keys in team.credentials_file")
        if status in ("401", "403"):
            return DeniedError(f"{answered}; check the keys in team.credentials_file, and what they allow")
        if status in ("400", "405") or "redirect" in cause.lower():
            return RefusedError(f"{answered}; check team.endpoint and team.region")
        if status and status != "404":
            return OfflineError(f"{answered}; hookd keeps trying")
        if "conflict" in cause.lower() or "contention" in cause.lower():
            return OfflineError(f"{self.address} is busy with other writers; hookd keeps trying")
        if "HTTP error" in cause:
            return OfflineError(f"cannot reach {self.address}; hookd keeps trying")
        return OfflineError(
            f"cannot use the table in {self.address}; if this lasts, check team.endpoint, "
            "or delete the table and the team's machines will restore it"
        )


def read_keys(settings: TeamSettings) -> dict[str, str]:
    path = Path(os.path.expanduser(settings.credentials_file))
    if not (path.is_absolute() and os.path.isfile(path)):
        raise RefusedError(
            f"there are no credentials at {path}; give team.credentials_file a file's full path"
        )
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(decode(path.read_bytes()).text)
    except (OSError, ValueError, configparser.Error):  # Their messages would quote the file.
        raise RefusedError(f"{path} cannot be read as an AWS credentials file; correct it") from None
    required = ("aws_access_key_id", "aws_secret_access_key")
    stated = {
        name: parser.get(settings.profile, name, fallback="") for name in (*required, "aws_session_token")
    }
    keys = {name: value for name, value in stated.items() if value or name in required}
    if not all(map(_KEY.fullmatch, keys.values())):
        raise RefusedError(
            f"there are no credentials under [{settings.profile}] in {path}; add {' and '.join(required)}"
        )
    return keys
