"""What the model fills in when it calls a tool."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from balcao.errors import Problem
from balcao.spec import Spec

ParameterName = Annotated[
    str,
    Meta(
        pattern=r"^[A-Za-z_][A-Za-z0-9_-]*$",
        max_length=64,
        description="Use letters without accents, digits, _ and -, and start with a letter.",
    ),
]

_TYPE_THAT_TAKES = {"values": "enum", "items": "list", "properties": "object"}


class Parameter(Spec, frozen=True):
    type: Literal["string", "number", "integer", "boolean", "enum", "list", "object"]
    description: Annotated[str, Meta(max_length=2000)] = ""
    required: bool = False
    from_conversation: Annotated[
        bool, Meta(description="Refuse a value that neither the customer nor a tool gave.")
    ] = False
    values: Annotated[tuple[str, ...], Meta(description="The choices of an enum.")] = ()
    items: Annotated["Parameter | None", Meta(description="What a list holds. Text by default.")] = None
    properties: Annotated[
        dict[ParameterName, "Parameter"], Meta(description="An object's keys. By default it takes any.")
    ] = field(default_factory=dict)

    def problems(self) -> Iterator[Problem]:
        for key, owner in _TYPE_THAT_TAKES.items():
            if getattr(self, key) and self.type != owner:
                yield Problem((key,), f"is only for type: {owner}")
        if self.type == "enum" and not self.values:
            yield Problem(("values",), "is required for an enum: list the choices")
        if len(set(self.values)) < len(self.values):
            yield Problem(("values",), "must not repeat a choice")
        if self.from_conversation and self.type in ("boolean", "enum"):
            yield Problem(("from_conversation",), "is for values that a customer types, not for choices")
        if any(inner.from_conversation for inner in (*self.properties.values(), self.items) if inner):
            yield Problem(("from_conversation",), "goes on the whole parameter, not on one of its parts")
        if self.items:
            yield from (problem.under("items") for problem in self.items.problems())
        for name, parameter in self.properties.items():
            yield from (problem.under("properties", name) for problem in parameter.problems())

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": self.type}
        if self.type == "enum":
            schema = {"type": "string", "enum": self.values}
        elif self.type == "list":
            schema = {"type": "array", "items": (self.items or Parameter("string")).schema()}
        elif self.properties:
            schema = object_schema(self.properties)
        return schema | {"description": self.description} if self.description else schema


def object_schema(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    required = [name for name, parameter in parameters.items() if parameter.required]
    return {
        "type": "object",
        "properties": {name: parameter.schema() for name, parameter in parameters.items()},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }
