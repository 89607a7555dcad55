"""From a request to its route: find it, check the key, parse the input."""

import re
from typing import Any
from urllib.parse import parse_qsl, unquote

import msgspec

from balcao.api import access, agents, conversations, diagnostics, gallery, rehearsal, tools, workspace
from balcao.api.openapi import openapi_document
from balcao.api.route import Access, Given, Route
from balcao.errors import Invalid, NotFound
from balcao.net.transport import Request, Response
from balcao.observability import logger
from balcao.services import Services
from balcao.validation import parse, schema_of
from balcao.workspaces.keys import authenticate
from balcao.workspaces.workspace import load_workspace

SECTIONS = (workspace, agents, rehearsal, tools, gallery, diagnostics, conversations, access)
ROUTES: list[Route] = [route for section in SECTIONS for route in section.ROUTES]


def respond(services: Services, request: Request) -> Response:
    path, _, query = request.url.partition("?")
    if (request.method, path) == ("GET", "/openapi.json"):
        return _json(openapi_document(ROUTES))
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    table = services.store.table(
        authenticate(services.store, token.strip() if scheme.lower() == "bearer" else "")
    )
    route, parameters = _find(request.method, path)
    kind = route.hints.get("given", Given)
    # Ignoring ?dry_run=true, or a body's misspelt key, would do what the caller did not ask for.
    if route.method == "GET":
        given = _query(kind, query)
    elif query:
        raise Invalid(f"{route.method} takes no query. Its options go in a JSON body.")
    else:
        given = _body(kind, request.body)
    if kind is not Given:
        parameters["given"] = given
    granted = Access(services, table, load_workspace(table), services.clock.now())
    response = _json(route.run(granted, **parameters))
    logger().info("request served", workspace=granted.workspace.name, route=route.run.__name__)
    return response


def _find(method: str, path: str) -> tuple[Route, dict[str, Any]]:
    matches = {route.method: (route, found) for route in ROUTES if (found := route.match(path)) is not None}
    if method not in matches:
        advice = f"That path takes {' or '.join(matches)}." if matches else "/openapi.json lists them."
        raise NotFound(f"There is no route {method} {path[:200]}. {advice}")
    route, found = matches[method]
    return route, {name: unquote(value) for name, value in found.items()}


def _query(kind: type, query: str) -> Any:
    keys = msgspec.json.decode(schema_of(kind))["properties"]

    def typed(name: str, value: str) -> str | int:
        is_text = keys.get(name, {}).get("type") == "string"
        return value if is_text or not re.fullmatch(r"-?[0-9]{1,18}", value) else int(value)

    return parse(kind, {name: typed(name, value) for name, value in parse_qsl(query)})


def _body(kind: type, body: bytes | None) -> Any:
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
    return parse(kind, value)


def _json(value: object) -> Response:
    return Response(200, {"content-type": "application/json"}, msgspec.json.encode(value))
