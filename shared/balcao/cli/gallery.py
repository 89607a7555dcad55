"""Commands for the files that message tools send."""

import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from balcao.cli.client import Api
from balcao.cli.display import say
from balcao.errors import Invalid, Unavailable
from balcao.names import fold
from balcao.net.guarded import GuardedTransport
from balcao.net.transport import Request, TransportError

UPLOAD_SECONDS = 900


@click.group()
def gallery() -> None:
    """Add, list and remove the files that message tools send."""


@gallery.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="What tools call it. By default, the file's name without its extension.")
def add(file: Path, name: str | None) -> None:
    """Upload FILE, in place of any file of the same name. Customers get it at once."""
    api = Api.from_environment()
    name = name or re.sub(r"[^a-z0-9_-]+", "-", fold(file.stem)).strip("-_")[:64]
    if not name:
        raise Invalid("Give the file a name with --name.")
    try:
        with file.open("rb") as opened:
            if not (size := file.stat().st_size):
                raise Invalid(f"{file} is empty.")
            upload = api.post("gallery", name, "uploads", filename=file.name, size=size)
            content = opened.read()
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    _put(upload["url"], content, api)
    say(_line(api.post("gallery", name, filename=file.name, upload=upload["upload"])))


@gallery.command("list")
def list_files() -> None:
    """List the files, and the tools that send each."""
    entries = Api.from_environment().get("gallery")
    say("\n".join(map(_line, entries)) or "The gallery is empty.")


@gallery.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete a file."""
    used_by = Api.from_environment().delete("gallery", name)["used_by"]
    say(f"Removed {name}.")
    if used_by:
        say(f"Not offered until it is added again: {', '.join(used_by)}.", fg="yellow")


def _put(url: str, content: bytes, api: Api) -> None:
    # Only a stack on this machine has its storage here too.
    loopback = ("127.0.0.1", "localhost")
    transport = GuardedTransport(loopback if urlsplit(api.url).hostname in loopback else ())
    headers = {"content-type": "application/octet-stream"}
    try:
        status = transport.send(Request("PUT", url, headers, content, UPLOAD_SECONDS)).status
    except TransportError as error:
        raise Unavailable(f"The upload failed: {error}") from None
    if status != 200:
        raise Unavailable(f"The upload failed: the storage answered HTTP {status}.")


def _line(entry: Any) -> str:
    used_by = f", sent by {', '.join(entry['used_by'])}" if entry["used_by"] else ""
    kilobytes = math.ceil(entry["size"] / 1024)
    return f"{entry['name']}: {entry['filename']} ({entry['kind']}, {kilobytes} KB){used_by}"


COMMANDS: list[click.Command] = [gallery]
