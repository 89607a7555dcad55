"""The transport that real requests use."""

import ipaddress
import socket
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

import urllib3

from balcao.net.transport import Blocked, NotSent, OutcomeLost, Request, Response, origin_of


class GuardedTransport:
    def __init__(
        self, private_hosts: Collection[str] = (), origin_overrides: Mapping[str, str] | None = None
    ) -> None:
        self._private_hosts = private_hosts
        self._origin_overrides = origin_overrides or {}
        self._pools = urllib3.PoolManager(retries=False, maxsize=8)

    def trusts(self, url: str) -> bool:
        return urlsplit(url).hostname in self._private_hosts

    def send(self, request: Request) -> Response:
        origin = origin_of(request.url)
        url = request.url.replace(origin, self._origin_overrides.get(origin, origin), 1)
        try:
            host = urlsplit(url).hostname or ""
            if not self.trusts(url) and not ipaddress.ip_address(socket.gethostbyname(host)).is_global:
                raise Blocked(f"{host} is not a public address")
            answer = self._pools.request(
                request.method, url, body=request.body, headers=request.headers, timeout=request.timeout
            )
        except (socket.gaierror, urllib3.exceptions.ConnectTimeoutError):
            raise NotSent(f"could not connect to {host}") from None
        except urllib3.exceptions.HTTPError:
            raise OutcomeLost(f"no answer from {host}") from None
        return Response(answer.status, {k.lower(): v for k, v in answer.headers.items()}, answer.data)
