"""What goes on the queue. A wake-up carries no content and promises nothing: it says where to look."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from balcao.conversations.records import Conversation


class WakeUp(Struct, frozen=True, omit_defaults=True):
    workspace: str
    conversation_id: str
    watches: int = 0
    """Makes it a watchdog, which keeps coming back until this incoming message has been dealt with."""
    hops: int = 0
    finished: str = ""
    """The execution whose calls have ended."""
    unsettled: str = ""
    """A message to flag if it is still not known whether it was sent."""


Delayed = tuple[WakeUp, float]
"""With the seconds to wait."""


class Queue(Protocol):
    def send(self, wake_ups: Sequence[Delayed]) -> None:
        """Raises unless all were taken."""


def wake_ups_for(
    workspace: str, conversation: Conversation, now: float, lease_seconds: float
) -> list[Delayed]:
    """The watchdog is sent from here, so that it exists even if the worker dies before doing anything."""
    if conversation.ready_at is None:
        return []
    delay = max(conversation.due_at - now, 0)
    watchdog = WakeUp(workspace, conversation.id, watches=conversation.asked or conversation.received)
    return [(WakeUp(workspace, conversation.id), delay), (watchdog, delay + lease_seconds)]
