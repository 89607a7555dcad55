"""The half of the channel that shapes text into messages."""

from balcao.channels.whatsapp.fields import encodable
from balcao.channels.whatsapp.formatting import to_whatsapp
from balcao.channels.whatsapp.limits import MAX_TEXT_LENGTH
from balcao.channels.whatsapp.splitting import split


class WhatsAppWriting:
    def compose(self, markdown: str, max_messages: int, split_at: int) -> list[str]:
        return split(to_whatsapp(encodable(markdown)), max_messages, split_at)

    def split(self, text: str) -> list[str]:
        return split(encodable(text), 1, MAX_TEXT_LENGTH)
