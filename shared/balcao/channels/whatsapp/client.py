"""Sending through the Graph API."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from balcao.channels.interface import (
    Accepted,
    Failure,
    FailureAction,
    Identity,
    Refused,
    SendOutcome,
    Unknown,
)
from balcao.channels.outgoing import Outgoing, Text
from balcao.channels.whatsapp.bodies import body_of
from balcao.channels.whatsapp.failures import PAIR_LIMIT, read_failure
from balcao.channels.whatsapp.fields import Fields, encodable
from balcao.channels.whatsapp.limits import WINDOW_SECONDS
from balcao.channels.whatsapp.spec import WhatsAppSpec
from balcao.channels.whatsapp.writing import WhatsAppWriting
from balcao.net.transport import Blocked, NotSent, Request, Response, Transport, TransportError

SEND_TIMEOUT = 15
TYPING_TIMEOUT = 2
RECEIPT_SECONDS = 5
_MAX_RESPONSE_BYTES = 100_000
_MAX_DOUBLINGS = 6


class WhatsAppChannel(WhatsAppWriting):
    def __init__(self, spec: WhatsAppSpec, access_token: Callable[[], str], transport: Transport) -> None:
        self._url = f"{spec.graph_url.rstrip('/')}/{spec.phone_number_id}/messages"
        self._access_token = access_token
        self._transport = transport

    @property
    def window_seconds(self) -> float:
        return WINDOW_SECONDS

    @property
    def receipt_seconds(self) -> float:
        return RECEIPT_SECONDS

    def send(self, to: Identity, content: str | Outgoing, reference: str, attempt: int) -> SendOutcome:
        token = self._access_token().strip()
        # Without the +, Meta may put the business's own country code in front.
        address = {"to": f"+{to.phone.removeprefix('+')}"} if to.phone else {"recipient": to.user_id}
        body = body_of(Text(encodable(content)) if isinstance(content, str) else content)
        message = {"recipient_type": "individual", **address, **body}
        if reference:
            message["biz_opaque_callback_data"] = reference
        try:
            response = self._post(message, token, SEND_TIMEOUT)
        except Blocked as error:
            return _refused(Failure(0, str(error), "alert_operator"), attempt)
        except NotSent as error:
            return _refused(Failure(0, str(error), "retry"), attempt)
        except TransportError as error:
            return Unknown(str(error))
        return _outcome(response, token, attempt)

    def show_typing(self, message_id: str) -> None:
        token = self._access_token().strip()
        receipt = {"status": "read", "message_id": message_id, "typing_indicator": {"type": "text"}}
        with suppress(TransportError):
            self._post(receipt, token, TYPING_TIMEOUT)

    def _post(self, payload: dict[str, Any], token: str, timeout: float) -> Response:
        # An HTTP library would refuse such a header with an error that quotes it.
        if not (token and token.isascii() and token.isprintable()):
            raise Blocked("the access token is empty or holds characters that no token has")
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        body = msgspec.json.encode({"messaging_product": "whatsapp", **payload})
        return self._transport.send(Request("POST", self._url, headers, body, timeout, _MAX_RESPONSE_BYTES))


def _outcome(response: Response, token: str, attempt: int) -> SendOutcome:
    answer, status = Fields.parse(response.body), response.status
    if message_id := answer.first("messages").line("id"):
        return Accepted(message_id)
    if failure := read_failure(answer.child("error"), token):
        return _refused(failure, attempt)
    reason = f"HTTP {status} with neither a message id nor a Graph error"
    if not 300 <= status < 500:
        return Unknown(reason)
    # Something that is not the Graph API turned the request away: a proxy, or a wrong graph_url.
    action: FailureAction = "retry" if status in (408, 429) else "alert_operator"
    return _refused(Failure(0, reason, action), attempt)


def _refused(failure: Failure, attempt: int) -> Refused:
    if failure.action != "retry":
        return Refused(failure)
    doublings = (attempt - 1) * (2 if failure.code == PAIR_LIMIT else 1)
    return Refused(failure, retry_in=2 ** min(doublings, _MAX_DOUBLINGS))
