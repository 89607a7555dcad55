"""Bedrock Converse. One API, but each family of models accepts a different part of it."""

import re
from urllib.parse import quote

from msgspec import Raw, Struct, field, json

from balcao.models.adapters.base import NULL, Adapter, Json, alternating, arguments_text, labelled, present
from balcao.models.interface import (
    AssistantMessage,
    Call,
    Completion,
    Message,
    Prompt,
    Stop,
    Usage,
    UserMessage,
)
from balcao.models.spec import ModelSpec
from balcao.models.toolset import PlainTool, Toolset
from balcao.models.transcript import Rules

CACHE_POINT = {"cachePoint": {"type": "default"}}
CLAUDE_WITHOUT_CACHE = r"claude-(instant|v2|3-(haiku|sonnet|opus|5-sonnet))"
NO_MORE_CALLS = UserMessage("[No more tools can be used. Answer the customer now, in plain text.]")
GONE = PlainTool("No longer available.", {"type": "object", "properties": {}}, {})
STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "refusal",
    "content_filtered": "refusal",
    "malformed_model_output": "malformed",
    "malformed_tool_use": "malformed",
}


class _ToolUse(Struct, rename="camel"):
    tool_use_id: str
    name: str
    input: Raw = NULL


class _Block(Struct, rename="camel"):
    text: str | None = None
    tool_use: _ToolUse | None = None


class _Message(Struct):
    content: list[Raw] = []


class _Output(Struct):
    message: _Message = field(default_factory=_Message)


class _Usage(Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_write_input_tokens: int = 0


class _Answer(Struct, rename="camel"):
    stop_reason: str
    output: _Output = field(default_factory=_Output)
    usage: _Usage = field(default_factory=_Usage)


_answers = json.Decoder(_Answer)
_blocks = json.Decoder(_Block)


class Bedrock(Adapter):
    retried_statuses = frozenset({408, 429, 500, 502, 503, 504})

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.path = f"/model/{quote(spec.model, safe='')}/converse"
        # An ARN may hide the family. The model then gets only what every family accepts.
        self._claude = "anthropic.claude" in spec.model
        self._nova = "amazon.nova" in spec.model
        self._caches_messages = self._claude and not re.search(CLAUDE_WITHOUT_CACHE, spec.model)
        self.rules = Rules(
            call_id=re.compile(r"[A-Za-z0-9_-]{1,64}" if self._claude else r"[A-Za-z0-9_.:-]{1,64}"),
            max_image_bytes=3_750_000,
            echoes_are_chained=True,
            user_may_follow_results=self._claude,
        )

    def write(self, prompt: Prompt, tools: Toolset) -> Json:
        history = self.history(prompt.messages, tools)
        called = {call.name for one in history if isinstance(one, AssistantMessage) for call in one.calls}
        # Converse cannot forbid calls, and demands tools whenever the history mentions one.
        declared: Raw | list[Json] | None = None
        if prompt.tools and (prompt.allow_calls or called):
            declared = tools.declarations(_declare)
        elif called:
            declared = [_declare(name, GONE) for name in sorted(called)]
        if called and not prompt.allow_calls:
            history = self.history([*prompt.messages, NO_MORE_CALLS], tools)

        messages = alternating(history, self._content)
        if self._caches_messages:
            messages[-1]["content"].append(CACHE_POINT)
        system: list[Json] = [{"text": prompt.system}]
        if self._caches_messages or self._nova:
            system.append(CACHE_POINT)
        return present(
            system=system if prompt.system.strip() else None,
            messages=messages,
            toolConfig=present(tools=declared) or None,
            inferenceConfig=present(maxTokens=self.spec.max_output_tokens, temperature=self.spec.temperature)
            or None,
            outputConfig=present(effort=self.spec.reasoning_effort) or None,
        )

    def read(self, body: bytes) -> Completion:
        answer = _answers.decode(body)
        content = answer.output.message.content
        blocks = list(map(_blocks.decode, content))
        uses = [block.tool_use for block in blocks if block.tool_use]
        calls = tuple(Call(use.tool_use_id, use.name, arguments_text(use.input)) for use in uses)
        # Models write blank text blocks, which Converse then refuses.
        replayed = [
            raw
            for raw, block in zip(content, blocks, strict=True)
            if block.text is None or block.text.strip()
        ]
        used = answer.usage
        read, written = used.cache_read_input_tokens, used.cache_write_input_tokens
        return Completion(
            AssistantMessage("".join(block.text or "" for block in blocks), calls, self.echo(replayed)),
            self.spec.model,
            STOPS.get(answer.stop_reason, "done"),
            Usage(used.input_tokens + read + written, used.output_tokens, read, written),
        )

    def _content(self, message: Message) -> list[Json]:
        if not isinstance(message, AssistantMessage | UserMessage):
            result: Json = {"toolUseId": message.call.id, "content": [{"text": labelled(message)}]}
            if message.failed and (self._claude or self._nova):
                result["status"] = "error"
            return [{"toolResult": result}]
        text: list[Json] = [{"text": message.text}] if message.text else []
        if isinstance(message, UserMessage):
            return [
                {
                    "image": {
                        "format": image.media_type.removeprefix("image/"),
                        "source": {"bytes": image.data},
                    }
                }
                for image in message.images
            ] + text
        uses = [
            {"toolUse": {"toolUseId": call.id, "name": call.name, "input": Raw(call.arguments)}}
            for call in message.calls
        ]
        # Llama and Mistral refuse text beside a call. It was never sent to the customer anyway.
        return text + uses if self._claude or self._nova else uses or text


def _declare(alias: str, tool: PlainTool) -> Json:
    # Nova allows only type, properties and required at the root.
    schema = {keyword: value for keyword, value in tool.schema.items() if keyword != "additionalProperties"}
    return {"toolSpec": {"name": alias, "description": tool.description, "inputSchema": {"json": schema}}}
