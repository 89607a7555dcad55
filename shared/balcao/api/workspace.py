"""Routes for the workspace file, API keys and alerts."""

from typing import Annotated

from msgspec import Meta, Struct

from balcao.api.route import Access, Given, PageSize, route
from balcao.drafts import apply as drafts
from balcao.validation import NOT_BLANK
from balcao.workspaces import keys
from balcao.workspaces.alerts import SUMMARIES, AlertKind, recent_alerts


@route("GET", "/v1/workspace")
def export_workspace(access: Access) -> drafts.Export:
    """The workspace file as stored, drafts included. Secrets appear only as their references."""
    return drafts.export(access.table, access.workspace)


@route("POST", "/v1/workspace/plan")
def plan_workspace(access: Access, given: drafts.Edit) -> drafts.Plan:
    """What applying this edit would change. Nothing is stored."""
    return drafts.plan(access.table, access.services.vault, given)


@route("POST", "/v1/workspace/apply")
def apply_workspace(access: Access, given: drafts.Edit) -> drafts.Plan:
    """Stores the edit, all or nothing. Changes to models, tools and agents wait for a publish."""
    return drafts.apply(access.table, access.services.vault, given, access.now)


class KeyView(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    created_at: float
    revoked_at: float | None = None
    token: Annotated[str, Meta(description="Only when the key is created.")] = ""


class NewKey(Given, frozen=True):
    name: Annotated[str, Meta(pattern=NOT_BLANK, max_length=100)]


def _view_key(key: keys.ApiKey, token: str = "") -> KeyView:
    return KeyView(key.id, key.name, key.created_at, key.revoked_at, token)


@route("GET", "/v1/keys")
def list_keys(access: Access) -> list[KeyView]:
    """The workspace's API keys, the oldest first."""
    return [_view_key(key) for key in keys.list_keys(access.table)]


@route("POST", "/v1/keys")
def create_key(access: Access, given: NewKey) -> KeyView:
    """Makes a key with full access to this workspace. Its token is shown only this once."""
    return _view_key(*keys.create_key(access.table, access.workspace.name, given.name, access.now))


@route("DELETE", "/v1/keys/{key_id}")
def revoke_key(access: Access, key_id: str) -> KeyView:
    """Stops a key from working, at once."""
    return _view_key(keys.revoke_key(access.table, key_id, access.now))


class AlertView(Struct, frozen=True):
    id: str
    at: float
    kind: AlertKind
    summary: str
    detail: str
    conversation_id: str


class AlertPage(Given, frozen=True):
    limit: PageSize = 50
    before: Annotated[
        str, Meta(pattern="^([0-9][0-9a-f.-]{0,40})?$", description="The id of the last alert seen.")
    ] = ""


@route("GET", "/v1/alerts")
def list_alerts(access: Access, given: AlertPage) -> list[AlertView]:
    """What needs a person, the latest first."""
    language = access.workspace.language
    return [
        AlertView(
            alert.id,
            alert.at,
            alert.kind,
            SUMMARIES[alert.kind][language],
            alert.detail,
            alert.conversation_id,
        )
        for alert in recent_alerts(access.table, given.limit, given.before)
    ]


ROUTES = [export_workspace, plan_workspace, apply_workspace, list_keys, create_key, revoke_key, list_alerts]
