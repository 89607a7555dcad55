"""`{env: NAME}` in an HTTP tool's request, where it would be sent as it is written."""

import re
from collections.abc import Iterator
from typing import Any

from balcao.errors import Path, Problem
from balcao.validation import MAX_DEPTH

_ADVICE = "{env: NAME} is not read here: only auth holds secrets. Move it to auth.secret."


def misplaced_secrets(document: dict[str, Any]) -> Iterator[Problem]:
    """Reads the unchecked file, since of a query or a header the schema would say only "must be text"."""
    tools = document.get("tools")
    for name, tool in tools.items() if isinstance(tools, dict) else ():
        if isinstance(tool, dict) and isinstance(request := tool.get("request"), dict):
            for part in ("query", "headers", "body"):
                yield from _references_in(request.get(part), ("tools", name, "request", part))


def is_secret_reference(value: object) -> bool:
    """Upper case only, so that an API's own `{env: sandbox}` passes."""
    name = value.get("env") if isinstance(value, dict) and len(value) == 1 else None
    return isinstance(name, str) and bool(re.fullmatch("[A-Z_][A-Z0-9_]*", name))


def _references_in(value: object, path: Path) -> Iterator[Problem]:
    if is_secret_reference(value):
        yield Problem(path, _ADVICE)
    elif isinstance(value, dict | list) and len(path) < MAX_DEPTH:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _references_in(item, (*path, key))
