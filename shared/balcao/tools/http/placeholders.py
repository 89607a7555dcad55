"""`$tool.{{name}}` and the contact's variables inside a text."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from balcao.names import suggest
from balcao.tools.contract import Caller

Values = Mapping[str, Any]
"""By placeholder, such as `$phone` or `$tool.{{numero}}`. One that has no value is left out."""

PHONE = "$phone"
_CALLER_FIELDS = {
    PHONE: "phone",
    "$name": "name",
    "$contact_id": "contact_id",
    "$conversation_id": "conversation_id",
}

# $$ escapes a word, but not $tool: in R$$tool.{{preco}} the first sign is the currency.
_TOKEN = re.compile(
    r"\$tool\.\{\{(?P<name>[^{}]*)\}\}|(?P<escape>\$\$(?!tool\.\{\{)(?=[A-Za-z_]))|\$[A-Za-z_][A-Za-z0-9_]*"
)


def placeholder_for(name: str) -> str:
    return f"$tool.{{{{{name}}}}}"


def values_of(named: Mapping[str, Any], caller: Caller) -> Values:
    values = {placeholder_for(name): value for name, value in named.items() if value is not None}
    values |= {variable: getattr(caller, field) for variable, field in _CALLER_FIELDS.items()}
    if not caller.phone:
        del values[PHONE]
    return values


def placeholders_in(template: str) -> list[str]:
    return [_spelling(token) for token in _TOKEN.finditer(template) if not token["escape"]]


def sole_placeholder(template: object) -> str | None:
    """The placeholder that is the whole of a value, and so keeps its own type."""
    token = _TOKEN.fullmatch(template) if isinstance(template, str) else None
    return _spelling(token) if token else None


def fill(template: str, text_for: Callable[[str], str]) -> str:
    """Substitutes in one pass, so that a value which looks like a placeholder stays as it is."""
    return _TOKEN.sub(lambda token: "$" if token["escape"] else text_for(_spelling(token)), template)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)


def is_meant_as_placeholder(key: str) -> bool:
    """Keys such as `$filter` and `$set` are ordinary, so only our own spellings count."""
    return any(found in _CALLER_FIELDS or found.startswith("$tool") for found in placeholders_in(key))


def mistakes_in(template: str, names: Collection[str]) -> Iterator[str]:
    """`names` are those that `$tool.{{...}}` may take here."""
    for token in _TOKEN.finditer(template):
        word, name = token[0], token["name"]
        if name is not None:
            if name.strip() not in names:
                yield f"{word} is not defined. {suggest(name, names)}"
        elif word == "$tool":
            yield "write a value of the tool as $tool.{{name}}, with two braces on each side"
        elif word[1:] in names and word not in _CALLER_FIELDS:
            yield f"write {placeholder_for(word[1:])} for the value, or ${word} for the text {word}"
        elif not token["escape"] and word not in _CALLER_FIELDS:
            yield f"{word} is not a variable. {suggest(word, _CALLER_FIELDS)} For plain text, write ${word}."
    for name in re.findall(r"\{\{\s*([^{}\s]+)\s*\}\}", _TOKEN.sub("", template)):
        if name in names:
            yield f"write {placeholder_for(name)}, with $tool. before the braces"


def _spelling(token: re.Match[str]) -> str:
    return token[0] if token["name"] is None else placeholder_for(token["name"].strip())
