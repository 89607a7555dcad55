"""The OpenAPI document, derived from the routes."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from balcao.api.route import Route
from balcao.errors import Problem
from balcao.workspaces.spec import WorkspaceSpec

Schema = dict[str, Any]


class Error(Struct):
    error: str
    problems: list[Problem]


def openapi_document(routes: Sequence[Route]) -> Schema:
    hints = [route.hints for route in routes]
    kinds = [
        Error,
        WorkspaceSpec,
        *(hint[key] for hint in hints for key in ("given", "return") if key in hint),
    ]
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(kinds, references, strict=True))
    paths: dict[str, Schema] = {}
    for route, hint in zip(routes, hints, strict=True):
        operation: Schema = {
            "operationId": route.name,
            "description": " ".join([*(route.run.__doc__ or "").split(), f"Needs `{route.permission}`."]),
            "x-permission": route.permission,
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in re.findall(r"\{(\w+)\}", route.path)
            ],
            "responses": {
                "200": {"description": "Done.", **_content(schema_of[hint["return"]])},
                "default": {"description": "400, 401, 403, 404, 409 or 503.", **_content(schema_of[Error])},
            },
        }
        if "given" in hint and route.method == "GET":
            fields = components[hint["given"].__name__]["properties"]
            operation["parameters"] += [
                {"name": name, "in": "query", "schema": fields[name]} for name in fields
            ]
        elif "given" in hint:
            required = bool(components[hint["given"].__name__].get("required"))
            operation["requestBody"] = {"required": required, **_content(schema_of[hint["given"]])}
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Balcão", "version": "1", "description": "Times are seconds since the epoch."},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"key": []}],
    }


def _content(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}
