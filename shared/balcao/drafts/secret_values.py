"""Matching the values that come with an edit to the places in it that take a secret."""

from collections.abc import Mapping
from typing import Any

from balcao.errors import Invalid, Problem
from balcao.spec import SecretUse
from balcao.workspaces.secrets import MAX_SECRET_BYTES, Secrets, slot_of
from balcao.workspaces.spec import WorkspaceSpec


def secret_values(
    spec: WorkspaceSpec, stored: Secrets, document: dict[str, Any], variables: Mapping[str, str]
) -> tuple[dict[SecretUse, str], list[SecretUse]]:
    """The places in `document` that get a value, and those that keep their stored one."""
    values: dict[SecretUse, str] = {}
    kept: list[SecretUse] = []
    problems = []
    for use in spec.secrets():
        section, name, *_ = use.path
        # An orphan may name the same variable and an origin that whoever holds the value has never seen.
        if name not in document.get(section, ()):
            continue
        value = variables.get(use.ref.env, "").strip()
        if not value and slot_of(use) in stored.by_slot:
            kept.append(use)
        elif mistake := _mistake(value, use):
            problems.append(Problem(use.path, f"{use.ref.env} {mistake}"))
        else:
            values[use] = value
    if problems:
        raise Invalid(problems)
    return values, kept


def _mistake(value: str, use: SecretUse) -> str:
    if not value:
        return "is not set, and no secret is stored here" + (f" for {use.origin}" if use.origin else "")
    if not value.isprintable():
        return "holds a line break or another invisible character"
    return f"is longer than {MAX_SECRET_BYTES} bytes" if len(value.encode()) > MAX_SECRET_BYTES else ""
