"""Sales pipelines and their stages."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from balcao.errors import Problem
from balcao.names import fold
from balcao.spec import Spec

Label = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=100,
        pattern=r"^\S([^\n\r]*\S)?$",
        description="Use one line of text, with no space at either end.",
    ),
]
StageKind = Literal["open", "won", "lost"]


class Stage(Spec, frozen=True):
    name: Label
    kind: StageKind = "open"


class Pipeline(Spec, frozen=True):
    stages: Annotated[list[Label | Stage], Meta(min_length=1, max_length=100)]
    canonical_stages: Annotated[
        list[Label], Meta(max_length=100, description="Stages that exist only once a deal is moved to them.")
    ] = []

    def all_stages(self) -> list[Stage]:
        return [
            Stage(stage) if isinstance(stage, str) else stage
            for stage in (*self.stages, *self.canonical_stages)
        ]

    def problems(self) -> Iterator[Problem]:
        seen: set[str] = set()
        for index, stage in enumerate(self.all_stages()):
            if fold(stage.name) in seen:
                extra = index - len(self.stages)
                path = ("stages", index) if extra < 0 else ("canonical_stages", extra)
                yield Problem(path, f'"{stage.name}" is listed twice (case and accents are ignored)')
            seen.add(fold(stage.name))
