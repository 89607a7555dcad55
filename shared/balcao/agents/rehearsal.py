"""Test chat: the same turn that a customer gets, on the agent's draft and with a throwaway contact."""

from typing import Any

import msgspec
from msgspec.structs import replace

from balcao.agents.compiler import source_of
from balcao.agents.publishing import freeze_draft
from balcao.channels.interface import Identity, Incoming
from balcao.conversations.intake import append
from balcao.conversations.records import TEST_CHANNEL, Conversation, Rehearsal, load_conversation
from balcao.conversations.wakeups import wake_ups_for
from balcao.crm.records import THROWAWAY, Contact
from balcao.errors import Invalid, Problem
from balcao.ids import new_id
from balcao.names import suggest
from balcao.services import Services
from balcao.store.table import Table
from balcao.tools.output.spec import HUMAN, OutputToolSpec
from balcao.workspaces.permissions import Principal
from balcao.workspaces.spec import WorkspaceSpec
from balcao.workspaces.workspace import Workspace, load_draft

MAX_RESPONSES_BYTES = 200_000

# No area code starts with 0, so a tool that looks this number up finds no real customer.
TESTER = Identity(phone="5500900000000", name="Teste")


def rehearse(
    services: Services,
    table: Table,
    workspace: Workspace,
    agent: str,
    text: str,
    conversation_id: str,
    *,
    principal: Principal,
    live: bool,
    responses: dict[str, Any],
) -> Conversation:
    """Says `text` to the draft as it is now, in a new test chat unless one is named."""
    now, draft = services.clock.now(), load_draft(table, workspace)
    conversation = load_conversation(table, conversation_id) if conversation_id else None
    if conversation and not conversation.rehearsal:
        raise Invalid([Problem(("conversation_id",), "is a customer's conversation, not a test chat")])
    if conversation and conversation.rehearsal and conversation.rehearsal.agent != agent:
        raise Invalid([Problem(("conversation_id",), "is a test chat with another agent")])
    _check_responses(draft, responses)
    # An agent whose draft is not theirs to try answers as it would a customer.
    snapshots = {name: str(number) for name, number in workspace.published.items()} | {
        name: freeze_draft(table, workspace, name, now)
        for name in _reachable(draft, agent)
        if principal.holds("agents.write", name)
    }
    if conversation is None:
        contact = Contact(
            id=new_id(f"{THROWAWAY}ct_"), created_at=now, name=TESTER.name, phone=f"+{TESTER.phone}"
        )
        table.commit([contact])
        conversation = Conversation(
            id=new_id("cv_"), channel=TEST_CHANNEL, contact_id=contact.id, address=TESTER
        )
    message = Incoming(
        id=new_id(), customer=TESTER, author="customer", at=now, kind="text", text=text, wants_answer=True
    )
    conversation = replace(conversation, rehearsal=Rehearsal(agent, snapshots, live, responses))
    conversation = append(table, replace(workspace.settings, quiet_seconds=0), conversation, [message], now)
    services.queue.send(wake_ups_for(workspace.name, conversation, now, services.lease_seconds))
    return conversation


def _check_responses(draft: WorkspaceSpec, responses: dict[str, Any]) -> None:
    if len(msgspec.json.encode(responses)) > MAX_RESPONSES_BYTES:
        raise Invalid([Problem(("responses",), f"must be at most {MAX_RESPONSES_BYTES:,} bytes as JSON")])
    # A misspelt name would otherwise let the real call through.
    outside = [name for name, tool in draft.tools.items() if tool.__struct_config__.tag in ("http", "code")]
    if unknown := [name for name in responses if name not in outside]:
        raise Invalid(
            Problem(("responses", name), f"is not an HTTP or code tool. {suggest(name, outside)}")
            for name in unknown
        )


def _reachable(draft: WorkspaceSpec, agent: str) -> list[str]:
    """The agent, and every agent that a branch could hand the chat on to."""
    found = [agent]
    for name in found:
        outputs = (tool for tool in source_of(draft, name).tools.values() if isinstance(tool, OutputToolSpec))
        targets = {step.hand_to for tool in outputs for _, step, _ in tool.steps() if step.hand_to}
        found.extend(sorted(targets - {HUMAN, *found}))
    return found
