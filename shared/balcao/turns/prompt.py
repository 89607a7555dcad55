"""What the model is sent: the snapshot's prompt, earlier turns, and this turn so far."""

from collections.abc import Iterable

from msgspec.structs import replace

from balcao.agents.snapshot import Snapshot
from balcao.models.interface import AssistantMessage, Message, ResultMessage, UserMessage
from balcao.tools.contract import Outcome, clip
from balcao.turns.journal import Ended, Entry, Heard, Result, Said, Steered, Step, steps_with_results
from balcao.workspaces.workspace import Workspace

MAX_HISTORY_CHARACTERS = 100_000
MAX_OLD_RESULT_CHARACTERS = 4_000  # so that one turn of long results cannot push out all the others
NOTED_GAP_HOURS = 6
NEVER_RAN = Outcome("error", "Not run: the turn ended first.")


def system_prompt(snapshot: Snapshot, workspace: Workspace) -> str:
    """Pipelines are the CRM's data rather than the agent's, so they are read live."""
    lines = [
        f"- {name}: "
        + " > ".join(s.name if s.kind == "open" else f"{s.name} ({s.kind})" for s in pipeline.all_stages())
        for name, pipeline in workspace.pipelines.items()
    ]
    return (
        "\n".join([snapshot.system_prompt, "", "CRM pipelines and their stages:", *lines])
        if lines
        else snapshot.system_prompt
    )


def history(turns: Iterable[list[Entry]], max_messages: int, now: float) -> list[Message]:
    """From `turns`, the latest first, as many whole ones as fit: a call is never parted from its result."""
    kept: list[Message] = []
    room, next_at = MAX_HISTORY_CHARACTERS, now
    for entries in turns:
        messages = _finished_turn(entries)
        room -= sum(len(m.content if isinstance(m, ResultMessage) else m.text) for m in messages)
        if room < 0 or len(kept) + len(messages) > max_messages:
            break
        heard_at = [entry.at for entry in entries if isinstance(entry, Heard)] or [next_at]
        kept[:0] = [*messages, *_gap(next_at - heard_at[-1])]
        next_at = heard_at[0]
    return kept


def current_turn(entries: list[Entry], prefix: str) -> list[Message]:
    messages: list[Message] = []
    for entry, results in steps_with_results(entries):
        match entry:
            case Heard(text=text) | Steered(text=text) if text:
                messages.append(UserMessage(text))
            # A step without calls is here only as a draft that was never sent.
            case Step(message=message) if message.calls:
                unbound = AssistantMessage(message.text, message.calls)
                messages += [message if entry.prefix == prefix else unbound, *_results(entry, results)]
    return messages


def _finished_turn(entries: list[Entry]) -> list[Message]:
    """Only what the customer really got counts as said. Reasoning and steering stay within their turn."""
    delivered = any(
        isinstance(entry, Ended) and entry.outcome in ("replied", "fallback") for entry in entries
    )
    messages: list[Message] = []
    for entry, results in steps_with_results(entries):
        match entry:
            case Heard(text=text) if text:
                messages.append(UserMessage(text))
            case Step(message=message) if message.calls:
                messages.append(AssistantMessage(calls=message.calls))
                messages += [
                    replace(result, content=clip(result.content, MAX_OLD_RESULT_CHARACTERS))
                    for result in _results(entry, results)
                ]
            case Said(text=text) if delivered:
                messages.append(AssistantMessage(text))
    return messages


def _results(step: Step, results: dict[int, Result]) -> list[ResultMessage]:
    outcomes = [results[i].outcome if i in results else NEVER_RAN for i in range(len(step.message.calls))]
    return [
        ResultMessage(call, outcome.content, failed=outcome.status != "ok")
        for call, outcome in zip(step.message.calls, outcomes, strict=True)
    ]


def _gap(seconds: float) -> list[Message]:
    """With no clock in the prompt, this is how the model knows that "tomorrow" was said last week."""
    hours = round(seconds / 3600)
    if hours < NOTED_GAP_HOURS:
        return []
    return [UserMessage(f"[+{hours} h]" if hours < 48 else f"[+{round(hours / 24)} d]")]
