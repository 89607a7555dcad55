"""A route is declared once, as a function. Its parsing and its OpenAPI entry come from its signature."""

import re
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

from msgspec import Meta, Struct

from balcao.services import Services
from balcao.store.table import Table
from balcao.workspaces.permissions import Permission
from balcao.workspaces.workspace import Workspace

PageSize = Annotated[int, Meta(ge=1, le=100, description="The most to return.")]
Number = Annotated[int, Meta(ge=1, le=9_999_999)]


class Access(Struct, frozen=True):
    """The one workspace that the request's key opens."""

    services: Services
    table: Table
    workspace: Workspace
    now: float


class Given(Struct, frozen=True, forbid_unknown_fields=True):
    """A route's query, for GET, or else its body."""


class Route(Struct, frozen=True):
    method: str
    path: str
    permission: Permission
    run: Callable[..., Any]
    """Takes the access, each {parameter} of the path by name, and optionally `given`."""

    @property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.run, include_extras=True)

    def match(self, path: str) -> dict[str, str] | None:
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]{1,200})", self.path), path)
        return found.groupdict() if found else None


def route(
    method: str, path: str, permission: Permission = "keys.manage"
) -> Callable[[Callable[..., Any]], Route]:
    return lambda run: Route(method, path, permission, run)
