"""Every CRM operation, and the executor that runs them as tools."""

import msgspec

from balcao.crm.contacts import get_contact
from balcao.crm.deals import create_deal, move_deal
from balcao.errors import Invalid, NotFound
from balcao.tools.contract import Arguments, Outcome, Tool
from balcao.tools.local import LocalContext

OPERATIONS = {operation.name: operation for operation in (get_contact, create_deal, move_deal)}


def run_crm_tool(tool: Tool, arguments: Arguments, context: LocalContext) -> Outcome:
    try:
        result = OPERATIONS[tool.name](context, arguments)
    except (Invalid, NotFound) as error:
        context.changes.clear()
        return Outcome("error", str(error))
    return Outcome("ok", msgspec.json.encode(result).decode())
