"""Invoking a code tool's function on Lambda."""

from botocore.exceptions import BotoCoreError

from balcao.aws.clients import AwsError, Clients
from balcao.observability import logger
from balcao.tools.code.answer import MAX_ANSWER_BYTES
from balcao.tools.code.invoker import InvokeFailed

_NOT_CONNECTED = ("EndpointConnectionError", "ConnectTimeoutError")
# Throttled, or still being created or updated.
_BUSY = ("TooManyRequestsException", "ResourceConflictException", "ResourceNotReadyException")


class LambdaInvoker:
    def __init__(self, clients: Clients) -> None:
        self._clients = clients

    def invoke(self, function: str, event: bytes, seconds: float) -> bytes:
        try:
            response = self._clients.call_once(
                "lambda", "invoke", seconds, FunctionName=function, Payload=event
            )
        except AwsError as error:
            logger().warning("code tool failed", function=function, error=error.code)
            raise _failure(error) from None
        try:
            payload = bytes(response["Payload"].read(MAX_ANSWER_BYTES + 1))
        except BotoCoreError:
            raise InvokeFailed("gave no full answer", may_have_run=True, may_pass=True) from None
        finally:
            response["Payload"].close()
        if response.get("FunctionError"):
            # The payload is its exception and stack trace, which belong only in the function's own log.
            logger().warning("code tool failed", function=function, error="FunctionError")
            raise InvokeFailed("crashed or ran out of time", may_have_run=True, may_pass=True)
        return payload


def _failure(error: AwsError) -> InvokeFailed:
    if error.code in (*_NOT_CONNECTED, *_BUSY):
        return InvokeFailed("is unavailable for now", may_have_run=False, may_pass=True)
    if 400 <= error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) < 500:
        return InvokeFailed(f"is set up wrongly ({error.code})", may_have_run=False, may_pass=False)
    what = "did not answer in time" if error.code == "ReadTimeoutError" else "gave no answer"
    return InvokeFailed(what, may_have_run=True, may_pass=True)
