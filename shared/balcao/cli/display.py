"""Printing what the API returns."""

import difflib
import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import click

from balcao.errors import dotted

MARKS = {"add": ("+", "green"), "change": ("~", "yellow"), "remove": ("-", "red")}
STATUS_COLOURS = {"ok": "green", "error": "red", "unknown": "yellow", "pending": "white"}
BRIEF = 110

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", indent: int = 0, **style: Any) -> None:
    """Customers and models write much of what is shown, and must not be able to drive the terminal."""
    lines = _CONTROL.sub("\ufffd", text).split("\n")
    click.secho("\n".join(" " * indent + line for line in lines), **style)


def brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= BRIEF else f"{line[: BRIEF - 3]}..."


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def show_changes(changes: Iterable[Any]) -> None:
    for change in changes:
        (mark, colour), before, after = MARKS[change["action"]], change["before"], change["after"]
        heading = f"{mark} {dotted(change['path'])}"
        if (
            isinstance(before, str)
            and isinstance(after, str)
            and (brief(before), brief(after)) != (before, after)
        ):
            say(heading, fg=colour)
            for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[
                2:
            ]:
                say(line, 4, fg={"+": "green", "-": "red"}.get(line[0]))
        else:
            values = {"add": [after], "change": [before, after], "remove": [before]}[change["action"]]
            say(
                f"{heading}: {' -> '.join(brief(json.dumps(v, ensure_ascii=False)) for v in values)}",
                fg=colour,
            )


def agent_state(agent: Any) -> str:
    if agent["snapshot"] is None:
        return "not published"
    return f"snapshot {agent['snapshot']}, {'outdated' if agent['outdated'] else 'up to date'}"


def show_call(call: Any, whole: bool = False) -> None:
    shown = (lambda text: text) if whole else brief
    where = {"dispatch": "through the state machine", "turn": "in the turn"}.get(call["ran_in"])
    timing = f"{call['milliseconds']} ms, {where}" if where else "not run"
    say(f"-> {call['name']} {shown(call['arguments'])}  ({timing})", 2, fg="cyan")
    say(f"{call['status']}: {shown(call['result'])}", 5, fg=STATUS_COLOURS[call["status"]], dim=True)


def show_trace(trace: Any) -> None:
    outcome = trace["outcome"] or "running"
    took = f" in {trace['milliseconds']} ms" if trace["milliseconds"] is not None else ""
    say(f"Turn {trace['turn']} of {trace['conversation_id']}, {local_time(trace['started_at'])}", bold=True)
    say(f"Agent {trace['agent']}, snapshot {trace['snapshot'] or 'none'}: {outcome}{took}")
    if trace["reason"]:
        say(f"Reason: {trace['reason']}", fg="yellow")
    for event in trace["events"]:
        if event["type"] == "input":
            say(f"Customer: {event['text']}")
        elif event["type"] == "steering":
            say(f"Platform: {event['reason']}", fg="yellow")
        else:
            usage = {"input": 0, "output": 0, "cache_read": 0} | event["usage"]
            tokens = "{input} tokens in ({cache_read} cached), {output} out".format(**usage)
            say(f"Model {event['model']}: {event['milliseconds']} ms, {tokens}", dim=True)
            if event["text"] and event["text"].strip() != trace["reply"]:
                say(f"not sent: {event['text']}", 2, dim=True)
            for call in event["calls"]:
                show_call(call, whole=True)
    if trace["reply"] is not None:
        say(f"Reply: {trace['reply']}")
