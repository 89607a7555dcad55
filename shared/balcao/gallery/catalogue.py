"""What a workspace's gallery holds."""

from collections.abc import Iterator, Mapping

from balcao.errors import Problem
from balcao.store.table import Table
from balcao.tools.message.spec import MessageToolSpec


def gallery_names(table: Table) -> set[str]:
    """In one read."""
    return set()


def media_problems(table: Table, tools: Mapping[tuple[str | int, ...], MessageToolSpec]) -> Iterator[Problem]:
    """Gallery files that do not suit the message that names them. `tools` are by their path in the file."""
    yield from ()
