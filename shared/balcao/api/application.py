"""From an HTTP request to its route: check the key, find the route, decode the input."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote

import msgspec

from balcao.api import (
    access,
    agents,
    conversations,
    diagnostics,
    gallery,
    rehearsal,
    skills,
    tools,
    workspace,
)
from balcao.api.gate import perform
from balcao.api.openapi import openapi_document
from balcao.api.route import Given, Route
from balcao.errors import Invalid, NotFound
from balcao.net.transport import Request, Response
from balcao.observability import logger
from balcao.services import Services
from balcao.validation import schema_of
from balcao.workspaces.keys import authenticate

SECTIONS = (workspace, agents, rehearsal, tools, skills, gallery, diagnostics, conversations, access)
ROUTES: list[Route] = [route for section in SECTIONS for route in section.ROUTES]


def respond(services: Services, request: Request) -> Response:
    path, _, query = request.url.partition("?")
    if (request.method, path) == ("GET", "/openapi.json"):
        return _json(openapi_document(ROUTES))
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    principal = authenticate(services.store, token.strip() if scheme.lower() == "bearer" else "")
    route, parameters = _find(request.method, path)
    # Ignoring ?dry_run=true would do what the caller did not ask for.
    if route.method == "GET":
        options = _query(route.hints.get("given", Given), query)
    elif query:
        raise Invalid(f"{route.method} takes no query. Its options go in a JSON body.")
    else:
        options = _body(request.body)
    response = _json(perform(services, principal, route, parameters, options))
    logger().info("request served", workspace=principal.workspace, route=route.name)
    return response


def _find(method: str, path: str) -> tuple[Route, dict[str, Any]]:
    matches = {route.method: (route, found) for route in ROUTES if (found := route.match(path)) is not None}
    if method not in matches:
        advice = f"That path takes {' or '.join(matches)}." if matches else "/openapi.json lists them."
        raise NotFound(f"There is no route {method} {path[:200]}. {advice}")
    route, found = matches[method]
    return route, {name: unquote(value) for name, value in found.items()}


def _query(kind: type, query: str) -> dict[str, Any]:
    keys = msgspec.json.decode(schema_of(kind))["properties"]

    def typed(name: str, value: str) -> str | int:
        is_text = keys.get(name, {}).get("type") == "string"
        return value if is_text or not re.fullmatch(r"-?[0-9]{1,18}", value) else int(value)

    return {name: typed(name, value) for name, value in parse_qsl(query)}


def _body(body: bytes | None) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(body or b"{}")
    except msgspec.DecodeError as error:
        raise Invalid(f"The body is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise Invalid("The body is not valid JSON: it is not UTF-8") from None
    except RecursionError:
        raise Invalid("The body is nested too deeply.") from None
    if not isinstance(value, dict):
        raise Invalid("The body must be a JSON object.")
    return value


def _json(value: object) -> Response:
    return Response(200, {"content-type": "application/json"}, msgspec.json.encode(value))
