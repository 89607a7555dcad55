"""A skill in the workspace file."""

from typing import Annotated

from msgspec import Meta

from balcao.spec import Spec
from balcao.tools.contract import MAX_RESULT_CHARACTERS
from balcao.validation import NOT_BLANK


class Skill(Spec, frozen=True):
    description: Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]
    instructions: Annotated[str, Meta(pattern=NOT_BLANK, max_length=MAX_RESULT_CHARACTERS)]
