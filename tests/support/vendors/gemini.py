import base64
import json
import warnings

from google.genai import types
from pydantic import BaseModel, ConfigDict, ValidationError

from balcao.local.server import json_response
from tests.support.vendors.base import (
    CACHED,
    INPUT,
    KEY,
    OUTPUT,
    Refused,
    Seen,
    Vendor,
    nodes_of,
    require,
    tools_by_name,
)

SIGNATURE = base64.b64encode(b"signed by gemini").decode()
UNSIGNED = "skip_thought_signature_validator"
KEYWORDS = {"type", "format", "title", "description", "enum", "items", "prefixItems", "minItems", "maxItems"}
KEYWORDS |= {"minimum", "maximum", "anyOf", "oneOf", "properties", "additionalProperties", "required"}


class _Request(BaseModel):
    """The SDK has a type for each part of the body, though none for the whole."""

    model_config = ConfigDict(extra="forbid")
    contents: list[types.Content]
    systemInstruction: types.Content | None = None  # noqa: N815
    tools: list[types.Tool] = []
    toolConfig: types.ToolConfig | None = None  # noqa: N815
    generationConfig: types.GenerationConfig | None = None  # noqa: N815


class Gemini(Vendor):
    provider = "gemini"
    model = "gemini-3.5-flash"
    host = "https://generativelanguage.googleapis.com"
    path = f"/v1beta/models/{model}:generateContent"
    tool_name = r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}"
    too_long = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
    bad_key_status = 400

    def check_key(self, headers):
        return headers.get("x-goog-api-key") != KEY and "API key not valid. Please pass a valid API key."

    def error_body(self, message, *details):
        return {"error": {"message": message, "details": details}}

    def no_credit(self):
        return self.over_quota("GenerateRequestsPerDayPerProjectPerModel", "7s")

    def over_quota(self, quota, delay):
        details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
        return json_response(self.error_body("You exceeded your current quota.", *details), 429)

    def read(self, body):
        try:
            with warnings.catch_warnings(action="error", category=UserWarning):  # It only warns of bad enums.
                _Request.model_validate_json(json.dumps(body))
        except (ValidationError, UserWarning) as error:
            raise Refused(str(error)) from None
        declared = [one for tool in body.get("tools", []) for one in tool["functionDeclarations"]]
        tools = tools_by_name([(one["name"], one["description"], self._schema(one)) for one in declared])
        self._check_turns(body["contents"])
        events = [event for content in body["contents"] for event in self._events(content)]
        system = "".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", []))
        forbidden = body.get("toolConfig") == {"functionCallingConfig": {"mode": "NONE"}}
        return Seen(system, events, tools, bool(tools) and not forbidden)

    def _schema(self, declaration):
        if "parametersJsonSchema" not in declaration:
            return {"type": "object", "properties": {}}
        schema = declaration["parametersJsonSchema"]
        require(schema["properties"], "properties should be non-empty for OBJECT type")
        require(all(node.keys() <= KEYWORDS for node in nodes_of(schema)), "unsupported keyword")
        return schema

    def _check_turns(self, contents):
        calls = []
        for content in contents:
            parts = content["parts"]
            require(parts and all(part.get("text") != "" for part in parts), "parts must not be empty")
            responses = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
            require(
                responses == [part["functionCall"]["name"] for part in calls], "responses must match calls"
            )
            require(len(responses) in (0, len(parts)), "responses must be alone in their content")
            calls = [part for part in parts if "functionCall" in part]
            signed = not calls or calls[0].get("thoughtSignature") in (SIGNATURE, UNSIGNED)
            require(signed, "Function call is missing a thought_signature")

    def _events(self, content):
        for part in content["parts"]:
            if part.get("thought"):
                yield ("reasoning",)
            elif call := part.get("functionCall"):
                yield ("call", call.get("id", "unnamed"), call["name"], call["args"])
            elif result := part.get("functionResponse"):
                ((outcome, text),) = result["response"].items()
                yield ("result", result.get("id", "unnamed"), text, outcome == "error")
            elif image := part.get("inlineData"):
                require(image["mimeType"] not in ("image/gif", "image/tiff"), "unsupported type")
                yield ("image", image["mimeType"], base64.b64decode(image["data"]))
            else:
                yield ("user" if content["role"] == "user" else "assistant", part["text"])

    def write(self, say, calls, body):
        parts = [
            {"functionCall": {"name": name, "args": args, **({"id": key} if key else {})}}
            for key, name, args in calls
        ]
        if parts:
            parts[0]["thoughtSignature"] = SIGNATURE
        parts = [{"text": "Hmm.", "thought": True}, *([{"text": say.text}] if say.text else []), *parts]
        reason = {"length": "MAX_TOKENS", "refusal": "SAFETY", "malformed": "MALFORMED_FUNCTION_CALL"}
        answer = {
            "candidates": [
                {"content": {"role": "model", "parts": parts}, "finishReason": reason.get(say.stop, "STOP")}
            ],
            "modelVersion": self.model,
            "usageMetadata": {
                "promptTokenCount": INPUT,
                "cachedContentTokenCount": CACHED,
                "candidatesTokenCount": OUTPUT - 30,
                "thoughtsTokenCount": 30,
            },
        }
        types.GenerateContentResponse.model_validate_json(json.dumps(answer))
        return answer
