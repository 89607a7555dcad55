"""Who may do what."""

from typing import Literal

Permission = Literal[
    "workspace.view",
    "settings.write",
    "agents.view",
    "agents.write",
    "agents.publish",
    "tools.view",
    "tools.write",
    "bases.write",
    "credentials.manage",
    "conversations.view",
    "keys.manage",
    "audit.view",
]
