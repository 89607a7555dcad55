"""The executors of an output tool, and of those of its steps that are not tools of their own."""

from typing import Any

import msgspec

from balcao.conversations.fields import with_saves
from balcao.crm.contacts import tag_contact
from balcao.crm.deals import place_in_stage
from balcao.errors import Invalid
from balcao.tools.contract import Arguments, Outcome, Save, Tool
from balcao.tools.local import LocalContext
from balcao.tools.placeholders import as_text


def take_output(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    return Outcome("ok", "Done. The business's own steps follow.", values=arguments)


def run_action(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    result: Any = "Done."
    try:
        match tool.name:
            case "move_stage":
                result = place_in_stage(context, _text(arguments["stage"]), arguments["pipeline"] or "")
            case "tag":
                tag_contact(context, _text(arguments["tag"]))
            case _:
                saves = [
                    (Save(scope, name, value), False)
                    for scope in ("contact", "conversation")
                    for name, value in arguments[scope].items()
                ]
                context.changes.extend(with_saves(context.table, context.caller, saves))
    except Invalid as error:
        return Outcome("error", str(error))
    return Outcome("ok", result if isinstance(result, str) else msgspec.json.encode(result).decode())


def _text(value: Any) -> str:
    if not (text := "" if value is None else " ".join(as_text(value).split())):
        raise Invalid("Its variable has no value.")
    return text
