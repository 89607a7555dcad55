"""Operations on contacts."""

from typing import Any

from msgspec import Struct

from balcao.crm.deals import DealView, view_deal
from balcao.crm.operation import Input, operation
from balcao.crm.records import load_contact, load_deals, readable
from balcao.errors import Invalid
from balcao.names import fold
from balcao.store.table import Table
from balcao.tools.local import LocalContext
from balcao.workspaces.workspace import Workspace

MAX_TAGS = 200
MAX_TAG_LENGTH = 100


class ContactView(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str | None
    phone: str | None
    deals: list[DealView]
    tags: list[str] = []
    fields: dict[str, Any] = {}


def view_contact(table: Table, workspace: Workspace, contact_id: str) -> ContactView:
    contact = load_contact(table, contact_id)
    deals = [view_deal(workspace, deal) for deal in load_deals(table, contact)]
    return ContactView(
        contact.id, contact.name or None, contact.phone or None, deals, contact.tags, readable(contact.fields)
    )


def tag_contact(context: LocalContext, tag: str) -> None:
    contact = load_contact(context.table, context.caller.contact_id)
    if fold(tag) in map(fold, contact.tags):
        return
    if len(tag) > MAX_TAG_LENGTH or len(contact.tags) >= MAX_TAGS:
        raise Invalid(f"A contact has at most {MAX_TAGS} tags, of up to {MAX_TAG_LENGTH} characters.")
    contact.tags.append(tag)
    context.changes.append(contact)


@operation("contacts", "read")
def get_contact(context: LocalContext, given: Input) -> ContactView:
    """Gives this customer's name, phone, tags, fields and deals. Use it to learn who you are talking
    to, or whether they already have a deal. It cannot look up anyone else."""
    return view_contact(context.table, context.workspace, context.caller.contact_id)
