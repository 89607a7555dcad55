"""What the CRM stores."""

from balcao.errors import NotFound
from balcao.names import fold
from balcao.store.table import Key, Record, Table


class Contact(Record, kw_only=True):
    id: str
    created_at: float
    name: str = ""
    phone: str = ""
    """In E.164 form, and only ever from a channel."""
    username: str = ""
    user_ids: dict[str, str] = {}
    """The business-scoped id by channel account: one person has a different one in each portfolio."""
    identified_at: float = 0
    """When the phone or an id last changed. A message from before then does not change them back."""
    deal_ids: list[str] = []
    test: bool = False
    """Made up for a test chat."""

    def key(self) -> Key:
        return contact_key(self.id)


class Deal(Record, kw_only=True):
    id: str
    contact_id: str
    title: str
    pipeline: str
    stage: str
    created_at: float
    moved_at: float
    moved_by: str
    test: bool = False

    def key(self) -> Key:
        return deal_key(self.id)

    def listed_under(self) -> Key | None:
        if self.test:
            return None
        return Key(stage_listing(self.pipeline, self.stage), f"{self.moved_at:014.3f}-{self.id}")


def contact_key(contact_id: str) -> Key:
    return Key(f"contact#{contact_id}")


def deal_key(deal_id: str) -> Key:
    return Key(f"deal#{deal_id}")


def stage_listing(pipeline: str, stage: str) -> str:
    # Names are single lines, so a line break keeps the two apart.
    return f"stage#{fold(pipeline)}\n{fold(stage)}"


def load_contact(table: Table, contact_id: str) -> Contact:
    contact = table.get(Contact, contact_key(contact_id))
    if contact is None:
        raise NotFound("There is no contact with that id.")
    return contact


def load_deals(table: Table, contact: Contact) -> list[Deal]:
    """Oldest first."""
    keys = [deal_key(deal_id) for deal_id in contact.deal_ids]
    found = table.get_many(Deal, keys)
    return [found[key] for key in keys]
