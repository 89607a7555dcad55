"""A CRM operation is declared once, as a function, and every interface to it is derived from that."""

from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec
from msgspec import Struct

from balcao.tools.contract import Effect, Tool
from balcao.tools.local import LocalContext
from balcao.validation import schema_of

Run = Callable[[LocalContext, Any], Struct]


class Input(Struct, frozen=True, forbid_unknown_fields=True):
    """An operation's arguments."""


class Operation(Struct, frozen=True):
    name: str
    group: str
    effect: Effect
    description: str
    run: Run

    @property
    def input_type(self) -> type[Input]:
        kind: type[Input] = get_type_hints(self.run)["given"]
        return kind

    def as_tool(self) -> Tool:
        return Tool(self.name, self.description, schema_of(self.input_type), self.effect, executor="crm")

    def __call__(self, context: LocalContext, arguments: dict[str, Any]) -> Struct:
        """`arguments` have been checked against the schema."""
        return self.run(context, msgspec.convert(arguments, self.input_type))


def operation(group: str, effect: Effect) -> Callable[[Run], Operation]:
    """The function's docstring is the prompt that a model reads, and its `given` parameter is the input."""

    def declare(run: Run) -> Operation:
        return Operation(run.__name__, group, effect, " ".join((run.__doc__ or "").split()), run)

    return declare
