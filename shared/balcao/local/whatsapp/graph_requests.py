"""The bodies that the simulated Graph API accepts: a message, or a read receipt."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from balcao.channels.interface import Identity
from balcao.channels.whatsapp.customers import USER_ID
from balcao.channels.whatsapp.limits import MAX_REFERENCE_LENGTH
from balcao.local.whatsapp.graph_errors import INVALID_PARAMETER, INVALID_VALUE, GraphError
from balcao.local.whatsapp.graph_messages import Bubble, Interactive, Location, Text, WithMedia
from balcao.local.whatsapp.templates import Approvals, TemplateCall

_PHONE = re.compile(r"\+?[0-9 ()-]{7,25}")


class _TypingIndicator(Struct, forbid_unknown_fields=True):
    type: Literal["text"]


class Message(WithMedia, kw_only=True):
    messaging_product: Literal["whatsapp"]
    type: Literal["text", "image", "audio", "video", "document", "location", "interactive", "template"] = (
        "text"
    )
    text: Text | None = None
    location: Location | None = None
    interactive: Interactive | None = None
    template: TemplateCall | None = None
    recipient_type: Literal["individual"] = "individual"
    to: str = ""
    recipient: str = ""
    biz_opaque_callback_data: Annotated[str, Meta(max_length=MAX_REFERENCE_LENGTH)] = ""

    def __post_init__(self) -> None:
        if not self.address:
            raise ValueError("The parameter to is required.")
        super().__post_init__()

    @property
    def address(self) -> str:
        return self.to or self.recipient

    def bubble(self, templates: Approvals) -> Bubble:
        if self.template:
            return self.template.bubble(templates)
        content = self.text or self.location or self.interactive
        return content.bubble() if content else self.media_bubble()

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


def read_request(body: bytes) -> Message | ReadReceipt:
    try:
        fields = msgspec.json.decode(body, type=dict)
        if "status" in fields:
            return msgspec.convert(fields, ReadReceipt)
        return msgspec.convert(fields, Message)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GraphError(INVALID_PARAMETER, str(error)) from None
