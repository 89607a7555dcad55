"""The Lambda functions that a workspace's code tools may invoke. For the operator: no route leads here."""

from balcao.errors import NotFound
from balcao.names import suggest
from balcao.spec import Spec
from balcao.store.table import Store, Table, retrying
from balcao.tools.code.spec import FunctionName
from balcao.validation import parse
from balcao.workspaces.audit import audit_entry
from balcao.workspaces.permissions import operator
from balcao.workspaces.workspace import Workspace, find_workspace


class _Named(Spec, frozen=True):
    function: FunctionName


def checked_function(name: str) -> str:
    return parse(_Named, {"function": name}).function


def allowed_functions(store: Store, name: str) -> list[str]:
    return _open(store, name)[1].functions


def allow_function(store: Store, name: str, function: str, now: float) -> None:
    def attempt() -> None:
        table, workspace = _open(store, name)
        if checked_function(function) not in workspace.functions:
            workspace.functions = sorted([*workspace.functions, function])
            table.commit([workspace, audit_entry(operator(name), now, "allow_function", {"name": function})])

    retrying(attempt)


def revoke_function(store: Store, name: str, function: str, now: float) -> None:
    def attempt() -> None:
        table, workspace = _open(store, name)
        # Passing over a misspelt name would leave the real function allowed.
        if function not in workspace.functions:
            raise NotFound(
                f'"{function}" is not allowed for {name}. {suggest(function, workspace.functions)}'
            )
        workspace.functions.remove(function)
        table.commit([workspace, audit_entry(operator(name), now, "revoke_function", {"name": function})])

    retrying(attempt)


def _open(store: Store, name: str) -> tuple[Table, Workspace]:
    if found := find_workspace(store, name):
        return found
    raise NotFound(f'This stack has no workspace named "{name}".')
