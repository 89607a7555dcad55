"""OpenAI Responses, with nothing stored at OpenAI: reasoning travels encrypted in the echo."""

from msgspec import Raw, Struct, json

from balcao.models.adapters.base import NULL, Adapter, Json, arguments_text, labelled, present
from balcao.models.adapters.openai_shared import TokenDetails, cache_key, data_url, usage_of
from balcao.models.failures import Failure, message_in
from balcao.models.interface import AssistantMessage, Call, Completion, Message, Prompt, Stop, UserMessage
from balcao.models.toolset import PlainTool, Toolset
from balcao.models.transcript import Rules

PASSING_ERRORS = ("server_error", "rate_limit_exceeded")


class _Part(Struct):
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    phase: str | None = None
    encrypted_content: str | None = None
    call_id: str = ""
    name: str = ""
    arguments: Raw = NULL


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: TokenDetails | None = None
    output_tokens_details: TokenDetails | None = None


class _Cause(Struct):
    code: str | None = None
    reason: str | None = None


class _Answer(Struct):
    output: Raw
    model: str | None = None
    error: _Cause | None = None
    incomplete_details: _Cause | None = None
    usage: _Usage | None = None


_answers = json.Decoder(_Answer)
_items = json.Decoder(list[_Item])


class OpenAIResponses(Adapter):
    path = "/responses"
    rules = Rules()

    def write(self, prompt: Prompt, tools: Toolset) -> Json:
        spec = self.spec
        return present(
            model=spec.model,
            instructions=prompt.system.strip() or None,
            input=[item for message in self.history(prompt.messages, tools) for item in _input(message)],
            tools=tools.declarations(_declare) if prompt.tools else None,
            tool_choice="none" if prompt.tools and not prompt.allow_calls else None,
            store=False,
            reasoning=present(effort=spec.reasoning_effort) or None,
            temperature=spec.temperature,
            max_output_tokens=spec.max_output_tokens,
            prompt_cache_key=cache_key(prompt, spec),
        )

    def read(self, body: bytes) -> Completion | Failure:
        answer = _answers.decode(body)
        if answer.error:
            passing = answer.error.code in PASSING_ERRORS
            return Failure("unavailable" if passing else "rejected", message_in(body), retry=passing)
        items = _items.decode(answer.output)
        calls = tuple(
            Call(item.call_id, item.name, arguments_text(item.arguments))
            for item in items
            if item.type == "function_call"
        )
        messages = [item for item in items if item.type == "message"]
        # Commentary is the model saying what it is about to do. Beside a real answer it is noise.
        messages = [item for item in messages if item.phase != "commentary"] or messages
        parts = [part for item in messages for part in item.content or ()]
        stop: Stop = "refusal" if any(part.refusal for part in parts) else "done"
        if answer.incomplete_details and answer.incomplete_details.reason:
            stop = "refusal" if answer.incomplete_details.reason == "content_filter" else "length"
        # OpenAI would look up a bare reasoning item by its id, and nothing was stored.
        replayable = all(item.encrypted_content or item.content for item in items if item.type == "reasoning")
        text = "\n\n".join(part.text or part.refusal for part in parts)
        used = answer.usage or _Usage()
        return Completion(
            AssistantMessage(text, calls, self.echo(answer.output) if replayable else None),
            answer.model or self.spec.model,
            stop,
            usage_of(
                used.input_tokens, used.output_tokens, used.input_tokens_details, used.output_tokens_details
            ),
        )


def _declare(alias: str, tool: PlainTool) -> Json:
    # Strict mode, the default here, would make every optional parameter required.
    return {
        "type": "function",
        "name": alias,
        "description": tool.description,
        "parameters": tool.schema,
        "strict": False,
    }


def _input(message: Message) -> list[Json] | list[Raw]:
    if isinstance(message, AssistantMessage):
        return json.decode(message.echo.content, type=list[Raw]) if message.echo else _rebuilt(message)
    if not isinstance(message, UserMessage):
        return [{"type": "function_call_output", "call_id": message.call.id, "output": labelled(message)}]
    parts = [{"type": "input_image", "image_url": data_url(one), "detail": "auto"} for one in message.images]
    if message.text:
        parts.append({"type": "input_text", "text": message.text})
    return [{"role": "user", "content": parts}]


def _rebuilt(message: AssistantMessage) -> list[Json]:
    """With no item ids: OpenAI would then demand the reasoning that went with each."""
    phase = "commentary" if message.calls else "final_answer"
    said = [{"role": "assistant", "content": message.text, "phase": phase}] if message.text else []
    return said + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.calls
    ]
