"""The route for the library of skills. They are edited through the workspace file."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from balcao.api.route import Access, route
from balcao.skills.global_skills import GLOBAL_SKILLS, STANDING
from balcao.workspaces.workspace import load_draft


class SkillView(Struct, frozen=True):
    name: str
    origin: Annotated[Literal["workspace", "global"], Meta(description="Global ones are read-only.")]
    automatic: Annotated[bool, Meta(description="It applies to every agent, linked or not.")]
    description: str
    instructions: str


@route("GET", "/v1/skills", "tools.view")
def list_skills(access: Access) -> list[SkillView]:
    """Every skill that an agent can link. The workspace's own hides a global one of the same name."""
    draft = load_draft(access.table, access.workspace)
    return [
        SkillView(
            name,
            "workspace" if name in draft.skills else "global",
            name in STANDING,
            skill.description,
            skill.instructions,
        )
        for name, skill in (GLOBAL_SKILLS[draft.language] | draft.skills).items()
    ]


ROUTES = [list_skills]
