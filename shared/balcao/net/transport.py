"""The one way to make an outside request.

TransportError
├── NotSent          nothing reached the server, so any request may be tried again
│   └── Blocked      the guard refused the address; trying again is pointless
└── OutcomeLost      the server may have acted
    └── TooLarge
"""

from typing import Protocol
from urllib.parse import urlsplit

from msgspec import Struct, field

DEFAULT_PORTS = {"http": 80, "https": 443}


class Request(Struct, frozen=True):
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    timeout: float = 30
    """For the whole exchange, from name lookup to the last byte."""
    max_bytes: int = 5_000_000
    """Of the response, after decompression."""
    follow_redirects: bool = False


class Response(Struct, frozen=True):
    status: int
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes


class Transport(Protocol):
    def send(self, request: Request) -> Response:
        """Send once, with no retry. Any HTTP status is a response; the rest is a TransportError."""

    def trusts(self, url: str) -> bool:
        """Whether the operator has allowed this URL's host by name."""


class TransportError(Exception):
    """The message names the cause and at most the host: never a path, query, header or body."""


class NotSent(TransportError):
    pass


class Blocked(NotSent):
    pass


class OutcomeLost(TransportError):
    pass


class TooLarge(OutcomeLost):
    pass


def origin_of(url: str) -> str:
    """Scheme, host and port, spelled one way. Raises ValueError, with the reason, for an unusable URL."""
    parts = urlsplit(url)
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
        raise ValueError("must be a full address that starts with https:// or http://")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"
