"""Telling which contact a channel's identifiers belong to. Only a channel ever creates an alias."""

import copy

from balcao.channels.interface import Identity
from balcao.crm.records import Contact, load_contact, load_deals
from balcao.ids import digest, new_id
from balcao.phones import e164, phone_key
from balcao.store.table import Key, Record, Table, retrying


class Alias(Record, kw_only=True):
    name: str
    contact_id: str
    since: float
    retired_at: float | None = None
    """Carriers hand a given-up number to someone else, so it stands only for messages from before then."""

    def key(self) -> Key:
        return _alias_key(self.name)


def identify(
    table: Table, account: str, identity: Identity, at: float, becomes: Identity | None = None
) -> Contact:
    """The contact who used `identity` at time `at`, created if need be, and from then on `becomes`."""

    def attempt() -> Contact:
        lookup = _Lookup(table, account, at, [identity, becomes] if becomes else [identity])
        stored = lookup.owner(identity) or (becomes and lookup.owner(becomes))
        contact = copy.deepcopy(stored) or Contact(id=new_id("ct_"), created_at=at)
        lookup.attach(contact, identity, announced=False)
        if becomes:
            if (interim := lookup.owner(becomes)) and interim.id != contact.id:
                lookup.absorb(interim, contact, becomes)
            lookup.attach(contact, becomes, announced=True)
        if lookup.changed or contact != stored:
            table.commit([contact, *lookup.changed.values()])
        return contact

    return retrying(attempt)


class _Lookup:
    def __init__(self, table: Table, account: str, at: float, identities: list[Identity]) -> None:
        self._table, self._account, self._at = table, account, at
        names = [name for identity in identities for name in _names(identity) if name]
        found = table.get_many(Alias, [_alias_key(name) for name in names])
        self._aliases = {alias.name: alias for alias in found.values()}
        self.changed: dict[Key, Record] = {}

    def owner(self, identity: Identity) -> Contact | None:
        by_id, by_phone = (self._aliases.get(name) for name in _names(identity))
        if by_id:
            return load_contact(self._table, by_id.contact_id)
        if by_phone is None or (by_phone.retired_at is not None and self._at > by_phone.retired_at):
            return None
        contact = load_contact(self._table, by_phone.contact_id)
        # The same number under another id has a new owner, who must not see the old one's history.
        return None if _differ(contact.user_ids.get(self._account), identity.user_id) else contact

    def attach(self, contact: Contact, identity: Identity, announced: bool) -> None:
        """`announced` means that the channel itself says that this identity is now the contact's."""
        contact.name = contact.name or identity.name
        id_name, phone_name = _names(identity)
        if id_name and (announced or id_name not in self._aliases):
            self._point(id_name, contact)
        # Times are in whole seconds, so a tie goes to what is already known unless a notice says otherwise.
        tied = self._at == contact.identified_at and not announced and self._contradicts(contact, identity)
        if self._at < contact.identified_at or tied:
            return
        contact.username = identity.username or contact.username
        if id_name and contact.user_ids.get(self._account) != identity.user_id:
            contact.user_ids[self._account] = identity.user_id
            contact.identified_at = self._at
        if phone_name:
            self._attach_phone(contact, identity.phone, phone_name, announced)
        elif announced:
            self._retire_phone(contact)

    def absorb(self, interim: Contact, contact: Contact, becomes: Identity) -> None:
        """The new number wrote before the notice came, and was taken for a stranger's."""
        if interim.created_at < self._at and becomes.user_id not in interim.user_ids.values():
            return  # it is older than the change, so it is the number's last owner
        deals = load_deals(self._table, interim)
        for deal in deals:
            deal.contact_id = contact.id
        contact.deal_ids += interim.deal_ids
        contact.tags += [tag for tag in interim.tags if tag not in contact.tags]
        contact.fields |= interim.fields
        interim.deal_ids, interim.phone, interim.user_ids, interim.merged_into = [], "", {}, contact.id
        self.changed |= {record.key(): record for record in (interim, *deals)}

    def _contradicts(self, contact: Contact, identity: Identity) -> bool:
        known_id, known_phone = contact.user_ids.get(self._account), phone_key(contact.phone)
        return _differ(known_id, identity.user_id) or _differ(known_phone, phone_key(identity.phone))

    def _attach_phone(self, contact: Contact, phone: str, name: str, announced: bool) -> None:
        alias = self._aliases.get(name)
        if alias and alias.contact_id != contact.id and not announced and alias.retired_at is None:
            if self._at < alias.since:
                return
            other = load_contact(self._table, alias.contact_id)
            if self._account in other.user_ids:
                # Left in place, the number would look up its new owner's orders for the old one.
                other.phone, other.identified_at = "", self._at
                self.changed[other.key()] = other
        if phone_key(contact.phone) != phone_key(phone):
            self._retire_phone(contact)
            contact.phone, contact.identified_at = e164(phone), self._at
        self._point(name, contact)

    def _retire_phone(self, contact: Contact) -> None:
        if not contact.phone:
            return
        _, name = _names(Identity(phone=contact.phone))
        alias = self._aliases.get(name) or self._table.get(Alias, _alias_key(name))
        if alias and alias.contact_id == contact.id:
            alias.retired_at = self._at
            self.changed[alias.key()] = alias
        contact.phone, contact.identified_at = "", self._at

    def _point(self, name: str, contact: Contact) -> None:
        old = self._aliases.get(name)
        if old is None or old.contact_id != contact.id or old.retired_at is not None:
            alias = Alias(
                name=name, contact_id=contact.id, since=self._at, version=old.version if old else ""
            )
            self._aliases[name] = self.changed[alias.key()] = alias


def _differ(known: str | None, given: str) -> bool:
    return bool(known and given and known != given)


def _names(identity: Identity) -> tuple[str, str]:
    phone = phone_key(identity.phone)
    return identity.user_id and f"id:{identity.user_id}", phone and f"phone:{phone}"


def _alias_key(name: str) -> Key:
    return Key(f"alias#{digest(name)}")
