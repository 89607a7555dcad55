"""The one contract that every kind of tool keeps."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from balcao.clock import Clock
from balcao.net.transport import Transport
from balcao.spec import SecretUse

Effect = Literal["read", "idempotent", "write"]
"""`read` changes nothing. `idempotent` changes something but is safe to repeat. `write` is not."""

Arguments = dict[str, Any]

MAX_RESULT_CHARACTERS = 12_000


class Tool(Struct, frozen=True, omit_defaults=True):
    """A tool as a snapshot holds it. The model sees only the first three fields."""

    name: str
    description: str
    parameters: str
    """JSON Schema, as JSON text."""
    effect: Effect
    executor: str
    config: str = ""
    """JSON text that only the executor reads."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    status: Literal["ok", "error", "unknown"]
    """`error` means that nothing changed; `unknown`, that something may have."""
    content: str
    """What the model reads."""
    direct: str = ""
    """Goes to the customer as it is, and never to a model, a log or a trace."""


class Caller(Struct, frozen=True, omit_defaults=True):
    """Whom a call is made for. It comes from the conversation, never from the model."""

    agent: str
    conversation_id: str
    contact_id: str
    phone: str = ""
    name: str = ""


class OutsideContext(Struct, frozen=True):
    """What a tool that leaves the platform is given."""

    caller: Caller
    call_key: str
    """The same on every try of one call, and different for any other call."""
    deadline: float
    clock: Clock
    transport: Transport
    reveal: Callable[[SecretUse], str]


OutsideExecutor = Callable[[Tool, Arguments, OutsideContext], Outcome]


def clip(content: str, limit: int = MAX_RESULT_CHARACTERS) -> str:
    """Cut a long result in a way that the model can see."""
    if len(content) <= limit:
        return content
    return f"{content[:limit]}\n[Cut: these are the first {limit} of {len(content)} characters.]"
