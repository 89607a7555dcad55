"""The one gate that every send passes, at the moment of sending."""

from balcao.channels.interface import Channel
from balcao.conversations.records import Conversation, Turn


class Closed(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def closed_because(conversation: Conversation, turn: Turn, channel: Channel | None, now: float) -> str:
    """Why nothing may be sent, or "" if it may."""
    # Against the turn's start, so that a pause too short to outlast the turn still silences it.
    if conversation.quiet_until > turn.started_at:
        return "paused"
    if channel is None:
        return "channel_removed"
    if now >= conversation.customer_at + channel.window_seconds:
        return "window_closed"
    return ""
