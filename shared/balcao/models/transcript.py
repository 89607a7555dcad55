"""History put in the order and shape that vendors insist on, whichever models wrote it."""

import re
from collections import deque

from msgspec import Struct
from msgspec.structs import replace

from balcao.models.call_ids import stand_in_id
from balcao.models.interface import AssistantMessage, Call, Message, ResultMessage, UserMessage
from balcao.models.toolset import Toolset

EMPTY_MESSAGE = "[An empty message.]"
EMPTY_RESULT = "[No output.]"
UNSEEN_IMAGE = "[An image that you cannot see: it is too large or in an unsupported format.]"
BRIDGE = "[Results received.]"


class Rules(Struct, frozen=True):
    """What one vendor accepts in a history."""

    call_id: re.Pattern[str] = re.compile(r"[A-Za-z0-9_-]{1,64}")
    image_types: tuple[str, ...] = ("image/jpeg", "image/png", "image/gif", "image/webp")
    max_image_bytes: int = 15_000_000
    echo_holds_ids: bool = True
    """An echo is then useless once one of its calls has been given another id."""
    echoes_are_chained: bool = False
    """Reasoning is signed together with all before it: the oldest may be left out, but none in the middle."""
    user_may_follow_results: bool = True


def transcript(messages: list[Message], source: str, rules: Rules, tools: Toolset) -> list[Message]:
    """No blank text, no role twice in a row, tools under their aliases, distinct ids, only usable echoes."""
    tidy: list[Message] = []
    taken: set[str] = set()
    unanswered: deque[Call] = deque()
    for message in messages:
        if isinstance(message, UserMessage):
            _add_user(tidy, message, rules)
        elif isinstance(message, ResultMessage):
            content = message.content if message.content.strip() else EMPTY_RESULT
            tidy.append(ResultMessage(unanswered.popleft(), content, message.failed))
        elif message.calls or message.text.strip():
            message = _outward(message, source, rules, tools, taken)
            unanswered = deque(message.calls)
            if tidy and isinstance(previous := tidy[-1], AssistantMessage):
                tidy[-1] = AssistantMessage(_joined(previous.text, message.text), message.calls)
            else:
                tidy.append(message)
    if rules.echoes_are_chained:
        _drop_echoes_before_gap(tidy)
    return tidy


def _add_user(tidy: list[Message], message: UserMessage, rules: Rules) -> None:
    if message.images or not message.text.strip():
        message = _readable(message, rules)
    previous = tidy[-1] if tidy else None
    if isinstance(previous, UserMessage):
        tidy[-1] = UserMessage(_joined(previous.text, message.text), previous.images + message.images)
    elif isinstance(previous, ResultMessage) and not rules.user_may_follow_results:
        tidy += (AssistantMessage(BRIDGE), message)
    else:
        tidy.append(message)


def _readable(message: UserMessage, rules: Rules) -> UserMessage:
    images = tuple(
        image
        for image in message.images
        if image.media_type in rules.image_types and 0 < len(image.data) <= rules.max_image_bytes
    )
    text = _joined(message.text, UNSEEN_IMAGE if len(images) < len(message.images) else "")
    return UserMessage(text if text or images else EMPTY_MESSAGE, images)


def _outward(
    message: AssistantMessage, source: str, rules: Rules, tools: Toolset, taken: set[str]
) -> AssistantMessage:
    if not message.calls and not message.echo:
        return message
    echo = message.echo if message.echo and message.echo.source == source else None
    calls = []
    for call in message.calls:
        call_id = call.id
        if call_id in taken or not rules.call_id.fullmatch(call_id):
            call_id = stand_in_id(len(taken), taken)
            echo = None if rules.echo_holds_ids else echo
        taken.add(call_id)
        calls.append(tools.outward(call, call_id))
    return AssistantMessage(_joined(message.text), tuple(calls), echo)


def _drop_echoes_before_gap(tidy: list[Message]) -> None:
    gap = False
    for index in reversed(range(len(tidy))):
        if isinstance(message := tidy[index], AssistantMessage):
            if gap and message.echo:
                tidy[index] = replace(message, echo=None)
            gap = gap or not message.echo


def _joined(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text.strip())
