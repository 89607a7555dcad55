"""Chatting in the terminal, with each tool call shown as it happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from balcao.cli.client import Api
from balcao.cli.display import say, show_call
from balcao.cli.polling import poll_pauses

TURNS_PER_MESSAGE = 4  # agents can hand a conversation on


def typed_lines() -> Iterator[str]:
    """Until the end of input. Piped lines are shown, so that the output reads as a conversation."""
    if sys.stdin.isatty():
        import readline  # noqa: F401 - gives input() line editing and history

    with suppress(EOFError):
        while True:
            line = input("you> ").strip()
            if not sys.stdin.isatty():
                say(line)
            if line:
                yield line
    say()


def follow_turn(api: Api, conversation_id: str) -> None:
    """Waits for the answer to the latest message, and shows it."""
    shown: set[int] = set()
    pauses = poll_pauses()
    while True:
        conversation = api.get("conversations", conversation_id)
        latest = api.get("conversations", conversation_id, "traces", limit=TURNS_PER_MESSAGE)
        traces = [trace for trace in reversed(latest) if trace["started_at"] >= conversation["active_at"]]
        calls = (call for trace in traces for event in trace["events"] for call in event.get("calls", ()))
        # By position, since the calls of one step can finish in any order.
        for position, call in enumerate(calls):
            if call["status"] != "pending" and position not in shown:
                show_call(call)
                shown.add(position)
        if not conversation["busy"]:
            return _show_answer(api, conversation_id, traces)
        time.sleep(next(pauses))


def _show_answer(api: Api, conversation_id: str, traces: list[Any]) -> None:
    turns = {trace["turn"] for trace in traces}
    for message in reversed(api.get("conversations", conversation_id, "messages")):
        if message["turn"] in turns and message["status"] not in ("withheld", "failed"):
            say(f"{message['agent']}> {message['text']}", fg="green")
    if not traces:
        say("(no answer: the agent is paused in this conversation)", fg="yellow")
    elif traces[-1]["outcome"] != "replied":
        say(f"({traces[-1]['outcome']}: {traces[-1]['reason']})", fg="yellow")
