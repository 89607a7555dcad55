"""The `dispatch` function, which the state machine invokes once for each outside call."""

from functools import partial

import msgspec

from balcao.aws.clients import Clients
from balcao.aws.function import Event, Function
from balcao.aws.invoker import LambdaInvoker
from balcao.services import Services
from balcao.tools.code.execute import run_code_tool
from balcao.tools.contract import OutsideExecutor
from balcao.tools.http.execute import run_http_tool
from balcao.turns.dispatch import CallReference, dispatch


def dispatch_function(services: Services, clients: Clients) -> Function:
    executors: dict[str, OutsideExecutor] = {
        "http": run_http_tool,
        "code": partial(run_code_tool, LambdaInvoker(clients)),
    }

    def function(event: Event) -> None:
        dispatch(services, executors, msgspec.convert(event, CallReference))

    return function
