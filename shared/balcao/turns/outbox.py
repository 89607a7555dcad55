"""Sending, at most once: a message is marked before it goes, by a commit that also passes the gate."""

import threading
from collections.abc import Sequence

from balcao.channels.interface import Accepted, Channel, Refused, SendOutcome
from balcao.channels.outgoing import Outgoing
from balcao.conversations.records import Conversation, Message, message_key, outgoing_id
from balcao.conversations.statuses import advance, reference_to
from balcao.observability import count
from balcao.turns.gate import Closed, closed_because
from balcao.turns.state import TurnState

MAX_ATTEMPTS = 6
SETTLE_LEASES = 3
"""How long a send with no known outcome waits for a receipt before staff are told."""
TYPING_SECONDS = 20


class Outbox:
    def __init__(self, state: TurnState, channel: Channel | None) -> None:
        self._state, self.channel = state, channel
        self._messages: dict[str, Message] = {}
        self._typing: threading.Thread | None = None
        self._typing_since = 0.0

    def check_gate(self, conversation: Conversation | None = None) -> None:
        state = self._state
        if reason := closed_because(
            conversation or state.conversation, state.turn, self.channel, state.now()
        ):
            raise Closed(reason)

    def queue(self, texts: list[str], sensitive: bool = False) -> None:
        """Stored by the next commit, which as a rule is the one that marks the first of them."""
        state, turn = self._state, self._state.turn
        for text in texts:
            turn.queued += 1
            message = Message(
                conversation_id=state.conversation.id,
                id=outgoing_id(state.conversation.received, turn.number, turn.queued),
                author="agent",
                at=state.now(),
                text=text,
                agent=turn.agent,
                turn=turn.number,
                sensitive=sensitive,
                status="queued",
            )
            self._messages[message.id] = message
            turn.outbox.append(message.id)
            state.unsaved.append(message)

    def queue_content(self, contents: Sequence[Outgoing], sensitive: bool = False) -> None:
        if self.channel:
            self.queue([part for content in contents for part in self.channel.split(content.text)], sensitive)

    def send_next(self) -> None:
        """Raises Closed if the gate is, and SetAside to wait for another try."""
        state = self._state
        message = self._load(state.turn.outbox[0])
        if message.status == "queued":
            message = self._settle(message, self._send(message))
        elif message.status == "sending":
            # A worker died between the mark and the outcome, so the message may or may not have gone.
            message = self._settle(message, None)
        state.turn.outbox.pop(0)
        if message.status == "failed":
            # The rest would make no sense without it, and staff have been alerted.
            self.withhold()
            state.turn.ending = ("undelivered", message.failure.reason if message.failure else "")

    def withhold(self) -> None:
        """Gives up on everything that is still queued."""
        state = self._state
        for message in map(self._load, state.turn.outbox):
            if message.status == "queued":
                message.status = "withheld"
                self._keep(message)
        state.turn.outbox.clear()

    def show_typing(self) -> None:
        """Beside the model call rather than before it, so that the reply does not wait for it."""
        now, message_id = self._state.now(), self._state.conversation.asked_id
        if self.channel and now - self._typing_since > TYPING_SECONDS:
            self.finish_typing()
            self._typing = threading.Thread(target=self.channel.show_typing, args=(message_id,), daemon=True)
            self._typing_since = now
            self._typing.start()

    def finish_typing(self) -> None:
        """An indicator that arrived after the reply would show for another 25 seconds."""
        if self._typing:
            self._typing.join()

    def _send(self, message: Message) -> SendOutcome:
        state = self._state
        self.finish_typing()
        self.check_gate()
        assert self.channel
        message.status = "sending"
        message.attempts += 1
        self._keep(message)
        try:
            state.commit(check=self.check_gate)
        except BaseException:
            message.status = "queued"
            raise
        return self.channel.send(
            state.conversation.address, message.text, reference_to(message), message.attempts
        )

    def _settle(self, message: Message, outcome: SendOutcome | None) -> Message:
        state = self._state
        table, channel, now = state.table, state.conversation.channel, state.now()
        match outcome:
            case Accepted(message_id=channel_id):
                count("MessagesSent")
                return advance(table, channel, message, "accepted", now, channel_id)
            case Refused(failure=failure) if failure.action == "retry" and message.attempts < MAX_ATTEMPTS:
                message.status, message.failure = "queued", failure
                raise state.set_aside(now + outcome.retry_in, [message])
            case Refused(failure=failure):
                return advance(table, channel, message, "failed", now, failure=failure)
            case _:
                state.wake_later(SETTLE_LEASES * state.services.lease_seconds, unsettled=message.id)
                return advance(table, channel, message, "unknown", now)

    def _keep(self, message: Message) -> None:
        if not any(record is message for record in self._state.unsaved):
            self._state.unsaved.append(message)

    def _load(self, message_id: str) -> Message:
        if message_id not in self._messages:
            stored = self._state.table.get(Message, message_key(self._state.conversation.id, message_id))
            assert stored, "a message is stored by the commit that puts it in the outbox"
            self._messages[message_id] = stored
        return self._messages[message_id]
