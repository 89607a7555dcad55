"""The `api` function: /v1 and /openapi.json."""

from functools import partial

from balcao.api.application import respond
from balcao.aws.clients import Clients
from balcao.aws.function import Function
from balcao.aws.gateway import over_http
from balcao.services import Services


def api_function(services: Services, clients: Clients) -> Function:
    return over_http(partial(respond, services))
