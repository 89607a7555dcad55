"""Named values that tools keep on a contact or a conversation."""

from collections.abc import Sequence

from balcao.conversations.records import conversation_key
from balcao.crm.records import Contact, Field, load_contact
from balcao.store.table import Key, Record, Table
from balcao.tools.contract import Caller, Save


class ConversationFields(Record, kw_only=True):
    """Apart from the head, which every step of a turn rewrites."""

    conversation_id: str
    fields: dict[str, Field] = {}

    def key(self) -> Key:
        return conversation_key(self.conversation_id, "fields")


def load_conversation_fields(table: Table, conversation_id: str) -> ConversationFields:
    blank = ConversationFields(conversation_id=conversation_id)
    return table.get(ConversationFields, blank.key()) or blank


def with_saves(table: Table, caller: Caller, saves: Sequence[tuple[Save, bool]]) -> list[Record]:
    """The changed records, to commit. Each save comes with whether it is sensitive."""
    owners: dict[str, Contact | ConversationFields] = {}
    for save, sensitive in saves:
        if save.scope not in owners:
            owners[save.scope] = (
                load_contact(table, caller.contact_id)
                if save.scope == "contact"
                else load_conversation_fields(table, caller.conversation_id)
            )
        if save.value is None:
            owners[save.scope].fields.pop(save.name, None)
        else:
            owners[save.scope].fields[save.name] = Field(save.value, sensitive)
    return list(owners.values())
