"""`{{tool:name}}` in a prompt or a skill."""

import re
from collections.abc import Collection

from balcao.models.toolset import tool_aliases

_REFERENCE = re.compile(r"\{\{\s*tool\s*:\s*([^{}\s]+)\s*\}\}")


def references_in(text: str) -> list[str]:
    return _REFERENCE.findall(text)


def resolve_references(text: str, tools: Collection[str]) -> str:
    """Each becomes the name that the model knows the tool by. An unknown one stays as a bare name."""
    aliases = tool_aliases(tools)
    return _REFERENCE.sub(lambda found: aliases.get(found[1], found[1]), text)
