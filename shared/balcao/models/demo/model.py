"""The demo keeps no state. On each step it plays its script from the top, until a result is missing."""

import re
from typing import Any, TypeVar

from msgspec import DecodeError, Struct, json

from balcao.models.call_ids import new_call_id
from balcao.models.demo.phrases import say
from balcao.models.demo.reading import (
    GREETING,
    NUMBER,
    THANKS,
    Wish,
    best_tool,
    language_of,
    only_a_number,
    wishes_in,
)
from balcao.models.interface import (
    PIPELINES_HEADING,
    AssistantMessage,
    Call,
    Completion,
    Message,
    Prompt,
    ResultMessage,
    ToolSchema,
    UserMessage,
)
from balcao.models.schemas import plain_schema
from balcao.names import fold

STAGE_NAMES = {
    "quote": r"orcament|cotac|propos|quot",
    "negotiation": r"negoci|negoti",
    "won": r"\(won\)$",
    "lost": r"\(lost\)$",
}
MAX_QUOTED = 600

Answer = TypeVar("Answer")


class _Deal(Struct):
    id: str | int
    title: str
    pipeline: str
    stage: str
    status: str


class _Contact(Struct):
    name: str | None = None
    deals: list[_Deal] = []


class _Waiting(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


class _GaveUp(Exception):
    """Its message is what the customer is told."""


class DemoModel:
    def complete(self, prompt: Prompt, deadline: float) -> Completion:
        return Completion(_Script(prompt).next_message(), "demo")


class _Script:
    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._offered = {tool.name for tool in prompt.tools}
        turns = _turns(prompt.messages)
        self._texts = [_customer_text(turn) for turn in reversed(turns)]
        self._language = language_of(self._texts)
        self._results = {
            _identity(result.call): result for result in turns[-1] if isinstance(result, ResultMessage)
        }

    def next_message(self) -> AssistantMessage:
        lines, calls = [], []
        for wish in self._wishes():
            try:
                lines.append(self._grant(wish))
            except _Waiting as waiting:
                calls.append(waiting.call)
            except _GaveUp as reason:
                lines.append(str(reason))
        if calls:
            return AssistantMessage(calls=tuple(calls))
        return AssistantMessage("\n\n".join([*(lines or [self._small_talk()]), self._say("label")]).strip())

    def _wishes(self) -> list[Wish]:
        wishes = wishes_in(self._texts[0], self._prompt.tools) or self._follow_up()
        # A deal can be in only one stage, so the last word about it stands.
        overruled = [wish for wish in wishes if wish.intent in STAGE_NAMES][:-1]
        return [wish for wish in wishes if wish not in overruled]

    def _follow_up(self) -> list[Wish]:
        """A number answers our question. On its own, it also asks the last thing again."""
        latest, *earlier = self._texts
        number = re.search(NUMBER, latest)
        alone = only_a_number(latest)
        for text in earlier if alone else earlier[:1]:
            for wish in reversed(wishes_in(text, self._prompt.tools)):
                if number and wish.tool and (alone or not wish.number):
                    return [Wish("tool", wish.tool, number[0])]
        return []

    def _grant(self, wish: Wish) -> str:
        if wish.tool:
            return self._use_tool(wish.tool, wish.number)
        if wish.intent == "time":
            return self._say("time", result=_readable(self._call("current_datetime")))
        return self._place_deal(wish.intent)

    def _use_tool(self, tool: ToolSchema, number: str) -> str:
        schema, choices = plain_schema(json.decode(tool.parameters))
        required = schema.get("required", []) + (choices[0] if choices else [])
        if len(required) > 1:
            return self._say("too_hard", tool=tool.name)
        if required and not number:
            return self._say("which_number")
        arguments: dict[str, str | int] = {}
        for name in required:
            numeric = schema["properties"].get(name, {}).get("type") in ("integer", "number")
            arguments[name] = int(number) if numeric and re.fullmatch(r"\d{1,18}", number) else number
        result = self._call(tool.name, arguments)
        # Message and direct-mode tools have answered already, and their result is a note to the model.
        return (
            "" if "sent to the customer" in result.lower() else self._say("result", result=_readable(result))
        )

    def _place_deal(self, intent: str) -> str:
        pipelines = _pipelines(self._prompt.system)
        if not pipelines:
            return self._say("no_stage")
        contact = self._ask_crm(_Contact, "get_contact")
        deal = next(
            (one for one in contact.deals if one.status == "open" and one.pipeline in pipelines), None
        )
        if deal is None and intent == "lost":
            return self._say("no_deal")
        pipeline = deal.pipeline if deal else next(iter(pipelines))
        stages = pipelines[pipeline]
        target = next((_bare(stage) for stage in stages if re.search(STAGE_NAMES[intent], fold(stage))), None)
        if target is None and intent in ("won", "lost"):
            return self._say("no_stage")
        if deal is None:
            title = self._say("title", name=contact.name or self._say("customer"))
            deal = self._ask_crm(_Deal, "create_deal", title=title, pipeline=pipeline, stage=_bare(stages[0]))
        if target and deal.stage != target:
            deal = self._ask_crm(_Deal, "move_deal", stage=target, deal_id=deal.id)
        return self._say(deal.status, title=deal.title, stage=deal.stage)

    def _small_talk(self) -> str:
        text = fold(self._texts[0])
        if re.search(THANKS, text):
            return self._say("thanks")
        opening = self._say("greeting" if re.search(GREETING, text) else "puzzled")
        ideas = ["try_order"] if best_tool(self._say("try_order"), self._prompt.tools) else []
        if "move_deal" in self._offered and _pipelines(self._prompt.system):
            ideas += ["try_quote", "try_won", "try_lost"]
        if "current_datetime" in self._offered:
            ideas.append("try_time")
        heading = f"{opening} {self._say('try' if ideas else 'no_tools')}"
        return "\n".join([heading, *(f"- {self._say(idea)}" for idea in ideas)])

    def _ask_crm(self, shape: type[Answer], tool: str, **arguments: Any) -> Answer:
        content = self._call(tool, arguments)
        try:
            return json.decode(content, type=shape)
        except DecodeError:
            raise _GaveUp(self._say("failed", tool=tool, result=_readable(content))) from None

    def _call(self, tool: str, arguments: dict[str, Any] | None = None) -> str:
        call = Call(new_call_id(), tool, json.encode(arguments or {}).decode())
        result = self._results.get(_identity(call))
        if result is None:
            if tool in self._offered and self._prompt.allow_calls:
                raise _Waiting(call)
            raise _GaveUp(self._say("unavailable", tool=tool))
        if result.failed:
            raise _GaveUp(self._say("failed", tool=tool, result=_readable(result.content)))
        return result.content

    def _say(self, phrase: str, **values: object) -> str:
        return say(self._language, phrase, **values)


def _identity(call: Call) -> tuple[str, str]:
    return call.name, call.arguments


def _turns(messages: list[Message]) -> list[list[Message]]:
    """The messages between one reply and the next."""
    turns: list[list[Message]] = [[]]
    for message in messages:
        if not isinstance(message, AssistantMessage) or message.calls:
            turns[-1].append(message)
        elif turns[-1]:
            turns.append([])
    return turns


def _customer_text(turn: list[Message]) -> str:
    """Without the platform's notes, which come in square brackets."""
    text = "\n".join(message.text for message in turn if isinstance(message, UserMessage))
    return re.sub(r"\[[^][]*\]", " ", text)


def _pipelines(system: str) -> dict[str, list[str]]:
    pipelines = {}
    for line in system.partition(PIPELINES_HEADING)[2].splitlines():
        if line.startswith("- "):
            name, _, stages = line[2:].partition(": ")
            pipelines[name] = stages.split(" > ")
    return pipelines


def _bare(stage: str) -> str:
    return stage.removesuffix(" (won)").removesuffix(" (lost)")


def _readable(content: str) -> str:
    try:
        fields = json.decode(content, type=dict[str, Any])
    except DecodeError:
        return content[:MAX_QUOTED]
    return "".join(f"\n- {name}: {value}" for name, value in fields.items())[:MAX_QUOTED]
