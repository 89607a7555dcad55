"""From a request to its route: find it, check the key, parse the input."""

from typing import Any
from urllib.parse import parse_qsl, unquote

import msgspec

from balcao.api import agents, conversations, workspace
from balcao.api.openapi import openapi_document
from balcao.api.route import Access, Route
from balcao.errors import Invalid, NotFound
from balcao.net.transport import Request, Response
from balcao.observability import logger
from balcao.services import Services
from balcao.validation import parse
from balcao.workspaces.keys import authenticate
from balcao.workspaces.workspace import load_workspace

ROUTES = [*workspace.ROUTES, *agents.ROUTES, *conversations.ROUTES]


def respond(services: Services, request: Request) -> Response:
    path, _, query = request.url.partition("?")
    if (request.method, path) == ("GET", "/openapi.json"):
        return _json(openapi_document(ROUTES))
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    table = services.store.table(
        authenticate(services.store, token.strip() if scheme.lower() == "bearer" else "")
    )
    route, parameters = _find(request.method, path)
    if kind := route.hints.get("given"):
        parameters["given"] = _query(kind, query) if route.method == "GET" else _body(kind, request.body)
    access = Access(services, table, load_workspace(table), services.clock.now())
    response = _json(route.run(access, **parameters))
    logger().info("request served", workspace=access.workspace.name, route=route.run.__name__)
    return response


def _find(method: str, path: str) -> tuple[Route, dict[str, Any]]:
    for route in ROUTES:
        if route.method == method and (found := route.match(path)) is not None:
            return route, {name: unquote(value) for name, value in found.items()}
    raise NotFound("There is no such route. /openapi.json lists them.")


def _query(kind: type, query: str) -> Any:
    try:
        return msgspec.convert(dict(parse_qsl(query)), kind, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"The query is not valid: {error}") from None


def _body(kind: type, body: bytes | None) -> Any:
    try:
        value = msgspec.json.decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Invalid("The body is not valid JSON.") from None
    return parse(kind, value)


def _json(value: object) -> Response:
    return Response(200, {"content-type": "application/json"}, msgspec.json.encode(value))
