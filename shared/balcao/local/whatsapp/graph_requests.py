"""The bodies that the simulated Graph API accepts: a text message, or a read receipt."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from balcao.channels.interface import Identity
from balcao.channels.whatsapp.customers import USER_ID
from balcao.channels.whatsapp.limits import MAX_REFERENCE_LENGTH, MAX_TEXT_LENGTH, text_length
from balcao.local.whatsapp.graph_errors import INVALID_PARAMETER, INVALID_VALUE, GraphError

_PHONE = re.compile(r"\+?[0-9 ()-]{7,25}")


class _Text(Struct, forbid_unknown_fields=True):
    body: str
    preview_url: bool = False


class _TypingIndicator(Struct, forbid_unknown_fields=True):
    type: Literal["text"]


class TextMessage(Struct, forbid_unknown_fields=True):
    messaging_product: Literal["whatsapp"]
    text: _Text
    type: Literal["text"] = "text"
    recipient_type: Literal["individual"] = "individual"
    to: str = ""
    recipient: str = ""
    biz_opaque_callback_data: Annotated[str, Meta(max_length=MAX_REFERENCE_LENGTH)] = ""

    def __post_init__(self) -> None:
        if not self.address:
            raise ValueError("The parameter to is required.")
        if not self.text.body.strip():
            raise ValueError("The parameter text['body'] is required.")
        if text_length(self.text.body) > MAX_TEXT_LENGTH:
            raise ValueError(f"Param text['body'] must be at most {MAX_TEXT_LENGTH} characters long.")

    @property
    def address(self) -> str:
        return self.to or self.recipient

    def addressee(self) -> Identity:
        if _PHONE.fullmatch(self.to) and (digits := re.sub(r"\D", "", self.to)):
            return Identity(phone=digits)
        if not self.to and USER_ID.fullmatch(self.recipient):
            return Identity(user_id=self.recipient)
        raise GraphError(INVALID_VALUE, "to takes a phone number, and recipient a business-scoped user id.")


class ReadReceipt(Struct, forbid_unknown_fields=True):
    messaging_product: Literal["whatsapp"]
    status: Literal["read"]
    message_id: str
    typing_indicator: _TypingIndicator | None = None


def read_request(body: bytes) -> TextMessage | ReadReceipt:
    try:
        fields = msgspec.json.decode(body, type=dict)
        if "status" in fields:
            return msgspec.convert(fields, ReadReceipt)
        return msgspec.convert(fields, TextMessage)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GraphError(INVALID_PARAMETER, str(error)) from None
