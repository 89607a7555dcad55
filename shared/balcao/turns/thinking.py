"""One call to the model, and what its answer means for the turn."""

from functools import cached_property

from msgspec import Struct

from balcao.agents.snapshot import Snapshot
from balcao.ids import digest
from balcao.models.interface import (
    AssistantMessage,
    Completion,
    Message,
    Model,
    ModelError,
    Prompt,
    ToolSchema,
)
from balcao.models.text_calls import read_answer
from balcao.observability import count
from balcao.turns.journal import Steered, Step, read_turns
from balcao.turns.prompt import current_turn, history, system_prompt
from balcao.turns.state import TurnState

MAX_CORRECTIONS = 2

CORRECTIONS = {
    "malformed": "[Your tool call could not be read. Call the tool properly, or answer in plain text.]",
    "length": "[Your answer was too long and was not sent. Answer briefly.]",
    "empty": "[Nothing was sent. Write your reply to the customer now.]",
}
CLOSING = "[No more tools can be used now. Tell the customer plainly what was done and what was not.]"


class Reply(Struct, frozen=True):
    text: str
    """May be empty, which will do once a direct-mode tool has answered the customer."""


class Failed(Struct, frozen=True):
    reason: str


class Thinking:
    def __init__(self, state: TurnState, snapshot: Snapshot, model: Model, deadline: float) -> None:
        self._state, self._snapshot, self._model, self._deadline = state, snapshot, model, deadline
        self._system = system_prompt(snapshot, state.workspace)
        self._tools = tuple(
            ToolSchema(tool.name, tool.description, tool.parameters) for tool in snapshot.tools
        )

    def close(self, reason: str) -> None:
        """From now on the model may only write its reply."""
        if not self._closed_because():
            self._state.entries.append(Steered(reason, CLOSING, closes=True))

    def step(self) -> Reply | Failed | None:
        """None means that the turn goes on: the journal has calls to run, or a correction for the model."""
        state = self._state
        trimmed = "context" in self._steering()
        earlier = [] if trimmed else self._history
        prefix = digest(self._system, str(len(earlier)))[:8]
        prompt = Prompt(
            system=self._system,
            messages=[*earlier, *current_turn(state.entries, prefix)],
            tools=self._tools,
            allow_calls=not self._closed_because(),
            cache_key=digest(state.workspace.name, self._snapshot.agent, self._snapshot.id),
        )
        if (started := state.now()) >= self._deadline:
            return Failed("time_limit")
        try:
            completion = read_answer(self._model.complete(prompt, self._deadline), self._tools)
        except ModelError as error:
            if error.kind == "context" and earlier:
                state.entries.append(Steered("context"))
                return None
            return Failed(f"{'time_limit' if error.kind == 'timeout' else 'model_' + error.kind}: {error}")
        count("InputTokens", completion.usage.input)
        count("OutputTokens", completion.usage.output)
        message = completion.message
        runs_calls = bool(message.calls) and prompt.allow_calls and completion.stop == "done"
        state.entries.append(
            Step(
                # Only a step whose calls run is ever sent back to the model.
                message=message if runs_calls else AssistantMessage(message.text),
                model=completion.model,
                milliseconds=round((state.now() - started) * 1000),
                prefix=prefix,
                stop=completion.stop,
                usage=completion.usage,
            )
        )
        return None if runs_calls else self._judge(completion)

    def _judge(self, completion: Completion) -> Reply | Failed | None:
        text, closed_because = completion.message.text.strip(), self._closed_because()
        if closed_because and (completion.message.calls or completion.stop == "malformed"):
            return Failed(closed_because)
        if completion.stop == "refusal":
            return Failed("model_refusal")
        return Reply(text) if completion.stop == "done" else self.correct(completion.stop)

    def correct(self, fault: str) -> Failed | None:
        if sum(reason in CORRECTIONS for reason in self._steering()) >= MAX_CORRECTIONS:
            return Failed(f"model_{fault}")
        self._state.entries.append(Steered(fault, CORRECTIONS[fault]))
        return None

    def _steering(self) -> list[str]:
        return [entry.reason for entry in self._state.entries if isinstance(entry, Steered)]

    def _closed_because(self) -> str:
        return next((e.reason for e in self._state.entries if isinstance(e, Steered) and e.closes), "")

    @cached_property
    def _history(self) -> list[Message]:
        state, limit = self._state, self._snapshot.source.agent.limits.history_messages
        # Nearly every turn has two messages or more, which bounds how far back it is worth reading.
        first = state.turn.number - (limit + 1) // 2
        turns = read_turns(state.table, state.conversation.id, first, state.turn.number - 1)
        return history((entries for _, entries in turns), limit, state.turn.started_at)
