import pytest

from balcao.local.server import LoopbackServer
from balcao.net.transport import Response


@pytest.fixture
def site():
    """Records requests, and answers from `pages` by path."""

    def application(request):
        server.seen.append(request)
        return server.pages.get(request.url, Response(200, {}, request.url.encode()))

    with LoopbackServer(application) as server:
        server.seen, server.pages = [], {}
        yield server
