"""Runs an HTTP tool: sends its request, repeats it where that is safe, and says what became of it."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from balcao.net.transport import Blocked, NotSent, OutcomeLost, Request, Response, TooLarge, TransportError
from balcao.tools.contract import Arguments, Effect, Outcome, OutsideContext, Tool
from balcao.tools.http.masking import masker
from balcao.tools.http.request import Unsendable, build_request, with_defaults
from balcao.tools.http.response import Answer, Unusable
from balcao.tools.http.spec import HttpToolSpec

MAX_RESPONSE_BYTES = 2_000_000
RETRY_PAUSES = (0.25, 1.0)

_SHORTEST_TRY_SECONDS = 0.5
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}

_UNAVAILABLE = "The system is unavailable for now. Tell the customer, and do not make up a result."
_MISCONFIGURED = "The tool is set up wrongly, so calling it again will not help. Tell the customer."
_UNCONFIRMED = (
    "It is not known whether the action was carried out. Do not repeat it: check with another tool if one "
    "can tell, or tell the customer that it needs to be confirmed."
)
_ADVICE = {
    **dict.fromkeys((401, 403), "Access was denied, so calling again will not help. Tell the customer."),
    **dict.fromkeys((404, 410), "Nothing was found. Check the values with the customer."),
    **dict.fromkeys((405, 501), _MISCONFIGURED),
    **dict.fromkeys((408, 429), _UNAVAILABLE),
}


class _Tries(NamedTuple):
    last: Response | TransportError
    may_have_acted: bool
    """On any try, not only the last."""


def run_http_tool(tool: Tool, arguments: Arguments, context: OutsideContext) -> Outcome:
    """The arguments have passed the tool's schema. What `context.reveal` raises is left to the caller."""
    spec = _spec_of(tool.config)
    try:
        request = build_request(spec.request, tool.effect, arguments, context.caller)
    except Unsendable as reason:
        return Outcome("error", f"The tool was not run: {reason}.")
    credentials, mask = _credentials(spec, context)
    headers = request.headers | credentials
    if tool.effect == "write":
        headers = with_defaults(headers, {"Idempotency-Key": quote(context.call_key, safe=":/#")})
    # A redirect turns a POST into a GET, whose 200 would pass for a change that never happened.
    is_lookup = tool.effect == "read"
    request = replace(request, headers=headers, max_bytes=MAX_RESPONSE_BYTES, follow_redirects=is_lookup)
    deadline = min(context.deadline, context.clock.now() + spec.timeout_seconds)
    tries = _send(request, tool.effect, deadline, context)

    if isinstance(tries.last, TooLarge) and _succeeded(tries.last.status):
        return _without_result(spec, tool.effect, "its answer is too large to read")
    if isinstance(tries.last, TransportError):
        # After a redirect, the error names a host that came from the response.
        is_private = spec.mode == "direct" and isinstance(tries.last, OutcomeLost)
        cause = "no full answer came" if is_private else mask(str(tries.last))
        advice = _MISCONFIGURED if isinstance(tries.last, Blocked) else _UNAVAILABLE
        return _failure(tool.effect, tries, f"The request failed: {cause}.", advice)
    status, answer = tries.last.status, Answer(spec, tries.last, mask)
    if not _succeeded(status):
        what = f"The system answered HTTP {status}."
        return _failure(tool.effect, tries, what, _advice(status), answer.excerpt())
    try:
        return answer.result(arguments, context.caller)
    except Unusable as reason:
        # JSON stays out: the map may be there to keep the rest of it from the model.
        return _without_result(spec, tool.effect, str(reason), "" if answer.is_json else answer.excerpt())


@lru_cache(maxsize=256)
def _spec_of(config: str) -> HttpToolSpec:
    return msgspec.json.decode(config, type=HttpToolSpec)


def _credentials(spec: HttpToolSpec, context: OutsideContext) -> tuple[dict[str, str], Callable[[str], str]]:
    """The header that carries the secret, and the function that hides it again."""
    if not spec.auth:
        return {}, masker()
    # A secret read from a file often ends in a line break.
    secret = context.reveal(next(spec.secrets())).strip()
    value = spec.auth.header_value(secret)
    return {spec.auth.header: value}, masker(secret, value.rpartition(" ")[2])


def _send(request: Request, effect: Effect, deadline: float, context: OutsideContext) -> _Tries:
    tries = _Tries(NotSent("there was no time left for it"), may_have_acted=False)
    pauses = iter(RETRY_PAUSES)
    while (seconds_left := deadline - context.clock.now()) > 0:
        result: Response | TransportError
        try:
            result = context.transport.send(replace(request, timeout=seconds_left))
        except TransportError as error:
            result = error
        tries = _Tries(result, tries.may_have_acted or _may_have_acted(result))
        pause = next(pauses, None)
        if pause is None or not _is_worth_repeating(result, effect):
            break
        pause = max(pause, _retry_after(result))
        if context.clock.now() + pause + _SHORTEST_TRY_SECONDS > deadline:
            break
        context.clock.sleep(pause)
    return tries


def _succeeded(status: int) -> bool:
    """303 is how a server says that it has acted, and that the result is elsewhere."""
    return 200 <= status < 300 or status == 303


def _may_have_acted(result: Response | TransportError) -> bool:
    if isinstance(result, TransportError):
        return not isinstance(result, NotSent)
    # A crash or a gateway's error can come after the work, and 302 is used for both "done" and "moved".
    return result.status == 302 or (result.status >= 500 and result.status not in (501, 503))


def _is_worth_repeating(result: Response | TransportError, effect: Effect) -> bool:
    if isinstance(result, Blocked | TooLarge):
        return False
    if isinstance(result, NotSent):
        return True
    return effect != "write" and (isinstance(result, TransportError) or result.status in _PASSING_STATUSES)


def _retry_after(result: Response | TransportError) -> float:
    seconds = result.headers.get("retry-after", "") if isinstance(result, Response) else ""
    return float(seconds) if seconds.isdecimal() else 0


def _advice(status: int) -> str:
    if status in _ADVICE:
        return _ADVICE[status]
    if status < 400:
        return _MISCONFIGURED
    return (
        "It refused the request. Correct the values, or ask the customer." if status < 500 else _UNAVAILABLE
    )


def _failure(effect: Effect, tries: _Tries, what: str, advice: str, excerpt: str = "") -> Outcome:
    if effect != "read" and tries.may_have_acted:
        return Outcome("unknown", f"{what} {_UNCONFIRMED}{excerpt}")
    return Outcome("error", f"{what} {advice}{excerpt}")


def _without_result(spec: HttpToolSpec, effect: Effect, reason: str, excerpt: str = "") -> Outcome:
    unsent = " Nothing was sent to the customer." if spec.mode == "direct" else ""
    if effect == "read":
        return Outcome(
            "error", f"The system answered, but {reason}.{unsent} Do not make up a result.{excerpt}"
        )
    return Outcome("ok", f"The system accepted the request, but {reason}.{unsent} Do not repeat it.{excerpt}")
