"""A message tool in the workspace file."""

from balcao.channels.outgoing import Outgoing
from balcao.tools.contract import Tool
from balcao.tools.spec import BaseToolSpec


class MessageToolSpec(BaseToolSpec, frozen=True, kw_only=True, tag="message"):
    messages: list[str | Outgoing]

    def compile(self, name: str) -> Tool:
        return self._as_tool(name, "write", "message", private=True)
