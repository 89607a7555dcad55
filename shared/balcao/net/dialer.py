"""Opens connections, and only to addresses that the guard allows."""

import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from balcao.net.addresses import is_public
from balcao.net.deadline import Deadline
from balcao.net.transport import Blocked, NotSent

Resolver = Callable[[str], Sequence[str]]
"""From a host name to its IP addresses."""
Connector = Callable[[str, int, float], socket.socket]
"""From an IP address, a port and a timeout to a connected socket."""

_SECONDS_BEFORE_NEXT_ADDRESS = 3.0
_tls_lock = threading.Lock()


class Endpoint(NamedTuple):
    host: str
    port: int
    is_secure: bool


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def system_connector(address: str, port: int, timeout: float) -> socket.socket:
    connection = socket.create_connection((address, port), timeout)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def default_tls_context() -> ssl.SSLContext:
    """Built on first use and only once, because reading the certificates takes tens of milliseconds."""
    with _tls_lock:
        return _build_tls_context()


@cache
def _build_tls_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.load_default_certs()
    # Some builds of Python, such as python.org's for macOS, know of no system certificates.
    if not context.cert_store_stats()["x509_ca"] and (botocore := find_spec("botocore")) and botocore.origin:
        context.load_verify_locations(Path(botocore.origin).with_name("cacert.pem"))
    return context


class Dialer(NamedTuple):
    resolver: Resolver
    connector: Connector
    tls_context: Callable[[], ssl.SSLContext]

    def dial(self, endpoint: Endpoint, may_be_private: bool, deadline: Deadline) -> socket.socket:
        """Raises NotSent for every failure: no byte of the request has left yet."""
        host = endpoint.host
        try:
            addresses = self._addresses(host, deadline)
            if not may_be_private and not all(is_public(ip_address(address)) for address in addresses):
                raise Blocked(f"{host} is not a public address, and the operator has not allowed it")
            # The connector gets the addresses that were checked, so a second lookup cannot swap them.
            connection = self._connect(addresses, endpoint.port, deadline)
            return self._secure(connection, host, deadline) if endpoint.is_secure else connection
        except TimeoutError:
            raise NotSent(f"connecting to {host} timed out") from None
        except ssl.SSLCertVerificationError:
            raise NotSent(f"the certificate of {host} is not valid") from None
        except ssl.SSLError:
            raise NotSent(f"could not make a secure connection to {host}") from None
        except OSError:
            raise NotSent(f"could not connect to {host}") from None

    def _addresses(self, host: str, deadline: Deadline) -> list[str]:
        with suppress(ValueError):
            return [str(ip_address(host))]
        found: list[str] = []

        def look_up() -> None:
            with suppress(OSError):
                found.extend(self.resolver(host))

        # getaddrinfo takes no timeout, so the only way to keep the deadline is to stop waiting for it.
        seconds = deadline.seconds_left()
        lookup = threading.Thread(target=look_up, daemon=True)
        lookup.start()
        lookup.join(seconds)
        if lookup.is_alive():
            raise TimeoutError
        if not found:
            raise NotSent(f"the name {host} was not found")
        return list(dict.fromkeys(found))

    def _connect(self, addresses: list[str], port: int, deadline: Deadline) -> socket.socket:
        for address in addresses[:-1]:
            # An address that never answers must leave time for the others.
            seconds = min(deadline.seconds_left() / 2, _SECONDS_BEFORE_NEXT_ADDRESS)
            with suppress(OSError):
                return self.connector(address, port, seconds)
        return self.connector(addresses[-1], port, deadline.seconds_left())

    def _secure(self, connection: socket.socket, host: str, deadline: Deadline) -> socket.socket:
        # Wrapping takes the descriptor over, so this closes the connection only when it fails before that.
        with connection:
            context = self.tls_context()
            connection.settimeout(deadline.seconds_left())
            return context.wrap_socket(connection, server_hostname=host.removesuffix("."))
