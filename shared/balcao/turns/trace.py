"""A turn's journal, arranged for a person to read."""

from itertools import islice

from msgspec import Struct

from balcao.conversations.records import Conversation, Ending
from balcao.models.interface import Usage
from balcao.store.table import Table
from balcao.turns.journal import (
    Ended,
    Entry,
    Heard,
    Result,
    Said,
    Started,
    Steered,
    Step,
    read_turns,
    steps_with_results,
)


class CallTrace(Struct, frozen=True):
    name: str
    arguments: str
    status: str
    """ok, error or unknown; pending while it has no result."""
    result: str
    milliseconds: int
    ran_in: str
    """turn, dispatch, or empty if it was not run."""


class StepTrace(Struct, frozen=True, tag="step"):
    model: str
    milliseconds: int
    usage: Usage
    stop: str
    text: str
    calls: list[CallTrace]


class InputTrace(Struct, frozen=True, tag="input"):
    text: str


class SteeringTrace(Struct, frozen=True, tag="steering"):
    reason: str


class Trace(Struct):
    conversation_id: str
    turn: int
    agent: str
    snapshot: str
    started_at: float
    events: list[InputTrace | StepTrace | SteeringTrace]
    reply: str | None = None
    outcome: Ending | None = None
    """Null while the turn is running."""
    reason: str = ""
    milliseconds: int | None = None


def traces(table: Table, conversation: Conversation, limit: int, before: int | None) -> list[Trace]:
    """The latest first."""
    last = min(before - 1, conversation.work.turns) if before else conversation.work.turns
    turns = read_turns(table, conversation.id, last - limit + 1, last)
    return [_trace(conversation.id, number, entries) for number, entries in islice(turns, limit)]


def _trace(conversation_id: str, number: int, entries: list[Entry]) -> Trace:
    started = entries[0]
    assert isinstance(started, Started)
    trace = Trace(conversation_id, number, started.agent, started.snapshot, started.at, [])
    for entry, results in steps_with_results(entries):
        match entry:
            case Heard(text=text):
                trace.events.append(InputTrace(text))
            case Step():
                trace.events.append(_step(entry, results))
            case Steered(reason=reason):
                trace.events.append(SteeringTrace(reason))
            case Said(text=text):
                trace.reply = text
            case Ended(at=at, outcome=outcome, reason=reason):
                trace.outcome, trace.reason, trace.milliseconds = (
                    outcome,
                    reason,
                    round((at - started.at) * 1000),
                )
    return trace


def _step(step: Step, results: dict[int, Result]) -> StepTrace:
    calls = [
        CallTrace(call.name, call.arguments, r.outcome.status, r.outcome.content, r.milliseconds, r.ran)
        if (r := results.get(index))
        else CallTrace(call.name, call.arguments, "pending", "", 0, "")
        for index, call in enumerate(step.message.calls)
    ]
    return StepTrace(step.model, step.milliseconds, step.usage, step.stop, step.message.text, calls)
