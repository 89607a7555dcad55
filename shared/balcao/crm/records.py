"""What the CRM stores."""

from typing import Any

from msgspec import Struct

from balcao.errors import NotFound
from balcao.names import fold
from balcao.store.table import Key, Record, Table

THROWAWAY = "test_"
"""Leads the ids of a test chat's records, which are kept apart from the real ones and expire."""
THROWAWAY_KEPT_SECONDS = 30 * 86400


class Field(Struct, frozen=True, omit_defaults=True):
    value: Any
    sensitive: bool = False
    """It came from a direct-mode result, so no model, log or trace may see it."""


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
    tags: list[str] = []
    merged_into: str = ""
    fields: dict[str, Field] = {}

    def expires_at(self) -> float | None:
        return _expiry(self.id, self.created_at)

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

    def expires_at(self) -> float | None:
        return _expiry(self.id, self.created_at)

    def key(self) -> Key:
        return deal_key(self.id)

    def listed_under(self) -> Key | None:
        if self.id.startswith(THROWAWAY):
            return None
        return Key(stage_listing(self.pipeline, self.stage), f"{self.moved_at:014.3f}-{self.id}")


def readable(fields: dict[str, Field]) -> dict[str, Any]:
    return {name: field.value for name, field in fields.items() if not field.sensitive}


def contact_key(contact_id: str) -> Key:
    return _key("contact", contact_id)


def deal_key(deal_id: str) -> Key:
    return _key("deal", deal_id)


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


def _key(kind: str, record_id: str) -> Key:
    return Key(f"{'rehearsal' if record_id.startswith(THROWAWAY) else kind}#{record_id}", kind)


def _expiry(record_id: str, created_at: float) -> float | None:
    return created_at + THROWAWAY_KEPT_SECONDS if record_id.startswith(THROWAWAY) else None
