"""A code tool in the workspace file."""

from balcao.tools.contract import Tool
from balcao.tools.spec import BaseToolSpec


class CodeToolSpec(BaseToolSpec, frozen=True, kw_only=True, tag="code"):
    function: str

    def compile(self, name: str) -> Tool:
        return self._as_tool(name, "write", "code", needs=(f"function:{self.function}",))
