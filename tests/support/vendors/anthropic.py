import base64
import json

from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

from tests.support.vendors import claude
from tests.support.vendors.base import CACHED, INPUT, KEY, OUTPUT, Seen, Vendor, require, tools_by_name
from tests.support.vendors.sdk_types import mismatch


class Anthropic(Vendor):
    provider = "anthropic"
    model = "claude-sonnet-5-6"
    host = "https://api.anthropic.com"
    path = "/v1/messages"
    too_long = "prompt is too long: 1200000 tokens > 1000000 maximum"

    def check_key(self, headers):
        if "anthropic-version" not in headers:
            return "anthropic-version: header is required"
        return headers.get("x-api-key") != KEY and "invalid x-api-key"

    def error_body(self, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def no_credit(self):
        return self.error(400, "Your credit balance is too low to access the Anthropic API.")

    def read(self, body):
        problem = mismatch(body, MessageCreateParamsNonStreaming)
        require(not problem, problem)
        require(json.dumps(body).count('"cache_control"') <= 4, "at most 4 cache breakpoints")
        tools = tools_by_name(
            [(t["name"], t["description"], t["input_schema"]) for t in body.get("tools", [])]
        )
        require(tools or "tool_choice" not in body, "tool_choice needs tools")
        claude.check_messages(body["messages"], tools)
        system = "".join(claude.text_event("system", block["text"])[1] for block in body.get("system", []))
        events = [self._event(one["role"], block) for one in body["messages"] for block in one["content"]]
        seen = Seen(system, events, tools, bool(tools) and body.get("tool_choice") != {"type": "none"})
        self._signature = claude.check_thinking(seen)
        return seen

    def _event(self, role, block):
        match block["type"]:
            case "thinking":
                return ("reasoning", block["signature"])
            case "tool_use":
                return ("call", block["id"], block["name"], block["input"])
            case "tool_result":
                require(block["content"] or not block.get("is_error"), "an error's content cannot be empty")
                return ("result", block["tool_use_id"], block["content"], block.get("is_error", False))
            case "image":
                require(len(block["source"]["data"]) <= claude.MAX_IMAGE_BASE64, "image exceeds 5 MB")
                return ("image", block["source"]["media_type"], base64.b64decode(block["source"]["data"]))
        return claude.text_event(role, block["text"])

    def write(self, say, calls, body):
        reason = {"done": "tool_use" if calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}
        answer = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [
                {"type": "thinking", "thinking": "", "signature": self._signature},
                {"type": "text", "text": say.text},
                *({"type": "tool_use", "id": key, "name": name, "input": args} for key, name, args in calls),
            ],
            "stop_reason": reason[say.stop],
            "usage": {
                "input_tokens": INPUT - CACHED - 100,
                "cache_read_input_tokens": CACHED,
                "cache_creation_input_tokens": 100,
                "output_tokens": OUTPUT,
                "output_tokens_details": {"thinking_tokens": 30},
            },
        }
        Message.model_validate(answer)
        return answer
