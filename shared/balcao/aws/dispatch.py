"""The `dispatch` function, which the state machine invokes once for each outside call."""

import msgspec

from balcao.aws.clients import Clients
from balcao.aws.function import Event, Function
from balcao.services import Services
from balcao.tools.http.execute import run_http_tool
from balcao.turns.dispatch import CallReference, dispatch


def dispatch_function(services: Services, clients: Clients) -> Function:
    def function(event: Event) -> None:
        dispatch(services, {"http": run_http_tool}, msgspec.convert(event, CallReference))

    return function
