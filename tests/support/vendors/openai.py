import base64
import json

from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from balcao.local.server import json_response
from tests.support.vendors.base import (
    CACHED,
    INPUT,
    KEY,
    OUTPUT,
    Refused,
    Seen,
    Vendor,
    digest,
    nodes_of,
    require,
    tools_by_name,
)
from tests.support.vendors.sdk_types import mismatch


class _OpenAI(Vendor):
    model = "gpt-6"
    host = "https://api.openai.com"
    too_long = "Your input exceeds the context window of this model."

    def check_key(self, headers):
        given = headers.get("authorization", "").removeprefix("Bearer ")
        return given != KEY and f"Incorrect API key provided: {given[:8]}****{given[-4:]}."

    def error_body(self, message, code=None):
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}

    def no_credit(self):
        return json_response(self.error_body("You exceeded your current quota.", "insufficient_quota"), 429)

    def _check(self, body, request_type, functions):
        problem = mismatch(body, request_type)
        require(not problem, problem)
        require(body.get("tools") != [] and len(functions) <= 128, "tools must hold 1 to 128 items")
        require(functions or "tool_choice" not in body, "tool_choice needs tools")
        require(len(body.get("prompt_cache_key", "")) <= 64, "prompt_cache_key is too long")
        for function in functions:
            for node in nodes_of(function["parameters"]):
                require("array" not in node.get("type", ()) or "items" in node, "array schema missing items")
        tools = tools_by_name([(one["name"], one["description"], one["parameters"]) for one in functions])
        return tools, bool(tools) and body.get("tool_choice") != "none"


def _image(url):
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    require(media_type in ("image/jpeg", "image/png", "image/gif", "image/webp"), "unsupported image")
    return ("image", media_type, base64.b64decode(data, validate=True))


def _call(call_id, function):
    try:
        return ("call", call_id, function["name"], json.loads(function["arguments"]))
    except ValueError:
        raise Refused("arguments must be JSON") from None


def _result(call_id, text):
    return ("result", call_id, text.removeprefix("Error: "), text.startswith("Error: "))


class ChatCompletions(_OpenAI):
    provider = "openai_chat"
    path = "/v1/chat/completions"
    call_id = r".{1,40}"

    def read(self, body):
        functions = [tool["function"] for tool in body.get("tools", [])]
        tools, may_call = self._check(body, CompletionCreateParamsNonStreaming, functions)
        if body["model"] == "gpt-6":
            require("max_tokens" not in body, "use max_completion_tokens")
            require(not tools or body.get("reasoning_effort") == "none", "tools need reasoning_effort none")
        system = "".join(one["content"] for one in body["messages"] if one["role"] == "system")
        events = [event for one in body["messages"] if one["role"] != "system" for event in self._events(one)]
        return Seen(system, events, tools, may_call)

    def _events(self, message):
        content = message["content"]
        if message["role"] == "tool":
            yield _result(message["tool_call_id"], content)
        elif isinstance(content, list):
            for part in content:
                yield ("user", part["text"]) if part["type"] == "text" else _image(part["image_url"]["url"])
        elif content or "tool_calls" not in message:
            yield (message["role"], content)
        require(message.get("tool_calls") != [], "tool_calls must not be empty")
        yield from (_call(call["id"], call["function"]) for call in message.get("tool_calls", []))

    def write(self, say, calls, body):
        message = {"role": "assistant", "content": say.text or None}
        if calls:
            message["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
                for call_id, name, args in calls
            ]
        reason = {"done": "tool_calls" if calls else "stop", "length": "length", "refusal": "content_filter"}
        answer = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason[say.stop]}],
            "usage": {
                "prompt_tokens": INPUT,
                "completion_tokens": OUTPUT,
                "total_tokens": INPUT + OUTPUT,
                "prompt_tokens_details": {"cached_tokens": CACHED},
            },
        }
        ChatCompletion.model_validate(answer)
        return answer


class Responses(_OpenAI):
    provider = "openai_responses"
    path = "/v1/responses"

    def read(self, body):
        tools, may_call = self._check(body, ResponseCreateParamsNonStreaming, body.get("tools", []))
        require(not any(tool["strict"] for tool in body.get("tools", [])), "strict needs all fields required")
        events, reasoned = [], False
        for item in body["input"]:
            if item.get("type") == "reasoning":
                require(item.get("encrypted_content") == digest(item["id"]), "bad encrypted content")
            require("id" not in item or item["type"] == "reasoning" or reasoned, "reasoning item is missing")
            reasoned = "id" in item
            events += self._events(item)
        return Seen(body.get("instructions", ""), events, tools, may_call)

    def _events(self, item):
        match item.get("type", "message"):
            case "reasoning":
                yield ("reasoning",)
            case "function_call":
                yield _call(item["call_id"], item)
            case "function_call_output":
                yield _result(item["call_id"], item["output"])
            case "message" if isinstance(item["content"], str):
                yield (item["role"], item["content"])
            case "message":
                for part in item["content"]:
                    require(part["type"].startswith("input") == (item["role"] == "user"), "wrong part type")
                    yield (item["role"], part["text"]) if "text" in part else _image(part["image_url"])

    def write(self, say, calls, body):
        output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": digest("rs_1")}]
        if say.text:
            output.append(
                {
                    "type": "message",
                    "id": "msg_1",
                    "role": "assistant",
                    "status": "completed",
                    "phase": "commentary" if calls else "final_answer",
                    "content": [{"type": "output_text", "text": say.text, "annotations": []}],
                }
            )
        output += [
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": key,
                "name": name,
                "arguments": json.dumps(args),
            }
            for key, name, args in calls
        ]
        reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(say.stop)
        answer = {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": self.model,
            "status": "incomplete" if reason else "completed",
            "error": None,
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": INPUT,
                "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 100},
                "output_tokens": OUTPUT,
                "output_tokens_details": {"reasoning_tokens": 30},
                "total_tokens": INPUT + OUTPUT,
            },
        }
        Response.model_validate(answer)
        return answer
