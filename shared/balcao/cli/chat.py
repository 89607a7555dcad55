"""Chatting in the terminal, with each tool call shown as it happens."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import click

from balcao.cli.client import Api
from balcao.cli.display import say, show_call

POLL_SECONDS = 0.2


def typed_lines() -> Iterator[str]:
    """Until the end of input. Piped lines are shown, so that the output reads as a conversation."""
    while True:
        click.secho("you> ", nl=False, bold=True)
        if not (line := sys.stdin.readline()):
            return say()
        if not sys.stdin.isatty():
            say(line.rstrip())
        if line.strip():
            yield line.strip()


def follow_turn(api: Api, conversation_id: str, replies: Callable[[Any], list[str]]) -> None:
    """Waits for the answer to the latest message. `replies` gives the texts that the traced turn sent."""
    shown: set[int] = set()
    while True:
        conversation = api.get("conversations", conversation_id)
        traces = api.get("conversations", conversation_id, "traces", limit=1)
        trace = traces[0] if traces and traces[0]["started_at"] >= conversation["active_at"] else None
        events = trace["events"] if trace else []
        # By position, since the calls of one step can finish in any order.
        for position, call in enumerate(call for event in events for call in event.get("calls", ())):
            if call["status"] != "pending" and position not in shown:
                show_call(call)
                shown.add(position)
        if not conversation["busy"]:
            break
        time.sleep(POLL_SECONDS)
    if trace is None:
        return say("(no answer: the agent is paused in this conversation)", fg="yellow")
    for text in replies(trace):
        say(f"{trace['agent']}> {text}", fg="green")
    if trace["outcome"] != "replied":
        say(f"({trace['outcome']}: {trace['reason']})", fg="yellow")
    return None


def stored_replies(api: Api, trace: Any) -> list[str]:
    messages = api.get("conversations", trace["conversation_id"], "messages")
    return [message["text"] for message in reversed(messages) if message["turn"] == trace["turn"]]
