"""Each kind of outgoing message, as the Graph API takes it."""

from typing import Any
from urllib.parse import unquote, urlsplit

from balcao.channels.outgoing import (
    Attachment,
    Buttons,
    Captioned,
    File,
    Location,
    OptionList,
    Outgoing,
    Template,
    Text,
)

Body = dict[str, Any]


def body_of(content: Outgoing) -> Body:
    match content:
        case Text():
            return _typed("text", {"body": content.text})
        case Attachment():
            return _attachment(content)
        case Location():
            point = {"latitude": float(content.latitude), "longitude": float(content.longitude)}
            return _typed("location", point | _present(name=content.name, address=content.address))
        case Buttons():
            buttons = [
                _typed("reply", {"id": str(number), "title": title})
                for number, title in enumerate(content.buttons, 1)
            ]
            return _interactive("button", content, {"buttons": buttons})
        case OptionList():
            return _interactive("list", content, {"button": content.button, "sections": _sections(content)})
        case Template():
            return _template(content)


def _typed(kind: str, value: object) -> Body:
    return {"type": kind, kind: value}


def _present(**fields: Any) -> Body:
    return {name: value for name, value in fields.items() if value}


def _attachment(content: Attachment) -> Body:
    fields = {"link": content.media}
    if isinstance(content, Captioned):
        fields |= _present(caption=content.caption.strip())
    if isinstance(content, File):
        # Without one, the customer sees "Untitled".
        in_link = unquote(urlsplit(content.media).path.rpartition("/")[2])
        fields |= _present(filename=content.filename.strip() or in_link)
    return _typed(content.kind, fields)


def _interactive(kind: str, content: Buttons | OptionList, action: Body) -> Body:
    header, footer = content.header, content.footer.strip()
    around = _present(
        header=header.strip() and _typed("text", header) if isinstance(header, str) else _attachment(header),
        footer=footer and {"text": footer},
    )
    return _typed("interactive", {"type": kind, "body": {"text": content.text}, "action": action, **around})


def _sections(content: OptionList) -> list[Body]:
    rows: dict[str, list[Body]] = {}
    for number, option in enumerate(content.choices, 1):
        row = _present(id=str(number), title=option.title, description=option.description.strip())
        rows.setdefault(option.section.strip(), []).append(row)
    return [_present(title=section, rows=own) for section, own in rows.items()]


def _template(content: Template) -> Body:
    parameters = {
        "header": [_attachment(content.header)] if content.header else [],
        "body": [
            _typed("text", value) | ({"parameter_name": key} if isinstance(key, str) else {})
            for key, value in content.values.items()
        ],
    }
    components = [{"type": part, "parameters": own} for part, own in parameters.items() if own]
    return _typed(
        "template", _present(name=content.name, language={"code": content.language}, components=components)
    )
