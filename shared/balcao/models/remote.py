"""A model behind an HTTP API: credentials, retries, and all else that does not depend on the vendor."""

import os
import re
from collections.abc import Callable, Iterator

from msgspec import DecodeError, json
from msgspec.structs import replace

from balcao.clock import Clock
from balcao.models.adapters.base import Adapter
from balcao.models.call_ids import new_call_id
from balcao.models.failures import Failure, failure_of, masked, message_in
from balcao.models.interface import AssistantMessage, Call, Completion, ModelError, Prompt, Signer
from balcao.models.toolset import Toolset, toolset_of
from balcao.net.transport import Blocked, Request, TooLarge, Transport, TransportError

MAX_ATTEMPTS = 5
FIRST_BACKOFF_SECONDS = 0.5
SHORTEST_ATTEMPT_SECONDS = 1
"""A retry with less time than this would only delay the fallback."""

# A model cut off inside an emoji leaves an escape that strict JSON refuses.
_HALF_A_PAIR = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class RemoteModel:
    def __init__(
        self,
        adapter: Adapter,
        api_key: Callable[[], str | None],
        transport: Transport,
        clock: Clock,
        sign: Signer | None,
    ) -> None:
        self._adapter = adapter
        self._spec = adapter.spec
        self._api_key = api_key
        self._transport = transport
        self._clock = clock
        self._sign = sign

    def complete(self, prompt: Prompt, deadline: float) -> Completion:
        tools = toolset_of(prompt.tools)
        key = self._key()
        outcome = self._ask(prompt, tools, key, deadline)
        if isinstance(outcome, Failure) and outcome.blames_echo:
            # Reasoning that the vendor no longer honours, as after a change of key, is not worth the turn.
            plain = [replace(m, echo=None) if isinstance(m, AssistantMessage) else m for m in prompt.messages]
            if plain != prompt.messages:
                outcome = self._ask(replace(prompt, messages=plain), tools, key, deadline)
        if isinstance(outcome, Failure):
            raise ModelError(outcome.kind, f"{self._adapter.source}: {outcome.detail}")
        return self._inward(outcome, prompt, tools)

    def _key(self) -> str:
        key = (self._api_key() or "").strip()
        if self._spec.api_key and not key:
            raise self._no_credentials("its api_key has no value: apply the workspace with the key set")
        if not (key.isascii() and key.isprintable()):
            raise self._no_credentials("its api_key holds characters that no key has")
        return key

    def _ask(self, prompt: Prompt, tools: Toolset, key: str, deadline: float) -> Completion | Failure:
        body = json.encode(self._adapter.write(prompt, tools))
        attempt = 0
        while (time_left := deadline - self._clock.now()) > 0:
            request = self._authorized(body, key, time_left)
            outcome = self._exchange(request, deadline)
            if isinstance(outcome, Completion):
                return outcome
            jitter = 1 - os.urandom(1)[0] / 1024
            wait = max(outcome.wait, FIRST_BACKOFF_SECONDS * 2**attempt * jitter)
            attempt += 1
            in_time = self._clock.now() + wait + SHORTEST_ATTEMPT_SECONDS <= deadline
            if not (outcome.retry and in_time and attempt < MAX_ATTEMPTS):
                # AWS quotes the session token when it refuses a signature.
                secrets = (key, request.headers.get("x-amz-security-token", ""))
                return replace(outcome, detail=masked(outcome.detail, secrets))
            self._clock.sleep(wait)
        return Failure("timeout", "no time was left to ask")

    def _authorized(self, body: bytes, key: str, timeout: float) -> Request:
        headers = {"content-type": "application/json", **dict(self._adapter.headers)}
        if key:
            headers[self._adapter.key_header] = self._adapter.key_prefix + key
        request = Request("POST", self._spec.endpoint + self._adapter.path, headers, body, timeout)
        if key or self._spec.provider != "bedrock":
            return request
        # The role is the operator's, while the address is the workspace's choice.
        if not (self._spec.at_vendor or self._transport.trusts(request.url)):
            raise self._no_credentials("the stack's role is not sent to this address: give an api_key")
        if self._sign is None:
            raise self._no_credentials("there is no AWS role to use here: give an api_key")
        return self._sign(request, self._spec.region)

    def _no_credentials(self, reason: str) -> ModelError:
        return ModelError("credentials", f"{self._adapter.source}: {reason}")

    def _exchange(self, request: Request, deadline: float) -> Completion | Failure:
        try:
            response = self._transport.send(request)
        except (Blocked, TooLarge) as error:
            return Failure("rejected", str(error))
        except TransportError as error:
            # Asking a model changes nothing, so even a request whose outcome was lost may be repeated.
            out_of_time = deadline - self._clock.now() < SHORTEST_ATTEMPT_SECONDS
            return Failure("timeout" if out_of_time else "unavailable", str(error), retry=True)
        if response.status != 200:
            return failure_of(response, self._adapter.retried_statuses, self._clock.now())
        try:
            return self._adapter.read(_HALF_A_PAIR.sub(rb"\1", response.body))
        except (DecodeError, UnicodeDecodeError, RecursionError):
            # Gateways answer 200 and only then learn that the model behind them failed.
            return Failure("unavailable", f"unreadable answer: {message_in(response.body)}", retry=True)

    def _inward(self, completion: Completion, prompt: Prompt, tools: Toolset) -> Completion:
        message = completion.message
        if completion.stop == "malformed" or (message.calls and not prompt.allow_calls):
            return replace(completion, message=AssistantMessage(), stop="malformed")
        if completion.stop != "done":
            # A call that was cut short can still be valid JSON, with half of its arguments.
            return replace(completion, message=AssistantMessage(message.text))
        if not message.calls:
            return completion
        past = list(_calls_in(prompt))
        taken = {"", *(call.id for call in past)}
        calls, echo = [], message.echo
        for call in message.calls:
            if call.id in taken:
                call = replace(call, id=new_call_id())
                echo = None if self._adapter.rules.echo_holds_ids else echo
            taken.add(call.id)
            calls.append(tools.inward(call, (earlier.name for earlier in past)))
        return replace(completion, message=AssistantMessage(message.text, tuple(calls), echo))


def _calls_in(prompt: Prompt) -> Iterator[Call]:
    for message in prompt.messages:
        if isinstance(message, AssistantMessage):
            yield from message.calls
