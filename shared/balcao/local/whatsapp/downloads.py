"""Fetching a message's file as Meta does, but never from another machine."""

from urllib.parse import urlsplit

from balcao.channels.outgoing import MediaKind
from balcao.channels.whatsapp.media import FORMATS, MAX_BYTES
from balcao.net.guarded import GuardedTransport
from balcao.net.transport import Request, TransportError

_LOOPBACK = ("127.0.0.1", "localhost")
_transport = GuardedTransport(_LOOPBACK)


class Unusable(Exception):
    """The file cannot be fetched, is too large, or is not of the type that the message takes."""


def download(kind: MediaKind, link: str) -> bytes:
    if urlsplit(link).hostname not in _LOOPBACK:
        return b""
    try:
        response = _transport.send(Request("GET", link, max_bytes=MAX_BYTES[kind]))
    except TransportError:
        raise Unusable from None
    declared = response.headers.get("content-type", "").partition(";")[0].strip()
    known = next((f for f in FORMATS.values() if (f.kind, f.media_type) == (kind, declared)), None)
    if response.status != 200 or known is None or known.content_mistake(response.body):
        raise Unusable
    return response.body
