from contextlib import ExitStack

import pytest

from balcao.local.server import LoopbackServer
from balcao.models.connect import connect
from balcao.models.spec import ModelSpec
from balcao.spec import SecretRef
from tests.support.clock import ManualClock
from tests.support.vendors.anthropic import Anthropic
from tests.support.vendors.base import KEY, ToLoopback
from tests.support.vendors.bedrock import Bedrock
from tests.support.vendors.gemini import Gemini
from tests.support.vendors.openai import ChatCompletions, Responses


class Client:
    """A real adapter, connected over HTTP to an imitation of its vendor."""

    def __init__(self, vendor, server, key=KEY, sign=None, **options):
        self.vendor = vendor
        self.clock = ManualClock()
        self.transport = ToLoopback(server)
        defaults = {
            "model": vendor.model,
            "api_key": SecretRef("MODEL_KEY"),
            "region": "sa-east-1" if vendor.provider == "bedrock" else "",
        }
        spec = ModelSpec(vendor.provider, **defaults | options)
        self.model = connect(spec, lambda: key, self.transport, self.clock, sign)

    def ask(self, prompt, *script, seconds=60):
        self.vendor.script += script
        return self.model.complete(prompt, self.clock.now() + seconds)

    @property
    def seen(self):
        return self.vendor.seen[-1]


@pytest.fixture
def client_of():
    with ExitStack() as servers:
        yield lambda vendor, **options: Client(
            vendor, servers.enter_context(LoopbackServer(vendor)), **options
        )


@pytest.fixture(params=[ChatCompletions, Responses, Anthropic, Bedrock, Gemini], ids=lambda one: one.provider)
def vendor(request):
    return request.param()


@pytest.fixture
def client(client_of, vendor):
    yield client_of(vendor)
    assert vendor.refusals == []
