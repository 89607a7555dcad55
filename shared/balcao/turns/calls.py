"""Running a step's calls: reads side by side, and each write alone, in the model's order."""

from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from balcao.agents.snapshot import Snapshot
from balcao.conversations.records import Handoff
from balcao.crm.records import load_contact
from balcao.observability import count
from balcao.parallel import in_parallel
from balcao.store.table import Record, retrying
from balcao.tools.contract import Caller, Outcome, clip
from balcao.tools.local import LocalContext, LocalExecutor
from balcao.turns.journal import Result, Step, steps_with_results
from balcao.turns.outbox import Outbox
from balcao.turns.outside import OutsideCall, call_key
from balcao.turns.screening import Cleared, Screen
from balcao.turns.state import SetAside, TurnState
from balcao.workspaces.alerts import alert

MAX_HANDOFF_SECONDS = 150
"""Longer than a state machine takes even with a dispatcher timing out, so past this it has died."""

MAX_WAVE = 12  # so that a wave's calls, and any messages that they send, fit in one commit

OUT_OF_TIME = Outcome("error", "Not run: the turn is out of time.")


class Calls:
    def __init__(
        self,
        state: TurnState,
        outbox: Outbox,
        snapshot: Snapshot,
        executors: Mapping[str, LocalExecutor],
        deadline: float,
    ) -> None:
        self._state, self._outbox, self._snapshot = state, outbox, snapshot
        self._executors, self._deadline = executors, deadline

    def screen(self) -> Screen:
        tools = {tool.name: tool for tool in self._snapshot.tools}
        return Screen(tools, self._snapshot.source.agent.limits.tool_calls, self._state.entries)

    def run_next_wave(self) -> bool:
        """False if the latest step has no call left. Raises SetAside on handing calls to a state machine."""
        state = self._state
        steps = [
            (entry, results)
            for entry, results in steps_with_results(state.entries)
            if isinstance(entry, Step)
        ]
        if not steps or len(steps[-1][1]) == len(steps[-1][0].message.calls):
            return False
        wave = self._next_wave(*steps[-1])
        local = [call for call in wave if call.tool.executor in self._executors]
        if local and local[0].tool.effect != "read":
            retrying(lambda: self._write(local[0]))
        else:
            state.entries += [result for result, _ in in_parallel(self._run, local)]
        if outside := [call for call in wave if call.tool.executor not in self._executors]:
            self._hand_off(len(steps), outside)
        return True

    def collect(self, handoff: Handoff, finished: bool) -> None:
        """Takes the handed-off calls' outcomes into the journal, or raises SetAside to go on waiting."""
        state = self._state
        keys = [call_key(state.conversation.id, call_id) for call_id in handoff.calls]
        give_up_at = min(handoff.at + MAX_HANDOFF_SECONDS, self._deadline + 1)

        def attempt() -> None:
            calls = sorted(state.table.get_many(OutsideCall, keys).values(), key=lambda call: call.index)
            if not (finished or state.now() >= give_up_at or all(call.outcome for call in calls)):
                raise self._wait_for(handoff, [])
            # Stored apart from the outcomes, so that a lost race leaves nothing here to undo.
            for call in calls:
                if call.outcome is None:
                    call.outcome = call.outcome_if_abandoned()
                    state.commit([call])
            for call in calls:
                self._take(call)
            state.turn.handoff = None
            state.commit(delete=calls)

        retrying(attempt)

    def _take(self, call: OutsideCall) -> None:
        state, outcome, channel = self._state, call.outcome, self._outbox.channel
        assert outcome
        if outcome.direct and channel:
            self._outbox.queue(channel.split(outcome.direct), sensitive=True)
        if outcome.status == "unknown":
            state.unsaved.append(alert("call_unknown", state.now(), state.conversation.id, call.tool.name))
        result = Result(
            call.index, replace(outcome, direct=""), call.milliseconds, "dispatch" if call.claims else ""
        )
        state.entries.append(result)

    def _next_wave(self, step: Step, results: dict[int, Result]) -> list[Cleared]:
        """Calls that are turned down get their answer here, and are left out."""
        screen, out_of_time = self.screen(), self._state.now() >= self._deadline
        wave: list[Cleared] = []
        for index, call in enumerate(step.message.calls):
            if index in results:
                continue
            if len(wave) == MAX_WAVE:
                break
            verdict = OUT_OF_TIME if out_of_time else screen.admit(index, call)
            if isinstance(verdict, Outcome):
                self._state.entries.append(Result(index, verdict))
            elif verdict.tool.effect == "read":
                wave.append(verdict)
            else:
                wave = wave or [verdict]
                break
        count("ToolCalls", len(wave))
        return wave

    def _run(self, call: Cleared) -> tuple[Result, list[Record]]:
        state = self._state
        caller = Caller(state.turn.agent, state.conversation.id, state.conversation.contact_id)
        context = LocalContext(caller, state.workspace, state.table, state.now())
        outcome = self._executors[call.tool.executor](call.tool, call.arguments, context)
        milliseconds = round((state.now() - context.now) * 1000)
        return Result(
            call.index, replace(outcome, content=clip(outcome.content)), milliseconds, "turn"
        ), context.changes

    def _write(self, call: Cleared) -> None:
        result, changes = self._run(call)
        self._outbox.queue_content(result.outcome.messages)
        self._state.commit(changes, entries=[result], check=self._outbox.check_gate)

    def _hand_off(self, step_number: int, wave: list[Cleared]) -> None:
        state = self._state
        calls = [
            OutsideCall(
                id=f"{state.turn.number}-{step_number}-{call.index}",
                index=call.index,
                tool=call.tool,
                arguments=call.arguments,
                caller=self._outside_caller,
                deadline=self._deadline,
            )
            for call in wave
        ]
        handoff = Handoff(f"{state.conversation.id}-{calls[0].id}", [call.id for call in calls], state.now())
        raise self._wait_for(handoff, calls)

    def _wait_for(self, handoff: Handoff, new_calls: list[OutsideCall]) -> SetAside:
        """The watchdog comes back at `until` if the state machine has not."""
        state = self._state
        until = min(state.now() + state.services.lease_seconds, self._deadline + 1)
        earlier, state.turn.handoff = state.turn.handoff, handoff
        try:
            state.commit(new_calls, release_until=until, check=self._outbox.check_gate if new_calls else None)
        except BaseException:
            state.turn.handoff = earlier
            raise
        # Again after a recovery too: the worker may have died between the commit and this line.
        state.services.workflows.start(
            handoff.execution, state.workspace.name, state.conversation.id, handoff.calls
        )
        return SetAside()

    @cached_property
    def _outside_caller(self) -> Caller:
        state = self._state
        contact = load_contact(state.table, state.conversation.contact_id)
        return Caller(state.turn.agent, state.conversation.id, contact.id, contact.phone, contact.name)
