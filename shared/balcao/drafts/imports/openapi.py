"""Tools from the operations of an OpenAPI 3.0, 3.1 or Swagger 2 document."""

import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

from balcao.drafts.imports.document import Document, Node, mapping, sequence, text_of
from balcao.drafts.imports.schemas import Schemas, shortened, type_of
from balcao.drafts.imports.security import add_security
from balcao.drafts.imports.sketch import (
    Inexpressible,
    Sketch,
    identifier,
    is_json_type,
    literal,
    names_a_secret,
)
from balcao.errors import Invalid
from balcao.net.transport import FRAMING_HEADERS
from balcao.tools.http.spec import FORM_TYPE, Method

MAX_DESCRIPTION = 1000

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")
_SEPARATORS = {
    **dict.fromkeys(("csv", "form", "simple"), "commas"),
    **dict.fromkeys(("ssv", "spaceDelimited"), "spaces"),
    **dict.fromkeys(("pipes", "pipeDelimited"), "|"),
    "tsv": "tabs",
}


class Operation(NamedTuple):
    method: str
    path: str
    node: Node
    shared: Node
    """What its path declares for all of its methods."""

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def id(self) -> str:
        return text_of(self.node.get("operationId"))

    @property
    def summary(self) -> str:
        return text_of(self.node.get("summary"))


def operations_of(document: Document, notes: list[str]) -> Iterator[Operation]:
    for path, item in mapping(document.root.get("paths")).items():
        try:
            shared = document.resolve(item)
        except Inexpressible as reason:
            notes.append(f"{path} was not imported: {reason}.")
            continue
        yield from (Operation(m.upper(), path, mapping(shared[m]), shared) for m in shared if m in _METHODS)


def sketch_from_operation(document: Document, operation: Operation, server: str, client_id: str) -> Sketch:
    """Raises Inexpressible, or Invalid if the document names no server."""
    if operation.method not in get_args(Method):
        raise Inexpressible(f"a tool cannot send {operation.method}")
    return _Reader(document, operation).read(server, client_id)


class _Reader:
    def __init__(self, document: Document, operation: Operation) -> None:
        self._document, self._operation = document, operation
        about = dict.fromkeys((operation.summary, text_of(operation.node.get("description"))))
        self._sketch = Sketch(
            identifier(operation.id or f"{operation.method} {operation.path}", "operation"),
            operation.method,
            shortened(" — ".join(filter(None, about)), MAX_DESCRIPTION) or operation.label,
        )
        self._schemas = Schemas(document, self._sketch.notes)
        self._in_path: dict[str, str] = {}

    def read(self, server: str, client_id: str) -> Sketch:
        sketch, node = self._sketch, self._operation.node
        sketch.url = literal(self._server(server).rstrip("/")) + "/"
        add_security(sketch, self._document, node, client_id)
        listed = [*sequence(self._operation.shared.get("parameters")), *sequence(node.get("parameters"))]
        resolved = map(self._document.resolve, listed)
        declared = {(text_of(p.get("in")), text_of(p.get("name"))): p for p in resolved}
        for (place, name), parameter in declared.items():
            try:
                self._parameter(place, name, parameter)
            except Inexpressible as reason:
                self._schemas.leave_out(name, place == "path" or parameter.get("required") is True, reason)
        if body := self._document.resolve(node.get("requestBody")):
            try:
                self._body(mapping(body.get("content")))
            except Inexpressible as reason:
                # Documents often forget to say that a body is required.
                self._schemas.leave_out("the body", sketch.method not in ("GET", "DELETE"), reason)
        pieces = re.split(r"\{([^{}]+)\}", self._operation.path.removeprefix("/"))
        sketch.url += "".join(self._path_value(p) if i % 2 else literal(p) for i, p in enumerate(pieces))
        if node.get("deprecated") is True:
            sketch.notes.append("The document marks it as deprecated.")
        if node.get("callbacks"):
            sketch.notes.append("Its callbacks were left out.")
        return sketch

    def _server(self, given: str) -> str:
        root, operation = self._document.root, self._operation
        if self._document.is_swagger:
            schemes = sequence(operation.node.get("schemes") or root.get("schemes"))
            scheme, host = "http" if schemes == ["http"] else "https", text_of(root.get("host"))
            url = (f"{scheme}://{host}" if host else "") + text_of(root.get("basePath"))
        else:
            servers = sequence(
                operation.node.get("servers") or operation.shared.get("servers") or root.get("servers")
            )
            first = mapping(servers[0] if servers else None)
            url = text_of(first.get("url"))
            for name, variable in mapping(first.get("variables")).items():
                url = url.replace(f"{{{name}}}", str(mapping(variable).get("default", "")))
            url = f"https:{url}" if url.startswith("//") else url
        if "://" in url:
            return given or url
        if not given:
            raise Invalid("The document does not say where the API is. Give its address as the server.")
        base = given.rstrip("/")
        return base if base.endswith(url.rstrip("/")) else f"{base}/{url.lstrip('/')}"

    def _path_value(self, name: str) -> str:
        if name not in self._in_path:
            self._in_path[name] = self._sketch.add_parameter(name, {"type": "string", "required": True})
        return self._in_path[name]

    def _parameter(self, place: str, name: str, declared: Node) -> None:
        sketch = self._sketch
        if place == "body":
            return self._body(
                {kind: {"schema": declared.get("schema")} for kind in self._consumes("application/json")}
            )
        if place == "header" and name.lower() in {
            "accept",
            "content-type",
            "idempotency-key",
            *FRAMING_HEADERS,
        }:
            return sketch.notes.append(f"The header {name} is set automatically.")
        if place == "header" and (
            names_a_secret(name) or name.lower() == sketch.auth.get("header", "").lower()
        ):
            if name.lower() != (sketch.auth and sketch.auth.get("header", "Authorization").lower()):
                sketch.authenticate(f"the value of the {name} header", "api_key", header=name)
            return None
        media = mapping(next(iter(mapping(declared.get("content")).values()), None))
        written = declared if self._document.is_swagger else declared.get("schema") or media.get("schema")
        schema = self._schemas.flat(written, name) | {k: v for k, v in declared.items() if k == "description"}
        required = place == "path" or declared.get("required") is True
        if place == "query":
            sketch.query |= self._pairs(name, schema, required, declared)
        elif place == "formData" and FORM_TYPE in self._consumes(FORM_TYPE):
            sketch.body = (sketch.body or {}) | self._pairs(name, schema, required, declared)
            sketch.is_form = True
        elif place in ("path", "header") and declared.get("style", "simple") == "simple":
            if type_of(schema) == "object" and not media:
                raise Inexpressible(f"it is an object in a {place}")
            schema = schema if media else _joined(schema, text_of(declared.get("collectionFormat")) or "csv")
            (self._in_path if place == "path" else sketch.headers)[name] = self._add(name, schema, required)
        else:
            raise Inexpressible("it goes in a cookie, a multipart form or a style that a tool cannot write")
        return None

    def _consumes(self, default: str) -> list[str]:
        listed = sequence(self._operation.node.get("consumes") or self._document.root.get("consumes"))
        return [text_of(kind) for kind in listed] or [default]

    def _pairs(self, name: str, schema: Node, required: bool, how: Node) -> dict[str, str]:
        """Keys and placeholders for one value of a query or a form."""
        style = text_of(how.get("style")) or "form"
        explodes = how.get("explode", style in ("form", "deepObject")) is True
        if self._document.is_swagger:
            style = text_of(how.get("collectionFormat")) or "csv"
            explodes = style == "multi"
        if "content" in how or "contentType" in how:
            as_json = schema if type_of(schema) != "list" else _as_text(schema, "A JSON list.")
            return {name: self._add(name, as_json, required)}
        if type_of(schema) != "object":
            return {name: self._add(name, schema if explodes else _joined(schema, style), required)}
        if not (explodes and schema.get("properties")) or name.count("[") > 2:
            raise Inexpressible("it is an object that cannot be written as fixed keys")
        keys = self._schemas.properties(schema, name).items()
        is_deep = style == "deepObject"
        return self._fields(
            {f"{name}[{k}]" if is_deep else k: (s, required and r) for k, (s, r) in keys}, {}, how
        )

    def _fields(self, fields: dict[str, tuple[Node, bool]], encodings: Node, default: Node) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for name, (schema, required) in fields.items():
            try:
                pairs |= self._pairs(name, schema, required, mapping(encodings.get(name)) or default)
            except Inexpressible as reason:
                self._schemas.leave_out(name, required, reason)
        return pairs

    def _body(self, content: Node) -> None:
        sketch = self._sketch
        kinds = [kind for kind in content if is_json_type(kind) or kind == "*/*"]
        kinds += [kind for kind in content if kind.startswith(FORM_TYPE)]
        if sketch.method == "GET" or not kinds:
            raise Inexpressible("a tool sends only JSON or a form, and neither with GET")
        kind = "application/json" if "application/json" in kinds else kinds[0]
        media = mapping(content[kind])
        schema = self._schemas.flat(media.get("schema") or {"type": "object"}, "the body")
        fields = self._schemas.properties(schema, "body")
        if kind.startswith(FORM_TYPE):
            if not fields:
                raise Inexpressible("its form lists no keys")
            sketch.body, sketch.is_form = self._fields(fields, mapping(media.get("encoding")), {}), True
        elif fields:
            sketch.body = self._json_fields(fields)
        else:
            sketch.body = self._add("body", schema, required=True)
        if is_json_type(kind) and kind != "application/json" and "*" not in kind:
            sketch.headers["Content-Type"] = literal(kind)

    def _json_fields(self, fields: dict[str, tuple[Node, bool]]) -> dict[str, str]:
        body = {}
        for name, (schema, required) in fields.items():
            try:
                body[name] = self._add(name, schema, required)
            except Inexpressible as reason:
                self._schemas.leave_out(name, required, reason)
        return body

    def _add(self, name: str, schema: Node, required: bool) -> str:
        if names_a_secret(name):
            self._sketch.notes.append(f"{name} is a parameter, which the model sees: give it no credential.")
        return self._sketch.add_parameter(name, self._schemas.parameter(schema, name, required))


def _joined(schema: Node, style: str) -> Node:
    """A list that goes as one value is asked of the model as that value."""
    if type_of(schema) != "list":
        return schema
    choices = ", ".join(map(str, sequence(mapping(schema.get("items")).get("enum"))))
    among = f", from: {choices}" if choices else ""
    return _as_text(schema, f"Values separated by {_SEPARATORS.get(style, 'commas')}{among}.")


def _as_text(schema: Node, form: str) -> Node:
    return {"type": "string", "description": f"{form} {text_of(schema.get('description'))}"}
