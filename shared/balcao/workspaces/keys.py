"""API keys. Each opens one workspace, and only its hash is stored."""

import hashlib
import hmac
import re
import secrets

from balcao.errors import Invalid, NotFound, Unauthorized
from balcao.ids import new_id
from balcao.store.table import Conflict, Key, Record, Store, Table, retrying
from balcao.validation import parse
from balcao.workspaces.spec import WORKSPACE_NAME, WorkspaceSpec
from balcao.workspaces.workspace import Workspace, load_workspace

TOKEN = re.compile(rf"bk\.(?P<workspace>{WORKSPACE_NAME})\.(?P<id>[0-9a-f]{{20}})\.[\w-]{{43}}", re.ASCII)


class ApiKey(Record, kw_only=True):
    id: str
    name: str
    hash: str
    created_at: float
    revoked_at: float | None = None

    def key(self) -> Key:
        return Key("keys", self.id)


def create_workspace(store: Store, name: str, now: float) -> str:
    """For the operator alone: no route leads here. Returns the owner's key."""
    defaults = parse(WorkspaceSpec, {"name": name})
    key, token = _new_key(name, "owner", now)
    try:
        store.table(name).commit(
            [Workspace(name=name, timezone=defaults.timezone, language=defaults.language), key]
        )
    except Conflict:
        raise Invalid(f'A workspace named "{name}" already exists.') from None
    return token


def create_key(table: Table, workspace: str, name: str, now: float) -> tuple[ApiKey, str]:
    key, token = _new_key(workspace, name, now)
    table.commit([key])
    return key, token


def list_keys(table: Table) -> list[ApiKey]:
    return sorted(table.query(ApiKey, Key("keys", "0"), Key("keys", "~")), key=lambda key: key.created_at)


def revoke_key(table: Table, key_id: str, now: float) -> ApiKey:
    def attempt() -> ApiKey:
        # Saving the head as well stops two keys from revoking each other at the same moment.
        workspace = load_workspace(table)
        keys = {key.id: key for key in list_keys(table)}
        if (key := keys.pop(key_id, None)) is None:
            raise NotFound("There is no key with that id.")
        if all(other.revoked_at for other in keys.values()):
            raise Invalid("This is the workspace's last key. Create another before revoking it.")
        key.revoked_at = key.revoked_at or now
        table.commit([key, workspace])
        return key

    return retrying(attempt)


def authenticate(store: Store, token: str) -> str:
    """The name of the workspace that the token opens."""
    if parts := TOKEN.fullmatch(token):
        key = store.table(parts["workspace"]).get(ApiKey, Key("keys", parts["id"]))
        if key and not key.revoked_at and hmac.compare_digest(key.hash, _hash(token)):
            return parts["workspace"]
    raise Unauthorized("The API key is missing, wrong or revoked. Send it as: Authorization: Bearer KEY")


def _new_key(workspace: str, name: str, now: float) -> tuple[ApiKey, str]:
    key_id = new_id()
    token = f"bk.{workspace}.{key_id}.{secrets.token_urlsafe(32)}"
    return ApiKey(id=key_id, name=name, hash=_hash(token), created_at=now), token


def _hash(token: str) -> str:
    # A token has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
