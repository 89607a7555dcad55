"""Looking up the context variables that a tool reads, and no others."""

from collections.abc import Collection
from typing import Any

from balcao.conversations.fields import load_conversation_fields
from balcao.crm.deals import open_deals
from balcao.crm.records import Field, load_contact, load_deals
from balcao.ids import digest
from balcao.tools.contract import Caller, Tool
from balcao.tools.placeholders import DEAL_VARIABLES, as_json, field_of
from balcao.turns.state import TurnState


def bare_caller(state: TurnState) -> Caller:
    return Caller(state.turn.agent, state.conversation.id, state.conversation.contact_id)


def context_digest(state: TurnState, tool: Tool) -> str:
    """Of the values that the tool reads and that a turn can change."""
    if not any(variable in DEAL_VARIABLES or field_of(variable) for variable in tool.variables):
        return ""
    values = caller_with(state, tool.variables, tool.private)[0].values
    return digest(as_json([values.get(variable) for variable in tool.variables]))[:12]


def caller_with(state: TurnState, variables: Collection[str], private: bool) -> tuple[Caller, bool]:
    """The caller, and whether it holds a sensitive value, which only a private tool is given."""
    conversation = state.conversation
    contact = load_contact(state.table, conversation.contact_id)
    values: dict[str, Any] = {}
    if any(variable in DEAL_VARIABLES for variable in variables):
        deals = open_deals(state.workspace, load_deals(state.table, contact))
        # With several, a guess could act on the wrong one.
        if len(deals) == 1:
            values = dict(zip(DEAL_VARIABLES, (deals[0].id, deals[0].title, deals[0].stage), strict=True))
    wanted = {variable: place for variable in variables if (place := field_of(variable))}
    stored: dict[str, dict[str, Field]] = {"contact": contact.fields}
    if any(scope == "conversation" for scope, _ in wanted.values()):
        stored["conversation"] = load_conversation_fields(state.table, conversation.id).fields
    found = {variable: stored[scope].get(name) for variable, (scope, name) in wanted.items()}
    given = {
        variable: field for variable, field in found.items() if field and (private or not field.sensitive)
    }
    values |= {variable: field.value for variable, field in given.items()}
    caller = Caller(state.turn.agent, conversation.id, contact.id, contact.phone, contact.name, values)
    return caller, any(field.sensitive for field in given.values())
