"""Runs a code tool: invokes its function, again where that is safe, and says what became of it."""

import msgspec
from msgspec.structs import replace

from balcao.errors import Unavailable
from balcao.tools.code.answer import Malformed, outcome_of
from balcao.tools.code.event import event_for
from balcao.tools.code.invoker import InvokeFailed, Invoker
from balcao.tools.code.spec import CodeToolSpec
from balcao.tools.contract import NOT_MADE, Arguments, Outcome, OutsideContext, Tool, clip
from balcao.tools.inspection import InspectedContext
from balcao.tools.placeholders import as_text, without_fields

_SHORTEST_TRY_SECONDS = 0.5


def run_code_tool(invoker: Invoker, tool: Tool, arguments: Arguments, context: OutsideContext) -> Outcome:
    spec = msgspec.json.decode(tool.config, type=CodeToolSpec)
    try:
        # The turn hides such a tool, but the operator may have revoked the function since.
        is_allowed = spec.function in context.functions()
    except Unavailable:
        return _failure(spec, "could not be started", may_have_run=False)
    if not is_allowed:
        return Outcome("error", "Not run: the operator has not allowed this tool. Tell the customer.")
    if spec.needs_phone and not context.caller.phone:
        return Outcome("error", "Not run: it needs the customer's phone number, which WhatsApp did not give.")
    event = _event(tool, arguments, context)
    if isinstance(context, InspectedContext):
        context.inspection.request = clip(_shown(spec, event))
    if context.pretence:
        if tool.private:
            event = _event(tool, arguments, replace(context, caller=without_fields(context.caller)))
        return replace(_pretend(spec, context.pretence.response, context), shown=_shown(spec, event))
    try:
        return _read(spec, _invoke(invoker, spec, event, context), context)
    except InvokeFailed as failure:
        return _failure(spec, str(failure), failure.may_have_run)


def _event(tool: Tool, arguments: Arguments, context: OutsideContext) -> bytes:
    return msgspec.json.encode(event_for(tool, arguments, context))


def _shown(spec: CodeToolSpec, event: bytes) -> str:
    return f"Invoke {spec.function}\n{event.decode()}"


def _pretend(spec: CodeToolSpec, response: object, context: OutsideContext) -> Outcome:
    """A text is the payload as it is, so that a file can stand for any answer."""
    if response is None:
        return Outcome("ok", NOT_MADE)
    return _read(spec, as_text(response).encode(), context)


def _invoke(invoker: Invoker, spec: CodeToolSpec, event: bytes, context: OutsideContext) -> bytes:
    clock, retry = context.clock, context.retry
    deadline = min(context.deadline, clock.now() + spec.timeout_seconds)
    failure = InvokeFailed("had no time left to run", may_have_run=False, may_pass=False)
    for pause in [0] if spec.effect == "write" else [0, *retry.pauses()]:
        if clock.now() + pause + _SHORTEST_TRY_SECONDS > deadline:
            break
        clock.sleep(pause)
        try:
            return invoker.invoke(spec.function, event, deadline - clock.now())
        except InvokeFailed as latest:
            latest.may_have_run |= failure.may_have_run
            failure = latest
        if not failure.may_pass:
            break
    raise failure


def _read(spec: CodeToolSpec, payload: bytes, context: OutsideContext) -> Outcome:
    if isinstance(context, InspectedContext):
        context.inspection.response = clip(payload.decode(errors="replace"))
    try:
        return outcome_of(payload, spec.mode == "direct")
    except Malformed as reason:
        return _failure(spec, f"ran, but {reason}", may_have_run=True)


def _failure(spec: CodeToolSpec, what: str, may_have_run: bool) -> Outcome:
    if may_have_run and spec.effect != "read":
        advice = "It may have taken effect, so do not repeat it. Tell the customer that it needs confirming."
        return Outcome("unknown", f"The function {what}. {advice}")
    return Outcome("error", f"The function {what}. Tell the customer, and do not make up a result.")
