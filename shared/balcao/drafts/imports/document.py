"""Reads an OpenAPI document, which may be malformed in any way."""

import json
import re
from typing import Any
from urllib.parse import unquote

import yaml

from balcao.drafts.imports.sketch import Inexpressible
from balcao.errors import Invalid

MAX_DEPTH = 100
MAX_VALUES = 3_000_000
MAX_REFERENCES = 20

Node = dict[str, Any]

UNRECOGNISED = "This is neither a curl command nor an OpenAPI 3 or Swagger 2 document."


class _Loader(yaml.CSafeLoader):
    """Leaves as text what YAML 1.1 would not: `no`, `on`, dates, `01310`."""

    yaml_implicit_resolvers = {}


_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(?:[Tt]rue|[Ff]alse)$"), list("tTfF"))
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(?:null|~)$"), list("n~"))
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


class Document:
    def __init__(self, text: str) -> None:
        """Raises Invalid."""
        self.root = mapping(_load(text))
        self.is_swagger = str(self.root.get("swagger")).startswith("2")
        if not self.is_swagger and not str(self.root.get("openapi")).startswith("3"):
            raise Invalid(UNRECOGNISED)

    def resolve(self, value: object) -> Node:
        """Follows $ref. Keys beside it win, as in OpenAPI 3.1."""
        node = mapping(value)
        for _ in range(MAX_REFERENCES):
            if not isinstance(reference := node.get("$ref"), str):
                return node
            node = self._at(reference) | {key: item for key, item in node.items() if key != "$ref"}
        raise Inexpressible("its $ref goes round in a circle")

    def _at(self, reference: str) -> Node:
        if not reference.startswith("#/"):
            raise Inexpressible("its $ref is to another document, which is not fetched")
        found: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            steps = {str(i): item for i, item in enumerate(found)} if isinstance(found, list) else found
            found = steps.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(steps, dict) else None
        if not isinstance(found, dict):
            raise Inexpressible(f"the document has nothing at {reference[:200]}")
        return mapping(found)


def mapping(value: object) -> Node:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _load(text: str) -> Any:
    # The parsers' own messages quote the text, which may be a mistyped command with its credential.
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        _check_size(text)
        return yaml.load(text, _Loader)
    except json.JSONDecodeError as error:
        raise Invalid(f"The document is not valid JSON, at line {error.lineno}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Invalid(
            UNRECOGNISED + (f" As YAML, it fails at line {mark.line + 1}." if mark else "")
        ) from None


def _check_size(text: str) -> None:
    """Before anything is built: aliases can multiply a small text, and the C parser's stack is finite."""
    count, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if count > MAX_VALUES or len(opened) > MAX_DEPTH:
            raise Invalid("The document is too large, or nested too deeply.")
