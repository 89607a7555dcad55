"""Runs a message tool."""

import msgspec

from balcao.channels.outgoing import Text
from balcao.tools.contract import Arguments, Outcome, Tool
from balcao.tools.local import LocalContext
from balcao.tools.message.spec import MessageToolSpec
from balcao.tools.placeholders import as_text, fill, values_of


def run_message_tool(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    values = values_of(arguments, context.caller)
    texts = [
        m if isinstance(m, str) else m.text
        for m in msgspec.json.decode(tool.config, type=MessageToolSpec).messages
    ]
    filled = tuple(Text(fill(text, lambda found: as_text(values.get(found, "")))) for text in texts)
    return Outcome("ok", "Sent to the customer.", messages=filled)
