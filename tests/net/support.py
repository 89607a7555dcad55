"""A made-up internet in which every connection ends at a loopback server of the test's own."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from balcao.net.dialer import system_connector
from balcao.net.guarded import GuardedTransport

# These only pass through the guard's check. Nothing connects to them.
PUBLIC = "93.184.216.34"
OTHER_PUBLIC = "93.184.216.35"

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Internet:
    def __init__(self, server, names=None, dead=()):
        self.names = names or {}
        self.looked_up = []
        self.dialed = []
        self._port = server.server_address[1]
        self._dead = dead

    def transport(self, *arguments, **options):
        return GuardedTransport(
            *arguments, **{"resolver": self._resolve, "connector": self._connect, **options}
        )

    def _resolve(self, host):
        self.looked_up.append(host)
        if addresses := self.names.get(host, [PUBLIC]):
            return addresses
        raise socket.gaierror

    def _connect(self, address, port, timeout):
        self.dialed.append((address, port))
        if address in self._dead:
            raise ConnectionRefusedError
        return system_connector("127.0.0.1", self._port, timeout)


@contextmanager
def raw_server(talk):
    """Gives each connection's socket to `talk`, for behaviour that a well-mannered server cannot show."""

    def handle(connection, *_):
        with suppress(OSError):
            talk(connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def answering(content):
    """Reads one request, writes these bytes and hangs up."""

    def talk(connection):
        connection.recv(65536)
        connection.sendall(content)

    return talk
