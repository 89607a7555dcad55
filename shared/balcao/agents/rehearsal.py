"""Test chat: the same turn that a customer gets, on the agent's draft and with a made-up contact."""

from msgspec.structs import replace

from balcao.agents.publishing import freeze_draft
from balcao.channels.interface import Identity, Incoming
from balcao.conversations.intake import append
from balcao.conversations.records import TEST_CHANNEL, Conversation, load_conversation
from balcao.conversations.wakeups import wake_ups_for
from balcao.crm.records import Contact
from balcao.errors import Invalid, Problem
from balcao.ids import new_id
from balcao.services import Services
from balcao.store.table import Table
from balcao.workspaces.workspace import Workspace

# No area code starts with 0, so a tool that looks this number up finds no real customer.
TESTER = Identity(phone="5500900000000", name="Teste")


def rehearse(
    services: Services, table: Table, workspace: Workspace, agent: str, text: str, conversation_id: str
) -> Conversation:
    """Says `text` to the draft as it is now, in a new test chat unless one is named."""
    now = services.clock.now()
    conversation = load_conversation(table, conversation_id) if conversation_id else None
    if conversation and conversation.channel != TEST_CHANNEL:
        raise Invalid([Problem(("conversation_id",), "is a customer's conversation, not a test chat")])
    draft = (agent, freeze_draft(table, workspace, agent, now))
    if conversation is None:
        contact = Contact(
            id=new_id("ct_"), created_at=now, name=TESTER.name, phone=f"+{TESTER.phone}", test=True
        )
        table.commit([contact])
        conversation = Conversation(
            id=new_id("cv_"), channel=TEST_CHANNEL, contact_id=contact.id, address=TESTER
        )
    message = Incoming(
        id=new_id(), customer=TESTER, author="customer", at=now, kind="text", text=text, wants_answer=True
    )
    at_once = replace(workspace.settings, quiet_seconds=0)
    conversation = append(table, at_once, replace(conversation, draft=draft), [message], now)
    services.queue.send(wake_ups_for(workspace.name, conversation, now, services.lease_seconds))
    return conversation
