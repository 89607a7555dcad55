"""What changed between two versions of a spec."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from balcao.errors import Path


class Change(Struct, frozen=True):
    action: Literal["add", "change", "remove"]
    path: Path
    before: Any = None
    after: Any = None


def as_document(value: object) -> Any:
    """The value as plain JSON data."""
    return msgspec.json.decode(msgspec.json.encode(value))


def changes_between(before: Any, after: Any, path: Path = ()) -> Iterator[Change]:
    """Compares mappings key by key, and anything else whole. A missing mapping counts as an empty one."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**after, **before}:
            if key not in before:
                yield from _whole("add", after[key], (*path, key))
            elif key not in after:
                yield from _whole("remove", before[key], (*path, key))
            else:
                yield from changes_between(before[key], after[key], (*path, key))
    elif before != after:
        yield Change("change", path, before, after)


def _whole(action: Literal["add", "remove"], value: Any, path: Path) -> Iterator[Change]:
    # A whole section is listed by its entries, so that its first tool reads like any later one.
    if len(path) == 1 and isinstance(value, dict):
        for key, entry in value.items():
            yield from _whole(action, entry, (*path, key))
    else:
        yield Change(action, path, after=value) if action == "add" else Change(action, path, before=value)
