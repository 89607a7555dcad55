"""Advancing a turn from wherever its journal stops, until it ends or has to wait."""

from collections.abc import Callable, Mapping

from balcao.agents.snapshot import Snapshot
from balcao.conversations.records import Ending
from balcao.errors import Unavailable
from balcao.models.interface import Model
from balcao.observability import count, log_crash, logger, measure
from balcao.spec import Language
from balcao.store.table import Conflict
from balcao.tools.local import LocalExecutor
from balcao.tools.output.spec import HUMAN
from balcao.turns.branching import Branch, Completed, branch_taken
from balcao.turns.calls import Calls
from balcao.turns.gate import Closed
from balcao.turns.handover import HANDOFF_NOTICE, refuse_handover, settle_handover
from balcao.turns.journal import Ended, Heard, Said
from balcao.turns.lease import LeaseLost
from balcao.turns.listening import listen
from balcao.turns.outbox import Outbox
from balcao.turns.state import SetAside, TurnState
from balcao.turns.thinking import Failed, Reply, Thinking
from balcao.turns.toolbox import Toolbox
from balcao.workspaces.alerts import AlertKind, alert
from balcao.workspaces.spec import Reply as ReplySpec

MAX_RECOVERIES = 5
MAX_LATE_MESSAGE_ROUNDS = 5
MAX_MESSAGES_PER_REPLY = 10

DEFAULT_FALLBACK: dict[Language, str] = {
    "pt-BR": "Tive um problema para responder agora. Já avisei a equipe, que vai falar com você por aqui.",
    "en": "I had trouble answering just now. I have told the team, who will get back to you here.",
}
ALERT_FOR_SILENCE: dict[str, AlertKind] = {
    "window_closed": "window_closed",
    "channel_removed": "channel_error",
}


class Agent:
    """The parts of a turn that need a snapshot."""

    def __init__(
        self,
        state: TurnState,
        outbox: Outbox,
        snapshot: Snapshot,
        model_named: Callable[[str], Model],
        executors: Mapping[str, LocalExecutor],
    ) -> None:
        self.snapshot, self.spec = snapshot, snapshot.source.agent
        toolbox = Toolbox(state, snapshot)
        seconds, deadline = self.spec.limits.seconds, state.turn.deadline
        # Calls stop early enough for a closing answer, and that stops early enough for the fallback message.
        self.calls_deadline = deadline - min(seconds / 4, 30)
        self.calls = Calls(state, outbox, self.spec, toolbox.tools, executors, self.calls_deadline)
        self.thinking = Thinking(state, snapshot, toolbox, model_named, deadline - min(seconds / 10, 5))


class Runner:
    def __init__(self, state: TurnState, outbox: Outbox, agent: Agent | None, finished: str) -> None:
        self._state, self._outbox, self._agent, self._finished = state, outbox, agent, finished

    def run(self) -> None:
        state = self._state
        try:
            while state.turn.handoff or state.turn.outbox or not state.turn.ending:
                self._advance_or_give_up()
            self._finish(*state.turn.ending)
        except SetAside:
            pass
        finally:
            self._outbox.finish_typing()

    def _advance_or_give_up(self) -> None:
        state = self._state
        try:
            self._advance()
        except Closed as closed:
            self._outbox.withhold()
            state.turn.ending = ("silent", closed.reason)
        except (SetAside, LeaseLost, Unavailable, Conflict):
            raise
        except Exception as error:
            if state.turn.ending or state.turn.handoff or state.turn.outbox:
                raise
            log_crash(error)
            self._fall_back(f"internal_error: {type(error).__name__}")

    def _advance(self) -> None:
        state, agent = self._state, self._agent
        if agent and (handoff := state.turn.handoff):
            return agent.calls.collect(handoff, self._finished == handoff.execution)
        if state.turn.outbox:
            return self._outbox.send_next()
        self._outbox.check_gate()
        if agent is None:
            return self._fall_back("agent_not_published")
        if state.turn.recoveries > MAX_RECOVERIES:
            return self._fall_back("worker_failures")
        if not agent.thinking.closed_because() and (
            branch := branch_taken(state, agent.snapshot, agent.calls)
        ):
            self._follow(agent, branch)
        elif not agent.calls.run_next_wave(lambda: self._is_stale(agent)):
            self._think(agent)
        return None

    def _follow(self, agent: Agent, branch: Branch) -> None:
        state = self._state
        progress = branch.advance()
        if isinstance(progress, Completed) and (refusal := refuse_handover(state, progress.hand_to)):
            progress = Failed(refusal)
        if isinstance(progress, Failed):
            self._fall_back(progress.reason)
        elif progress:
            # Through the gate first, so that a replaced worker or a paused conversation announces nothing.
            state.commit(check=self._outbox.check_gate)
            branch.announce()
            if progress.hand_to == HUMAN and not self._has_answered():
                notice = HANDOFF_NOTICE[state.workspace.language]
                self._say(notice, [notice])
            if progress.hand_to:
                state.turn.hand_to, state.turn.ending = progress.hand_to, ("handed", progress.hand_to)
            elif self._has_answered():
                state.turn.ending = ("replied", "")
            else:
                agent.thinking.close("branch_sent_nothing")

    def _has_answered(self) -> bool:
        """Whether a tool has sent something since the customer's latest words."""
        heard = [entry for entry in self._state.entries if isinstance(entry, Heard)]
        return self._state.turn.queued > heard[-1].queued

    def _is_stale(self, agent: Agent) -> bool:
        self._outbox.finish_typing()  # first, so that nothing slow stands between this check and the send
        self._state.hold.refresh()
        return self._has_late_messages(agent)

    def _think(self, agent: Agent) -> None:
        state = self._state
        state.save_progress()
        self._outbox.check_gate()
        self._take_late_messages(agent)
        if limit := agent.calls.screen().limit_reached:
            agent.thinking.close(limit)
        elif state.now() >= agent.calls_deadline:
            agent.thinking.close("time_limit")
        self._outbox.show_typing()
        verdict = agent.thinking.step()
        if isinstance(verdict, Reply) and not self._is_stale(agent):
            verdict = self._reply(agent, verdict.text)
        if isinstance(verdict, Failed):
            self._fall_back(verdict.reason)

    def _reply(self, agent: Agent, text: str) -> Failed | None:
        parts = self._compose(text, agent.spec.reply)
        if len(parts) > MAX_MESSAGES_PER_REPLY:
            return agent.thinking.correct("length")
        if not parts and not self._has_answered():
            return agent.thinking.correct("empty")
        self._say(text, parts)
        self._state.turn.ending = ("replied", "")
        return None

    def _has_late_messages(self, agent: Agent) -> bool:
        """Those that there is no time or call left for, or that never stop coming, are the next turn's."""
        state = self._state
        rounds = sum(isinstance(entry, Heard) for entry in state.entries)
        return (
            state.conversation.asked > state.hold.work.heard
            and rounds <= MAX_LATE_MESSAGE_ROUNDS
            and max(state.conversation.due_at, state.now()) < agent.calls_deadline
            and not (agent.thinking.closed_because() or agent.calls.screen().limit_reached)
        )

    def _take_late_messages(self, agent: Agent) -> None:
        state = self._state
        if not self._has_late_messages(agent):
            return
        if state.conversation.due_at > state.now():
            raise state.set_aside(state.conversation.due_at)
        state.commit(entries=[listen(state)[0]])

    def _fall_back(self, reason: str) -> None:
        state = self._state
        text = self._agent.spec.fallback_message if self._agent else ""
        if not (parts := self._compose(text, ReplySpec())):
            parts = [text := DEFAULT_FALLBACK[state.workspace.language]]
        self._say(text, parts)
        state.unsaved.append(alert("turn_failed", state.now(), state.conversation.id, reason))
        state.turn.ending = ("fallback", reason)

    def _compose(self, text: str, reply: ReplySpec) -> list[str]:
        channel = self._outbox.channel
        legible = any(not character.isspace() and character.isprintable() for character in text.strip("-_*"))
        return channel.compose(text, reply.max_messages, reply.split_at) if channel and legible else []

    def _say(self, text: str, parts: list[str]) -> None:
        if parts:
            self._state.entries.append(Said(text))
            self._outbox.queue(parts)

    def _finish(self, outcome: Ending, reason: str) -> None:
        state, work, now = self._state, self._state.hold.work, self._state.now()
        if outcome == "silent" and reason in ALERT_FOR_SILENCE:
            state.unsaved.append(alert(ALERT_FOR_SILENCE[reason], now, state.conversation.id, reason))
        if outcome == "undelivered" and state.in_branch and not state.turn.hand_to:
            detail = "branch_failed: a message was not delivered, and no later step was run"
            state.unsaved.append(alert("turn_failed", now, state.conversation.id, detail))
        settle_handover(state)
        work.turn = None
        # Until the next agent has answered, the watchdog must stay.
        work.answered = work.answered if work.handovers else work.heard
        state.commit(entries=[Ended(now, outcome, reason)], release_until=0)
        # A message that came during the turn found the conversation held, so its wake-up did nothing.
        if (ready_at := state.conversation.ready_at) is not None:
            state.wake_later(ready_at - now)
        count(f"Turns{outcome.title()}")
        measure("TurnDuration", (now - state.turn.started_at) * 1000)
        logger().info(
            "turn ended",
            workspace=state.workspace.name,
            conversation=state.conversation.id,
            turn=state.turn.number,
            agent=state.turn.agent,
            snapshot=state.turn.snapshot,
            outcome=outcome,
            # What follows the colon is a vendor's wording, which may quote the customer.
            reason="" if outcome == "undelivered" else reason.partition(":")[0],
        )
