"""What a code tool's function may return, and what the model or the customer gets of it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct
from msgspec.structs import replace

from balcao.tools.contract import Outcome, Save, clip, sent_directly
from balcao.tools.placeholders import FIELD_NAME, as_text

MAX_ANSWER_BYTES = 2_000_000
MAX_ERROR_CHARACTERS = 1000

_Fields = Annotated[dict[Annotated[str, Meta(pattern=rf"^{FIELD_NAME}\Z")], Any], Meta(max_length=20)]


class Malformed(Exception):
    """The message is for the model, and quotes nothing of the answer."""


class _Answer(Struct, frozen=True, forbid_unknown_fields=True):
    result: Any = UNSET
    error: str | None = None
    save: dict[Literal["contact", "conversation"], _Fields] = {}


def outcome_of(payload: bytes, is_direct: bool) -> Outcome:
    """Raises Malformed."""
    answer = _decode(payload)
    if answer.error:
        return Outcome("error", clip(answer.error, MAX_ERROR_CHARACTERS))
    saves = tuple(
        Save(scope, name, value) for scope, fields in answer.save.items() for name, value in fields.items()
    )
    text = "" if answer.result is None else as_text(answer.result).strip()
    if not is_direct:
        values = answer.result if isinstance(answer.result, dict) else {}
        return Outcome("ok", clip(text) or "It succeeded, with an empty result.", saves=saves, values=values)
    if not (text and isinstance(answer.result, str)):
        raise Malformed("its result is not a text, so nothing was sent to the customer")
    return replace(sent_directly(text), saves=saves)


def _decode(payload: bytes) -> _Answer:
    if len(payload) > MAX_ANSWER_BYTES:
        raise Malformed("its answer is too large to read")
    try:
        answer = msgspec.json.decode(payload, type=_Answer)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        answer = _Answer()
    # An error tells the model that nothing changed, which a result or a save beside it would belie.
    is_refusal = answer.error and answer.result in (UNSET, None) and not answer.save
    if not (is_refusal or (answer.result is not UNSET and not answer.error)):
        raise Malformed(
            'its answer is neither {"result": ...}, with an optional "save", nor {"error": "..."}'
        )
    return answer
