"""OpenAI Chat Completions, and the many servers that imitate it more or less closely."""

import re
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, json

from balcao.models.adapters.base import NULL, Adapter, Json, arguments_text, labelled, present
from balcao.models.adapters.openai_shared import TokenDetails, cache_key, data_url, usage_of
from balcao.models.failures import Failure, message_in
from balcao.models.interface import (
    AssistantMessage,
    Call,
    Completion,
    Message,
    Prompt,
    Stop,
    UserMessage,
)
from balcao.models.spec import ModelSpec
from balcao.models.toolset import PlainTool, Toolset
from balcao.models.transcript import Rules

STOPS: dict[str | None, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
TOOLS_EXCLUDE_REASONING = ("gpt-5.6", "gpt-6")


class _Function(Struct):
    name: str
    arguments: Raw = NULL


class _ToolCall(Struct):
    function: _Function
    id: str | int | None = None
    extra_content: Any = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None


class _Answer(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None


_answers = json.Decoder(_Answer)


class OpenAIChat(Adapter):
    path = "/chat/completions"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        # Mistral's chat templates enforce their own rules, on whichever server they run.
        mistral = "stral" in spec.model.lower() or "xtral" in spec.model.lower()
        self.rules = Rules(
            call_id=re.compile(r"[A-Za-z0-9]{9}" if mistral else r"[!-~]{1,40}"),
            echo_holds_ids=False,
            user_may_follow_results=not mistral,
        )

    def write(self, prompt: Prompt, tools: Toolset) -> Json:
        spec = self.spec
        messages = [{"role": "system", "content": prompt.system}] if prompt.system.strip() else []
        messages += map(_message, self.history(prompt.messages, tools))
        effort = spec.reasoning_effort
        if prompt.tools and spec.model.startswith(TOOLS_EXCLUDE_REASONING):
            effort = effort or "none"
        # OpenAI's newer models refuse the old name wherever they are hosted; Ollama ignores the new one.
        is_openai = spec.at_vendor or spec.model.startswith(("gpt-5", "gpt-6"))
        return present(
            model=spec.model,
            messages=messages,
            tools=tools.declarations(_declare) if prompt.tools else None,
            tool_choice="none" if prompt.tools and not prompt.allow_calls else None,
            temperature=spec.temperature,
            reasoning_effort=effort,
            prompt_cache_key=cache_key(prompt, spec),
            **{"max_completion_tokens" if is_openai else "max_tokens": spec.max_output_tokens},
        )

    def read(self, body: bytes) -> Completion | Failure:
        answer = _answers.decode(body)
        message, reason = answer.choices[0].message, answer.choices[0].finish_reason
        if reason == "error":
            return Failure("unavailable", f"the answer broke off: {message_in(body)}", retry=True)
        text = message.content
        if isinstance(text, list):
            text = "".join(part.text for part in text if part.type == "text")
        tool_calls = message.tool_calls or []
        calls = tuple(
            Call(str(call.id or ""), call.function.name, arguments_text(call.function.arguments))
            for call in tool_calls
        )
        # DeepSeek, Kimi, OpenRouter and Gemini's imitation each want their own field back with the results.
        reasoning = present(
            reasoning=message.reasoning,
            reasoning_content=message.reasoning_content,
            reasoning_details=message.reasoning_details,
        )
        extras = [call.extra_content for call in tool_calls]
        echo = self.echo([reasoning, extras]) if calls and (reasoning or any(extras)) else None
        used = answer.usage or _Usage()
        return Completion(
            AssistantMessage(text or message.refusal or "", calls, echo),
            answer.model or self.spec.model,
            "refusal" if message.refusal else STOPS.get(reason, "done"),
            usage_of(
                used.prompt_tokens,
                used.completion_tokens,
                used.prompt_tokens_details,
                used.completion_tokens_details,
            ),
        )


def _declare(alias: str, tool: PlainTool) -> Json:
    return {
        "type": "function",
        "function": {"name": alias, "description": tool.description, "parameters": tool.schema},
    }


def _message(message: Message) -> Json:
    if isinstance(message, AssistantMessage):
        return _calling(message) if message.calls else {"role": "assistant", "content": message.text}
    if not isinstance(message, UserMessage):
        return {"role": "tool", "tool_call_id": message.call.id, "content": labelled(message)}
    if not message.images:
        return {"role": "user", "content": message.text}
    parts: list[Json] = [{"type": "image_url", "image_url": {"url": data_url(one)}} for one in message.images]
    if message.text:
        parts.append({"type": "text", "text": message.text})
    return {"role": "user", "content": parts}


def _calling(message: AssistantMessage) -> Json:
    reasoning, extras = json.decode(message.echo.content) if message.echo else ({}, [])
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.calls
    ]
    for call, extra in zip(calls, extras, strict=False):
        call.update(present(extra_content=extra))
    # An empty string, as several chat templates fail on null.
    return {"role": "assistant", "content": message.text, "tool_calls": calls, **reasoning}
