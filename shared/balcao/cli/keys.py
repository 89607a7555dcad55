"""Commands for API keys."""

import click

from balcao.cli.client import Api
from balcao.cli.display import local_time, say


@click.group()
def keys() -> None:
    """List, create and revoke the workspace's API keys."""


@keys.command("list")
def list_keys() -> None:
    """List the keys."""
    for key in Api.from_environment().get("keys"):
        revoked = f"  revoked {local_time(key['revoked_at'])}" if "revoked_at" in key else ""
        say(f"{key['id']}  {local_time(key['created_at'])}  {key['name']}{revoked}")


@keys.command()
@click.argument("name")
def create(name: str) -> None:
    """Print a new key. It cannot be shown again."""
    say(Api.from_environment().post("keys", name=name)["token"])


@keys.command()
@click.argument("key_id")
def revoke(key_id: str) -> None:
    """Stop a key from working."""
    say(f"Revoked {Api.from_environment().delete('keys', key_id)['name']}.")
