"""A message tool in the workspace file."""

import re
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from balcao.channels.outgoing import (
    GALLERY_NAME,
    GALLERY_NAME_RULE,
    Attachment,
    Location,
    Outgoing,
    attachments_in,
)
from balcao.channels.whatsapp.limits import MAX_DEGREES
from balcao.channels.whatsapp.media import extensions, format_of
from balcao.channels.whatsapp.rules import broken_rules
from balcao.errors import Problem
from balcao.net.addresses import is_public
from balcao.net.transport import origin_of
from balcao.tools.contract import Tool
from balcao.tools.message.filling import CHOICE_KEYS, filled
from balcao.tools.placeholders import PHONE, as_json, field_of, placeholders_in, template_problems
from balcao.tools.spec import BaseToolSpec

MAX_MESSAGES = 10
_PRIVATE_USE = 0xE000


class MessageToolSpec(BaseToolSpec, frozen=True, kw_only=True, tag="message"):
    messages: Annotated[
        list[str | Outgoing], Meta(min_length=1, max_length=MAX_MESSAGES, description="Sent in this order.")
    ]

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        for index, message in enumerate(self.messages):
            yield from template_problems(msgspec.to_builtins(message), self.parameters, ("messages", index))
            yield from (problem.under("messages", index) for problem in _private_choices(message))
        yield from self.over_limits([_at_its_shortest(message) for message in self.messages])
        for path, attachment in attachments_in(self):
            if mistake := _media_mistake(attachment):
                yield Problem((*path, "media"), mistake)

    def over_limits(self, contents: list[Outgoing]) -> Iterator[Problem]:
        """`contents` are this tool's messages, filled in."""
        for index, (message, content) in enumerate(zip(self.messages, contents, strict=True)):
            for problem in broken_rules(content):
                inner = () if isinstance(message, str) else problem.path
                yield Problem(("messages", index, *inner), problem.message)

    def compile(self, name: str) -> Tool:
        needs = [f"media:{found.media}" for _, found in attachments_in(self) if not found.is_link]
        needs += ["phone"] if PHONE in self.variables() else []
        return self._as_tool(name, "write", "message", needs=tuple(dict.fromkeys(needs)), private=True)


def _placeholders(part: object) -> list[str]:
    return placeholders_in(as_json(msgspec.to_builtins(part)))


def _at_its_shortest(message: str | Outgoing) -> Outgoing:
    """With a character of its own for each placeholder, so that only what no value could fix is refused."""
    if isinstance(message, Location):
        message = replace(message, **{key: 0 for key in MAX_DEGREES if _placeholders(getattr(message, key))})
    distinct = dict.fromkeys(_placeholders(message))
    return filled(message, {found: chr(_PRIVATE_USE + n % 6400) for n, found in enumerate(distinct)})


def _private_choices(message: str | Outgoing) -> Iterator[Problem]:
    for key in CHOICE_KEYS:
        for index, choice in enumerate(getattr(message, key, ())):
            if any(map(field_of, _placeholders(choice))):
                yield Problem(
                    (key, index), "cannot hold a field, which may be private: the model reads what is tapped"
                )


def _media_mistake(attachment: Attachment) -> str:
    media = attachment.media
    if "$" in media:
        return "is fixed, and takes no placeholder. In a link, write $ as %24."
    if not attachment.is_link:
        valid = re.fullmatch(GALLERY_NAME, media)
        return "" if valid else f"must be an https link or a name in the gallery. {GALLERY_NAME_RULE}"
    try:
        origin_of(media)
    except ValueError as error:
        return str(error)
    link = urlsplit(media)
    if link.scheme != "https" or not _is_public(link.hostname or ""):
        return "must be a public https link, since Meta fetches it. Put any other file in the gallery."
    if re.search(r"\s", media):
        return "must not hold a space. Write it as %20."
    if (known := format_of(link.path)) and known.kind != attachment.kind:
        return f"is a link to {known.name}, and this message takes {extensions(attachment.kind)}"
    return ""


def _is_public(host: str) -> bool:
    try:
        return is_public(ip_address(host))
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
