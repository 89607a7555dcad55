"""The channel of a test chat: replies are shaped as for WhatsApp, and go nowhere."""

import math

from balcao.channels.interface import Accepted, Identity, SendOutcome
from balcao.channels.outgoing import Outgoing
from balcao.channels.whatsapp.writing import WhatsAppWriting


class RehearsalChannel(WhatsAppWriting):
    @property
    def window_seconds(self) -> float:
        return math.inf

    @property
    def receipt_seconds(self) -> float:
        return 0

    def send(self, to: Identity, content: str | Outgoing, reference: str, attempt: int) -> SendOutcome:
        return Accepted("")

    def show_typing(self, message_id: str) -> None:
        pass
