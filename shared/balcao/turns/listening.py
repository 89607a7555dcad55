"""Putting the messages that a turn takes into the words that the model reads."""

from itertools import islice

from balcao.conversations.records import (
    Conversation,
    Message,
    incoming_id,
    latest_messages,
    message_by_channel_id,
)
from balcao.spec import Language
from balcao.store.table import Table

MAX_MESSAGES = 200
MAX_CHARACTERS = 60_000
MAX_QUOTED_CHARACTERS = 300

NOTES: dict[Language, dict[str, str]] = {
    "pt-BR": {
        "staff": "[A equipe escreveu ao cliente: {}]",
        "quote": '[Sobre a mensagem: "{}"]',
        "omitted": "[{} mensagens anteriores omitidas]",
    },
    "en": {
        "staff": "[Staff wrote to the customer: {}]",
        "quote": '[About the message: "{}"]',
        "omitted": "[{} earlier messages left out]",
    },
}


def listen(table: Table, conversation: Conversation, after: int, language: Language) -> tuple[str, bool]:
    """The messages numbered above `after` as one text, and whether any still wants an answer."""
    first, last = incoming_id(after + 1), incoming_id(conversation.received)
    incoming = (m for m in latest_messages(table, conversation.id, first, last) if m.author != "agent")
    taken, room = [], MAX_CHARACTERS
    for message in islice(incoming, MAX_MESSAGES):
        taken.append(message)
        if (room := room - len(message.text)) <= 0:
            break
    omitted = conversation.received - after - len(taken)
    # Webhooks arrive in any order, so the channel's own time decides, and arrival only breaks ties.
    taken.sort(key=lambda message: (message.at, message.id))
    replaced = {message.refers_to for message in taken if message.replaces}
    standing = [message for message in taken if message.channel_id not in replaced]
    lines = [NOTES[language]["omitted"].format(omitted)] if omitted else []
    lines += [_line(table, conversation, message, language) for message in standing]
    return "\n".join(lines), bool(omitted) or any(message.wants_answer for message in standing)


def _line(table: Table, conversation: Conversation, message: Message, language: Language) -> str:
    text = NOTES[language]["staff"].format(message.text) if message.author == "staff" else message.text
    if not message.refers_to or message.replaces:
        return text
    quoted = message_by_channel_id(table, conversation.channel, message.refers_to)
    if quoted is None or quoted.conversation_id != conversation.id or quoted.sensitive:
        return text
    return f"{NOTES[language]['quote'].format(quoted.text[:MAX_QUOTED_CHARACTERS])}\n{text}"
