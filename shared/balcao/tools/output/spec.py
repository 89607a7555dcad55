"""An output tool in the workspace file."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from msgspec import Meta, field
from msgspec.structs import replace

from balcao.channels.outgoing import Outgoing
from balcao.errors import Path, Problem
from balcao.spec import Spec
from balcao.tools.contract import Tool
from balcao.tools.message.spec import MessageToolSpec
from balcao.tools.parameters import Parameter, ParameterName
from balcao.tools.placeholders import (
    FieldName,
    as_json,
    context_variables_in,
    sole_placeholder,
    template_problems,
)
from balcao.tools.spec import BaseToolSpec
from balcao.validation import NOT_BLANK

HUMAN = "human"
MAX_STEPS = 40

Scalar = str | int | float | bool
Label = Annotated[str, Meta(pattern=NOT_BLANK, max_length=100)]

_COMPANIONS = {
    "send": (),
    "call": ("with_", "keep"),
    "move_stage": ("pipeline",),
    "tag": (),
    "set": (),
    "if_": ("equals", "contains", "above", "below", "then", "else_"),
    "hand_to": (),
}


class Fields(Spec, frozen=True):
    contact: dict[FieldName, Any] = {}
    conversation: dict[FieldName, Any] = {}


class BranchStep(Spec, frozen=True):
    """One action, with the keys that go with it."""

    send: str | Outgoing | None = None
    call: Annotated[str, Meta(description="A tool of the workspace.")] | None = None
    with_: dict[str, Any] | None = field(default=None, name="with")
    keep: (
        Annotated[list[ParameterName], Meta(description="Values of its result, for later steps.")] | None
    ) = None
    move_stage: Label | None = None
    pipeline: Label | None = None
    tag: Label | None = None
    set: Fields | None = None
    if_: Annotated[str, Meta(description="A variable. Alone, it asks whether it has a value.")] | None = (
        field(default=None, name="if")
    )
    equals: Scalar | None = None
    contains: Scalar | None = None
    above: float | None = None
    below: float | None = None
    then: "list[BranchStep] | None" = None
    else_: "list[BranchStep] | None" = field(default=None, name="else")
    hand_to: Annotated[str, Meta(description="An agent, or human.")] | None = None

    def as_message_tool(self, names: Sequence[str]) -> MessageToolSpec:
        assert self.send is not None
        return MessageToolSpec("-", dict.fromkeys(names, Parameter("string")), messages=[self.send])

    def problems(self, names: Sequence[str]) -> Iterator[Problem]:
        given = [key for key in self.__struct_fields__ if getattr(self, key) is not None]
        actions = [key for key in given if key in _COMPANIONS]
        if len(actions) != 1:
            yield Problem(
                (), f"a step has exactly one of: {', '.join(key.rstrip('_') for key in _COMPANIONS)}"
            )
            return
        for key in given:
            if key not in (*actions, *_COMPANIONS[actions[0]]):
                yield Problem((key.rstrip("_"),), f"does not go with {actions[0].rstrip('_')}")
        if self.send is not None:
            yield from (
                Problem(("send", *p.path[2:]), p.message) for p in self.as_message_tool(names).problems()
            )
        if self.if_ is not None and not sole_placeholder(self.if_):
            yield Problem(
                ("if",),
                "must be one variable, such as $tool.valor. Test it with equals, contains, above or below.",
            )
        if self.if_ is not None and not (self.then or self.else_):
            yield Problem(("then",), "is required: list the steps to take")
        for path, template in self.templates().items():
            yield from template_problems(template, names, path)

    def variables(self) -> tuple[str, ...]:
        """The context variables that its templates read."""
        return context_variables_in(as_json(list(self.templates().values())))

    def templates(self) -> dict[Path, Any]:
        """All that takes variables, but for what is sent."""
        fields = self.set or Fields()
        return {
            ("with",): self.with_,
            ("move_stage",): self.move_stage,
            ("tag",): self.tag,
            ("set", "contact"): fields.contact,
            ("set", "conversation"): fields.conversation,
            ("if",): self.if_,
            ("equals",): self.equals,
            ("contains",): self.contains,
        }


class Branch(Spec, frozen=True):
    steps: list[BranchStep] = []
    when: Annotated[str, Meta(max_length=500, description="Tells the model when to take it.")] = ""


class OutputToolSpec(BaseToolSpec, frozen=True, kw_only=True, tag="output"):
    branches: Annotated[dict[ParameterName, Branch], Meta(min_length=1, max_length=30)]

    def steps(self) -> Iterator[tuple[Path, BranchStep, list[str]]]:
        """Every step, nested ones too, with its path and the variables that it may use."""
        for name, branch in self.branches.items():
            yield from _walk(branch.steps, ("branches", name, "steps"), [*self.parameters])

    def called_tools(self) -> list[str]:
        return list(dict.fromkeys(step.call for _, step, _ in self.steps() if step.call))

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if "branch" in self.parameters:
            yield Problem(("parameters", "branch"), "is how the model names the branch; choose another name")
        steps = list(self.steps())
        for path, step, names in steps:
            yield from (problem.under(*path) for problem in step.problems(names))
        paths = {path for path, _, _ in steps}
        for (*parent, index), step, _ in steps:
            if step.hand_to and (after := (*parent, int(index) + 1)) in paths:
                yield Problem(after, "would never run: hand_to ends the branch")
        for name, branch in self.branches.items():
            if sum(path[1] == name for path in paths) > MAX_STEPS:
                yield Problem(("branches", name, "steps"), f"a branch has at most {MAX_STEPS} steps in all")
            if len(self.branches) > 1 and not branch.when.strip():
                yield Problem(
                    ("branches", name, "when"), "is required with several branches: the model chooses by it"
                )

    def compile(self, name: str) -> Tool:
        guide = " ".join(f"{key}: {branch.when}" for key, branch in self.branches.items() if branch.when)
        choice = Parameter("enum", guide, required=len(self.branches) > 1, values=tuple(self.branches))
        sends = (step.as_message_tool(names).compile(name) for _, step, names in self.steps() if step.send)
        needs = tuple(dict.fromkeys(need for tool in sends for need in tool.needs))
        tool = replace(self, parameters={"branch": choice, **self.parameters})._as_tool(
            name, "write", "output", needs
        )
        # Its steps read the context when they run. Taking the branch needs none of it.
        return replace(tool, description=f"{tool.description} It ends your turn: call it last.", variables=())


def _walk(
    steps: list[BranchStep], path: Path, names: list[str]
) -> Iterator[tuple[Path, BranchStep, list[str]]]:
    for index, step in enumerate(steps):
        yield (*path, index), step, list(names)
        names += step.keep or ()
        yield from _walk(step.then or [], (*path, index, "then"), names)
        yield from _walk(step.else_ or [], (*path, index, "else"), names)
