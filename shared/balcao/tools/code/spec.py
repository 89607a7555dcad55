"""A code tool in the workspace file."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from balcao.errors import Problem
from balcao.tools.contract import Effect, Tool
from balcao.tools.placeholders import (
    PHONE,
    is_context_variable,
    mistakes_in,
)
from balcao.tools.spec import BaseToolSpec

# The template lets `dispatch` invoke no other name. With no colon, it cannot be another account's ARN.
FunctionName = Annotated[
    str,
    Meta(
        pattern=r"^balcao-tool-[A-Za-z0-9_-]{1,52}$",
        description="Give the name, not the ARN, of a Lambda function that starts with balcao-tool-.",
    ),
]


class CodeToolSpec(BaseToolSpec, frozen=True, kw_only=True, tag="code"):
    function: FunctionName
    context: Annotated[
        tuple[str, ...], Meta(max_length=50, description="The variables that it is sent, such as $phone.")
    ] = ()
    effect: Annotated[Effect, Meta(description="A write is never repeated.")] = "write"
    mode: Annotated[
        Literal["model", "direct"], Meta(description="With direct, only the customer gets the result.")
    ] = "model"
    timeout_seconds: Annotated[int, Meta(ge=1, le=60, description="For all tries together.")] = 20

    @property
    def needs_phone(self) -> bool:
        """A lookup by a blank phone number could match other customers' records."""
        return self.effect == "read" and PHONE in self.variables()

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        for index, entry in enumerate(self.context):
            if entry.startswith("$tool"):
                yield Problem(("context", index), "is not needed: the function is sent every argument")
            elif mistake := next(mistakes_in(entry, ()), None):
                yield Problem(("context", index), mistake)
            elif not is_context_variable(entry):
                yield Problem(("context", index), "must be one variable, such as $phone or $contact.{{cep}}")

    def compile(self, name: str) -> Tool:
        needs = (f"function:{self.function}", *(["phone"] if self.needs_phone else []))
        return self._as_tool(name, self.effect, "code", needs, private=self.mode == "direct")
