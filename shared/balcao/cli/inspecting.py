"""Commands for trying an agent and for seeing what it did."""

import json
from functools import partial

import click

from balcao.cli.chat import follow_turn, stored_replies, typed_lines
from balcao.cli.client import Api
from balcao.cli.display import local_time, say, show_trace
from balcao.errors import Invalid, NotFound


@click.command()
@click.argument("agent")
def chat(agent: str) -> None:
    """Talk to AGENT's draft as a made-up customer. Its HTTP tools run for real."""
    api = Api.from_environment()
    api.get("agents", agent, "diff")  # a mistyped name fails now, and not after the first message
    say(f"Test chat with the draft of {agent}. Ctrl-D ends it.", dim=True)
    conversation_id = ""
    for line in typed_lines():
        try:
            sent = api.post("agents", agent, "chat", text=line, conversation_id=conversation_id)
        except Invalid as error:
            say(f"(not sent: {error})", fg="yellow")
            continue
        conversation_id = sent["conversation_id"]
        follow_turn(api, conversation_id, partial(stored_replies, api))


@click.command()
@click.option("--limit", default=20, show_default=True)
def conversations(limit: int) -> None:
    """List the most recently active conversations."""
    listed = Api.from_environment().get("conversations", limit=limit)
    for conversation in listed:
        address = conversation["address"]
        who = f"{address.get('name', '')} {address.get('phone') or address.get('user_id', '')}".strip()
        paused = f"  paused until {local_time(until)}" if (until := conversation["paused_until"]) else ""
        channel = conversation["channel"] or "test chat"
        say(f"{conversation['id']}  {local_time(conversation['active_at'])}  {channel}  {who}{paused}")
    if not listed:
        say("No conversations.")


@click.command()
@click.argument("conversation", required=False)
@click.option("--turn", type=click.IntRange(min=1), help="By default, the latest.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def trace(conversation: str | None, turn: int | None, as_json: bool) -> None:
    """Show what a turn of CONVERSATION did. By default, of the most recently active one."""
    api = Api.from_environment()
    if conversation is None:
        if not (latest := api.get("conversations", limit=1)):
            raise NotFound("There are no conversations yet.")
        conversation = latest[0]["id"]
    traces = api.get("conversations", conversation, "traces", limit=1, before=turn and turn + 1)
    if not traces or turn not in (None, traces[0]["turn"]):
        raise NotFound(f"{conversation} has no {f'turn {turn}' if turn else 'turns yet'}.")
    if as_json:
        click.echo(json.dumps(traces[0], indent=2))
    else:
        show_trace(traces[0])


@click.command()
@click.option("--limit", default=20, show_default=True)
def alerts(limit: int) -> None:
    """List what needs a person, the latest first."""
    listed = Api.from_environment().get("alerts", limit=limit)
    for alert in listed:
        say(f"{local_time(alert['at'])}  {alert['summary']}")
        say(f"{alert['conversation_id']}  {alert['detail']}".strip(), 21, dim=True)
    if not listed:
        say("No alerts.")
