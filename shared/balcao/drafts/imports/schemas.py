"""A tool's parameters from an OpenAPI document's schemas."""

import re
from typing import Any

from balcao.drafts.imports.document import Document, Node, mapping, sequence, text_of
from balcao.drafts.imports.sketch import Inexpressible
from balcao.tools.placeholders import as_text

MAX_NESTING = 4
MAX_SCHEMAS = 3000
MAX_DESCRIPTION = 500

_NAME = "x-balcao-ref"
_TYPES = {"array": "list", **{name: name for name in ("string", "number", "integer", "boolean", "object")}}
# A parameter cannot enforce these, so the model is told of them.
_RULES = (
    *("format", "pattern", "default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


class Schemas:
    """Those of one operation."""

    def __init__(self, document: Document, notes: list[str]) -> None:
        self._document, self._notes = document, notes
        self._visited = 0

    def flat(self, value: object, where: str, depth: int = 0) -> Node:
        """With $ref followed, allOf merged, and alternatives made into one."""
        self._visited += 1
        if self._visited > MAX_SCHEMAS or depth > 20:
            raise Inexpressible("its schema is too large, or is made of itself")
        schema = self._document.resolve(value)
        if reference := text_of(mapping(value).get("$ref")):
            schema[_NAME] = reference
        parts = [self.flat(part, where, depth + 1) for part in sequence(schema.pop("allOf", None))]
        listed = sequence(schema.pop("oneOf", None)) + sequence(schema.pop("anyOf", None))
        choices = [self.flat(choice, where, depth + 1) for choice in listed]
        if choices := [choice for choice in choices if choice.get("type", "") not in ("null", None)]:
            parts.append(self._one_of(choices, where))
        return _merged([*parts, schema])

    def properties(self, schema: Node, where: str) -> dict[str, tuple[Node, bool]]:
        """Those that a request may have, each with whether it must."""
        found = {}
        if schema.get("additionalProperties") and schema.get("properties"):
            self._notes.append(f"{where} takes only the keys that the document lists.")
        for name, value in mapping(schema.get("properties")).items():
            is_required = name in sequence(schema.get("required"))
            try:
                inner = self.flat(value, f"{where}.{name}")
            except Inexpressible as reason:
                self.leave_out(f"{where}.{name}", is_required, reason)
                continue
            if inner.get("readOnly") is not True:
                found[name] = inner, is_required
        return found

    def leave_out(self, where: str, is_required: bool, reason: Inexpressible) -> None:
        if is_required:
            raise Inexpressible(f"{where} is required, but {reason}")
        self._notes.append(f"{where} was left out: {reason}.")

    def parameter(
        self, schema: Node, where: str, required: bool = False, within: tuple[object, ...] = ()
    ) -> dict[str, Any]:
        """`schema` is flat. `within` has the $ref, or None, of each schema around it."""
        name = schema.get(_NAME)
        is_too_deep = len(within) >= MAX_NESTING or (name is not None and name in within)
        within = (*within, name)
        if schema.get("type") == "file" or schema.get("format") == "binary":
            raise Inexpressible("it is a file")
        parameter: dict[str, Any] = {"type": type_of(schema)}
        rules = [
            f"{rule}: {schema[rule]}" for rule in _RULES if isinstance(schema.get(rule), str | int | float)
        ]
        choices = list(
            dict.fromkeys(as_text(c) for c in _choices(schema) if isinstance(c, str | int | float))
        )
        if choices and parameter["type"] == "string":
            parameter = {"type": "enum", "values": choices}
        elif choices:
            rules.append(f"one of: {', '.join(choices)}")
        if parameter["type"] == "list":
            items = self.flat(schema.get("items"), where) if len(within) <= MAX_NESTING + 1 else {}
            parameter["items"] = self.parameter(items, where, within=within)
        elif parameter["type"] == "object" and (keys := list(mapping(schema.get("properties")))):
            if not is_too_deep and all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", key) for key in keys):
                parameter["properties"] = {
                    key: self.parameter(inner, f"{where}.{key}", is_required, within)
                    for key, (inner, is_required) in self.properties(schema, where).items()
                }
            else:
                self._notes.append(f"{where} takes any keys: it is recursive, deep or oddly keyed.")
                rules.append(f"keys: {', '.join(keys)}")
        about = shortened(text_of(schema.get("description")) or text_of(schema.get("title")), MAX_DESCRIPTION)
        if description := f"{about} ({shortened('; '.join(rules), 1000)})".strip() if rules else about:
            parameter["description"] = description
        return parameter | ({"required": True} if required else {})

    def _one_of(self, choices: list[Node], where: str) -> Node:
        if len(choices) == 1:
            return choices[0]
        if all(_choices(choice) and type_of(choice) == type_of(choices[0]) for choice in choices):
            return {"type": type_of(choices[0]), "enum": [v for choice in choices for v in _choices(choice)]}
        self._notes.append(f"{where} has {len(choices)} alternative forms. Only the first was imported.")
        return choices[0]


def type_of(schema: Node) -> str:
    written = sequence(schema.get("type")) or [schema.get("type")]
    if known := [_TYPES[name] for name in map(text_of, written) if name in _TYPES]:
        return known[0]
    if "properties" in schema or "additionalProperties" in schema:
        return "object"
    return "list" if "items" in schema else "string"


def shortened(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _choices(schema: Node) -> list[Any]:
    return [schema["const"]] if "const" in schema else sequence(schema.get("enum"))


def _merged(parts: list[Node]) -> Node:
    merged = {key: value for part in parts for key, value in part.items()}
    if "properties" in merged:
        merged["properties"] = {k: v for part in parts for k, v in mapping(part.get("properties")).items()}
    return merged | {"required": [name for part in parts for name in sequence(part.get("required"))]}
