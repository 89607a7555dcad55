"""Deciding whether a call may run: its name, its arguments, the turn's limit, and what has run before."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from balcao.models.interface import Call
from balcao.names import suggest
from balcao.tools.contract import Arguments, Outcome, Tool
from balcao.turns.journal import Entry, Heard, Step, steps_with_results
from balcao.validation import problems

MAX_IDENTICAL_CALLS = 3

OVER_LIMIT = Outcome("error", "Not run: this turn has reached its limit of tool calls.")
REPEATED = Outcome("error", "Not run: this exact call has already been made several times in this turn.")


class Cleared(Struct, frozen=True):
    """A call that may run."""

    index: int
    tool: Tool
    arguments: Arguments


class _Past(Struct):
    signature: tuple[str, bytes]
    outcome: Outcome | None
    """None while it is still to run."""
    superseded: bool = False
    """Another write has come since, so that repeating this one may well be meant."""


class Screen:
    def __init__(self, tools: Mapping[str, Tool], max_calls: int, entries: list[Entry]) -> None:
        self._tools, self._max_calls = tools, max_calls
        self._past: list[_Past] = []
        self._before_late_message = 0
        for entry, results in steps_with_results(entries):
            if isinstance(entry, Heard):
                # A model that starts over for a late message tends to redo its calls, all of them.
                self._before_late_message = len(self._past)
            elif isinstance(entry, Step):
                for index in sorted(results):
                    self._remember(
                        entry.message.calls[index], results[index].outcome, bool(results[index].ran)
                    )

    @property
    def limit_reached(self) -> str:
        if any(past.outcome == REPEATED for past in self._past):
            return "repeated_calls"
        return "call_limit" if len(self._past) >= self._max_calls else ""

    def admit(self, index: int, call: Call) -> Cleared | Outcome:
        """Counts the call, and either clears it or gives what the model gets in place of a result."""
        verdict = self._judge(index, call)
        self._remember(call, verdict if isinstance(verdict, Outcome) else None, ran=False)
        return verdict

    def _judge(self, index: int, call: Call) -> Cleared | Outcome:
        if len(self._past) >= self._max_calls:
            return OVER_LIMIT
        signature = self._signature(call)
        same = [(position, past) for position, past in enumerate(self._past) if past.signature == signature]
        if len(same) >= MAX_IDENTICAL_CALLS:
            return REPEATED
        tool = self._tools.get(call.name)
        if tool is None:
            return Outcome(
                "error", f'There is no tool named "{call.name}". {suggest(call.name, self._tools)}'
            )
        arguments = _arguments(call, tool)
        if arguments is None:
            return Outcome("error", "Not run: the arguments must be one JSON object.")
        if found := problems(tool.parameters, arguments):
            return Outcome("error", f"Not run. Fix the arguments: {'; '.join(map(str, found))}")
        for position, past in reversed(same if tool.effect == "write" else []):
            if (earlier := past.outcome) and self._stands(position, past, earlier):
                return _not_again(earlier)
        return Cleared(index, tool, arguments)

    def _stands(self, position: int, past: _Past, outcome: Outcome) -> bool:
        """Whether an earlier unsafe call answers an identical one."""
        if outcome.status == "ok":
            return position < self._before_late_message or not past.superseded
        return outcome.status == "unknown"

    def _remember(self, call: Call, outcome: Outcome | None, ran: bool) -> None:
        signature = self._signature(call)
        if ran and outcome and outcome.status == "ok" and self._tools[call.name].effect != "read":
            for past in self._past:
                past.superseded |= past.signature != signature
        self._past.append(_Past(signature, outcome))

    def _signature(self, call: Call) -> tuple[str, bytes]:
        arguments = _arguments(call, self._tools.get(call.name))
        return call.name, call.arguments.encode() if arguments is None else msgspec.json.encode(
            arguments, order="sorted"
        )


def _arguments(call: Call, tool: Tool | None) -> Arguments | None:
    try:
        arguments = msgspec.json.decode(call.arguments.strip() or "{}", type=Arguments)
    except (msgspec.DecodeError, RecursionError):
        return None
    if tool and None in arguments.values() and problems(tool.parameters, arguments):
        # Models write null for an optional argument that they mean to leave out.
        return {name: value for name, value in arguments.items() if value is not None}
    return arguments


def _not_again(earlier: Outcome) -> Outcome:
    note = "This exact call was already made in this turn, and was not made again. Its result was:\n"
    return Outcome(earlier.status, note + earlier.content.removeprefix(note))
