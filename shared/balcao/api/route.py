"""A route is declared once, as a function. Its parsing and its OpenAPI entry come from its signature."""

import re
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

from msgspec import Meta, Struct

from balcao.services import Services
from balcao.store.table import Table
from balcao.workspaces.permissions import Permission, Principal
from balcao.workspaces.workspace import Workspace

PageSize = Annotated[int, Meta(ge=1, le=100, description="The most to return.")]
Number = Annotated[int, Meta(ge=1, le=9_999_999)]
TimedCursor = Annotated[
    str, Meta(pattern="^([0-9][0-9a-f.-]{0,40})?$", description="The id of the last one seen.")
]


class Access(Struct, frozen=True):
    """Who is asking, and the one workspace that they are in."""

    services: Services
    table: Table
    workspace: Workspace
    now: float
    principal: Principal


class Given(Struct, frozen=True, forbid_unknown_fields=True):
    """A route's query, for GET, or else its body."""


class Route(Struct, frozen=True):
    method: str
    path: str
    permission: Permission
    """Needed on the path's {agent} if it has one, and otherwise throughout the workspace."""
    run: Callable[..., Any]
    """Takes the access, each {parameter} of the path by name, and optionally `given`."""
    audits_itself: bool
    """It commits an audit entry with whatever it changes, or it changes nothing."""
    also_admits: Callable[..., bool] | None
    """Lets in someone without the permission. Takes the access and the path's parameters."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def audited_by_gate(self) -> bool:
        return self.method != "GET" and not self.audits_itself

    @property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.run, include_extras=True)

    def match(self, path: str) -> dict[str, str] | None:
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]{1,200})", self.path), path)
        return found.groupdict() if found else None


def route(
    method: str,
    path: str,
    permission: Permission,
    *,
    audits_itself: bool = False,
    also_admits: Callable[..., bool] | None = None,
) -> Callable[[Callable[..., Any]], Route]:
    return lambda run: Route(method, path, permission, run, audits_itself, also_admits)
