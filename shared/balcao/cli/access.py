"""Commands for a key's own permissions and for the audit log."""

import json

import click

from balcao.cli.client import Api
from balcao.cli.display import local_time, say, show_changes

OUTCOME_COLOURS = {"done": None, "refused": "red", "failed": "yellow"}


@click.command()
def whoami() -> None:
    """Show the key's workspace, role and permissions."""
    me = Api.from_environment().get("whoami")
    say(f"{me['name']} ({me['id']}), {me['role']} in {me['workspace']}", bold=True)
    say(f"Everywhere: {', '.join(me['permissions'])}")
    for agent, permissions in me["grants"].items():
        say(f"On {agent}: {', '.join(permissions)}")


@click.command()
@click.option("--limit", default=20, show_default=True)
@click.option("--before", metavar="ID", help="Only entries older than this one.")
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
def audit(limit: int, before: str | None, as_json: bool) -> None:
    """List who changed what and who was refused, the latest first."""
    entries = Api.from_environment().get("audit", limit=limit, before=before)
    if as_json:
        click.echo(json.dumps(entries, indent=2))
        return
    for entry in entries:
        who = "{name} ({role})".format(**entry["actor"])
        what = " ".join([entry["action"], *(f"{key}={value}" for key, value in entry["details"].items())])
        outcome = entry["outcome"]
        say(f"{local_time(entry['at'])}  {who}  {what}: {outcome}", fg=OUTCOME_COLOURS[outcome])
        show_changes(entry["changes"], 2)
        for refusal in entry["refusals"]:
            say(refusal, 2)
        if entry["omitted"]:
            say(f"and {entry['omitted']} more", 2, dim=True)
    if not entries:
        say("No entries.")
    elif len(entries) == limit:
        say(f"For older ones, add --before {entries[-1]['id']}", dim=True)


COMMANDS: list[click.Command] = [whoami, audit]
