"""What a tool can send besides the agent's own words."""

from balcao.spec import Spec


class Text(Spec, frozen=True, tag_field="type", tag="text"):
    text: str


Outgoing = Text
