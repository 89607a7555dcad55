"""What WhatsApp would refuse in a message. No problem quotes a value, which may be private."""

from collections.abc import Iterator

from balcao.channels.outgoing import (
    Buttons,
    Captioned,
    File,
    Location,
    OptionList,
    Outgoing,
    Template,
    Text,
)
from balcao.channels.whatsapp import limits
from balcao.errors import Path, Problem


def broken_rules(content: Outgoing) -> Iterator[Problem]:
    match content:
        case Text():
            yield from _required(("text",), content.text, limits.MAX_TEXT_LENGTH)
        case Captioned():
            yield from _captioned(content)
        case Location():
            yield from _location(content)
        case Buttons():
            yield from _interactive(content, "buttons", limits.MAX_BUTTONS)
            for index, title in enumerate(content.buttons):
                yield from _required(("buttons", index), title, limits.MAX_BUTTON_LENGTH)
        case OptionList():
            yield from _interactive(content, "options", limits.MAX_ROWS)
            yield from _list(content)
        case Template():
            yield from _template(content)


def _within(path: Path, text: str, limit: int) -> Iterator[Problem]:
    if limits.text_length(text) > limit:
        emoji = ", and an emoji counts as two" if len(text) <= limit else ""
        yield Problem(path, f"is over WhatsApp's limit of {limit} characters{emoji}")


def _required(path: Path, text: str, limit: int) -> Iterator[Problem]:
    if not text.strip():
        yield Problem(path, "must not be blank")
    yield from _within(path, text, limit)


def _captioned(content: Captioned) -> Iterator[Problem]:
    yield from _within(("caption",), content.caption, limits.MAX_CAPTION_LENGTH)
    if isinstance(content, File):
        yield from _within(("filename",), content.filename, limits.MAX_FILENAME_LENGTH)


def _location(content: Location) -> Iterator[Problem]:
    for key, limit in limits.MAX_DEGREES.items():
        try:
            valid = abs(float(getattr(content, key))) <= limit
        except ValueError:
            valid = False
        if not valid:
            yield Problem((key,), f"must be a number from -{limit} to {limit}, with a point for decimals")
    yield from _within(("name",), content.name, limits.MAX_PLACE_LENGTH)
    yield from _within(("address",), content.address, limits.MAX_PLACE_LENGTH)


def _header(header: str | Captioned | None) -> Iterator[Problem]:
    if isinstance(header, str):
        yield from _within(("header",), header, limits.MAX_HEADER_LENGTH)
    elif header and header.caption:
        yield Problem(("header", "caption"), "is not shown in a header. Leave it out.")
    elif header:
        yield from (problem.under("header") for problem in _captioned(header))


def _interactive(content: Buttons | OptionList, key: str, most: int) -> Iterator[Problem]:
    yield from _required(("text",), content.text, limits.MAX_BODY_LENGTH)
    yield from _header(content.header)
    yield from _within(("footer",), content.footer, limits.MAX_FOOTER_LENGTH)
    # A tap comes back with these two alone, so they must tell the choices apart.
    shown = [(option.title.strip(), option.description.strip()) for option in content.choices]
    if not 1 <= len(shown) <= most:
        yield Problem((key,), f"must have from 1 to {most} items")
    for index, choice in enumerate(shown[:most]):
        if choice in shown[:index]:
            yield Problem((key, index), "repeats an earlier one")


def _list(content: OptionList) -> Iterator[Problem]:
    yield from _required(("button",), content.button, limits.MAX_BUTTON_LENGTH)
    sectioned = any(option.section.strip() for option in content.choices)
    for index, option in enumerate(content.choices):
        path: Path = ("options", index)
        title = path if isinstance(content.options[index], str) else (*path, "title")
        yield from _required(title, option.title, limits.MAX_ROW_TITLE_LENGTH)
        yield from _within((*path, "description"), option.description, limits.MAX_ROW_DESCRIPTION_LENGTH)
        yield from _within((*path, "section"), option.section, limits.MAX_ROW_TITLE_LENGTH)
        if sectioned and not option.section.strip():
            yield Problem(path, "needs a section, since another option has one")


def _template(content: Template) -> Iterator[Problem]:
    yield from _header(content.header)
    for key, value in content.values.items():
        if not value:
            yield Problem(("variables", key), "must not be blank")
    yield from _within(("variables",), "".join(content.values.values()), limits.MAX_BODY_LENGTH)
