"""What the imitations share: a script of answers, and one vendor-neutral view of a request."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import jsonschema_rs
from msgspec.structs import replace

from balcao.local.server import json_response
from balcao.net.guarded import GuardedTransport

KEY = "sk-test-4f9a7c21d8e6b305"
INPUT, OUTPUT, CACHED = 1000, 50, 600
"""Every answer's token counts, with the cached ones inside the input."""


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Of (name, arguments)."""
    stop: str = "done"
    ids: list | None = None


@dataclass
class Seen:
    """`events` holds ("user", text), ("image", type, bytes), ("assistant", text), ("reasoning",),
    ("call", id, name, arguments) and ("result", id, text, failed)."""

    system: str
    events: list
    tools: dict
    """Name to (description, schema)."""
    may_call: bool

    def of(self, kind):
        return [event[1:] for event in self.events if event[0] == kind]


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()


def nodes_of(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for child in [*children, schema.get("additionalProperties")]:
        if isinstance(child, dict):
            yield from nodes_of(child)


class Vendor:
    """A LoopbackServer application. Subclasses supply `check_key`, `read`, `write` and `error_body`."""

    tool_name = r"[a-zA-Z0-9_-]{1,64}"
    call_id = r"[a-zA-Z0-9_-]{1,64}"
    bad_key_status = 401

    def __init__(self):
        self.script = []
        """Each a Say, a Response, or None to hang up."""
        self.requests = []
        self.seen = []
        self.refusals = []

    @property
    def body(self):
        return json.loads(self.requests[-1].body)

    def __call__(self, request):
        self.requests.append(request)
        if complaint := self.check_key(request.headers):
            return self.error(self.bad_key_status, complaint)
        body = json.loads(request.body)
        try:
            require(request.method == "POST" and request.url == self.path, f"no route {request.url}")
            require(request.headers["content-type"] == "application/json", "not JSON")
            seen = self.read(body)
            self._check_tools(seen.tools)
            self._check_pairing(seen.events)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return self.error(400, str(refusal))
        self.seen.append(seen)
        answer = self.script.pop(0) if self.script else Say("Certo.")
        if not isinstance(answer, Say):
            return answer
        ids = answer.ids or [f"id_{len(self.requests)}_{i}" for i in range(len(answer.calls))]
        calls = [(call_id, *call) for call_id, call in zip(ids, answer.calls, strict=True)]
        return json_response(self.write(answer, calls, body))

    def error(self, status, message, **headers):
        response = json_response(self.error_body(message), status)
        return replace(response, headers={name.replace("_", "-"): value for name, value in headers.items()})

    def _check_tools(self, tools):
        for name, (_, schema) in tools.items():
            require(re.fullmatch(self.tool_name, name), f"bad tool name {name}")
            require(jsonschema_rs.meta.is_valid(schema), f"{name}: invalid JSON Schema")
            require(schema.get("type") == "object" and "properties" in schema, f"{name}: not an object")
            require(not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}, f"{name}: root choice")

    def _check_pairing(self, events):
        waiting, used = [], set()
        for kind, *rest in events:
            if kind == "call":
                require(re.fullmatch(self.call_id, rest[0]) and rest[0] not in used, f"bad id {rest[0]}")
                require(re.fullmatch(self.tool_name, rest[1]), f"bad tool name {rest[1]}")
                require(isinstance(rest[2], dict), "arguments must be an object")
                waiting.append(rest[0])
                used.add(rest[0])
            elif kind == "result":
                require(rest[0] in waiting, f"result {rest[0]} has no call")
                waiting.remove(rest[0])
            else:
                require(not waiting, f"calls {waiting} have no result")
        require(not waiting and events[-1][0] != "assistant", "the last message must be the user's")


def tools_by_name(declared):
    tools = {name: (description, schema) for name, description, schema in declared}
    require(len(tools) == len(declared), "tool names must be unique")
    return tools


class ToLoopback:
    """Delivers every request to one loopback server, so that vendors' own addresses can be tested."""

    def __init__(self, server):
        self._server = server
        self._transport = GuardedTransport(private_hosts={"127.0.0.1"})
        self.urls = []

    def trusts(self, url):
        return self._transport.trusts(url)

    def send(self, request):
        self.urls.append(request.url)
        return self._transport.send(replace(request, url=self._server.url + urlsplit(request.url).path))
