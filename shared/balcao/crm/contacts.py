"""Operations on contacts."""

from msgspec import Struct

from balcao.crm.deals import DealView, view_deal
from balcao.crm.operation import Input, operation
from balcao.crm.records import load_contact, load_deals
from balcao.store.table import Table
from balcao.tools.local import LocalContext
from balcao.workspaces.workspace import Workspace


class ContactView(Struct, frozen=True):
    id: str
    name: str | None
    phone: str | None
    deals: list[DealView]


def view_contact(table: Table, workspace: Workspace, contact_id: str) -> ContactView:
    contact = load_contact(table, contact_id)
    deals = [view_deal(workspace, deal) for deal in load_deals(table, contact)]
    return ContactView(contact.id, contact.name or None, contact.phone or None, deals)


@operation("contacts", "read")
def get_contact(context: LocalContext, given: Input) -> ContactView:
    """Gives this customer's name, phone and deals with their stages. Use it to learn who you are talking
    to, or whether they already have a deal. It cannot look up anyone else."""
    return view_contact(context.table, context.workspace, context.caller.contact_id)
