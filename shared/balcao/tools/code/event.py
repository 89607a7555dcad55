"""What a code tool's function is sent."""

from typing import Any

from balcao.tools.contract import Arguments, OutsideContext, Tool
from balcao.tools.placeholders import field_of, values_of


def event_for(tool: Tool, arguments: Arguments, context: OutsideContext) -> dict[str, Any]:
    """The model writes only `arguments`, so the function can trust the rest."""
    known = values_of({}, context.caller)
    caller: dict[str, Any] = {
        "contact_id": context.caller.contact_id,
        "conversation_id": context.caller.conversation_id,
    }
    for variable in tool.variables:
        if field := field_of(variable):
            scope, name = field
            caller.setdefault(scope, {})[name] = known.get(variable)
        else:
            caller[variable.removeprefix("$")] = known.get(variable) or None
    return {
        "workspace": context.workspace,
        "agent": context.caller.agent,
        "tool": tool.name,
        "arguments": arguments,
        "caller": caller,
        "idempotency_key": context.call_key,
    }
