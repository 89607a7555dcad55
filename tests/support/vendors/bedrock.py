import base64
import json
import re
from functools import cache
from urllib.parse import quote

import botocore.session
from botocore.validate import ParamValidator

from tests.support.vendors import claude
from tests.support.vendors.base import CACHED, INPUT, KEY, OUTPUT, Seen, Vendor, require, tools_by_name


@cache
def _converse():
    return botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")


def _check_shape(value, shape):
    report = ParamValidator().validate(value, shape)
    require(not report.has_errors(), report.generate_report())
    _check_limits(value, shape)


def _check_limits(value, shape):
    """What botocore's validator leaves to the service."""
    limits = shape.metadata
    require(value in limits.get("enum", [value]), f"{shape.name}: not in enum")
    require("pattern" not in limits or re.fullmatch(limits["pattern"], value), f"{shape.name}: bad pattern")
    if "max" in limits:
        require(
            (value if isinstance(value, int | float) else len(value)) <= limits["max"], f"{shape.name}: max"
        )
    if shape.type_name == "list":
        for item in value:
            _check_limits(item, shape.member)
    elif shape.type_name == "structure" and not shape.is_document_type:
        for name, item in value.items():
            _check_limits(item, shape.members[name])


class Bedrock(Vendor):
    provider = "bedrock"
    model = "global.anthropic.claude-sonnet-5-6-v1:0"
    host = "https://bedrock-runtime.sa-east-1.amazonaws.com"
    too_long = "Input is too long for requested model."
    bad_key_status = 403

    @property
    def path(self):
        return f"/model/{quote(self.model, safe='')}/converse"

    def check_key(self, headers):
        given = headers.get("authorization", "")
        return given != f"Bearer {KEY}" and not given.startswith("AWS4-HMAC") and "Authentication failed"

    def error_body(self, message):
        return {"message": message}

    def no_credit(self):
        return self.error(429, "Too many tokens per day, please wait before trying again.")

    def read(self, body):
        _check_shape({**body, "modelId": self.model}, _converse().input_shape)
        specs = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", [])]
        tools = tools_by_name(
            [(one["name"], one["description"], one["inputSchema"]["json"]) for one in specs]
        )
        claude.check_messages(body["messages"], tools)
        system = "".join(block.get("text", "") for block in body.get("system", []))
        blocks = [(one["role"], block) for one in body["messages"] for block in one["content"]]
        events = [self._event(role, block) for role, block in blocks if "cachePoint" not in block]
        # Converse has no switch for calls; telling the model is all there is.
        seen = Seen(system, events, tools, bool(tools) and "No more tools" not in events[-1][1])
        require(tools or not seen.of("call"), "toolConfig must be defined when using toolUse blocks")
        self._check_family(body, tools)
        self._signature = claude.check_thinking(seen)
        return seen

    def _check_family(self, body, tools):
        if "anthropic.claude" in self.model:
            require("claude-3-haiku" not in self.model or "cachePoint" not in json.dumps(body), "no caching")
        elif "amazon.nova" in self.model:
            for _, schema in tools.values():
                require(schema.keys() <= {"type", "properties", "required"}, "unsupported root keyword")
        else:
            require(not re.search('"cachePoint"|"status"', json.dumps(body)), "not supported by this model")
            for message in body["messages"]:
                kinds = {kind for block in message["content"] for kind in block}
                mixed = "text" in kinds and kinds & {"toolUse", "toolResult"}
                require(not mixed, "Conversation blocks and tool blocks cannot be provided in the same turn.")

    def _event(self, role, block):
        match block:
            case {"reasoningContent": {"reasoningText": {"signature": signature}}}:
                return ("reasoning", signature)
            case {"toolUse": use}:
                return ("call", use["toolUseId"], use["name"], use["input"])
            case {"toolResult": result}:
                _, text = claude.text_event(role, result["content"][0]["text"])
                return ("result", result["toolUseId"], text.removeprefix("Error: "), "status" in result)
            case {"image": {"format": kind, "source": {"bytes": data}}}:
                require(len(data) <= claude.MAX_IMAGE_BASE64, "image exceeds 5 MB")
                return ("image", f"image/{kind}", base64.b64decode(data))
        return claude.text_event(role, block["text"])

    def write(self, say, calls, body):
        content = [
            {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": self._signature}}},
            {"text": say.text},
            *({"toolUse": {"toolUseId": key, "name": name, "input": args}} for key, name, args in calls),
        ]
        reason = {
            "length": "max_tokens",
            "refusal": "guardrail_intervened",
            "malformed": "malformed_tool_use",
        }
        answer = {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": reason.get(say.stop, "tool_use" if calls else "end_turn"),
            "usage": {
                "inputTokens": INPUT - CACHED - 100,
                "cacheReadInputTokens": CACHED,
                "cacheWriteInputTokens": 100,
                "outputTokens": OUTPUT,
                "totalTokens": INPUT + OUTPUT,
            },
            "metrics": {"latencyMs": 1},
        }
        _check_shape(answer, _converse().output_shape)
        return answer
