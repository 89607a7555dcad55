import threading
from email.utils import formatdate

import pytest

from balcao.clock import SystemClock
from balcao.local.server import LoopbackServer, json_response
from balcao.models.connect import connect
from balcao.models.interface import ModelError
from balcao.models.spec import ModelSpec
from balcao.net.guarded import GuardedTransport
from balcao.net.transport import Response
from tests.models.samples import prompt
from tests.support.clock import ManualClock
from tests.support.vendors.base import KEY, Say
from tests.support.vendors.gemini import Gemini
from tests.support.vendors.openai import ChatCompletions, Responses


def failure(client, *script, **options):
    with pytest.raises(ModelError) as raised:
        client.ask(prompt(), *script, **options)
    return raised.value


def test_passing_faults_are_retried_with_growing_waits(client, vendor):
    hang_up, gateway_page = None, Response(200, {}, b"<html>Bad gateway</html>")

    answer = client.ask(
        prompt(), vendor.error(503, "busy"), hang_up, gateway_page, json_response({}), Say("Oi")
    )

    assert answer.message.text == "Oi"
    assert all(
        0.75 * full < wait <= full for wait, full in zip(client.clock.slept, [0.5, 1, 2, 4], strict=True)
    )


def test_retries_end_with_the_vendors_own_words(client, vendor):
    error = failure(client, *[vendor.error(500, "Internal trouble")] * 9)

    assert (error.kind, len(vendor.requests)) == ("unavailable", 5)
    assert str(error) == f"{vendor.provider}/{vendor.model}: HTTP 500: Internal trouble"


def test_a_conflict_is_retried_only_where_the_vendor_says_so(client, vendor):
    failure(client, vendor.error(409, "conflict"), vendor.error(404, "no such model"))

    assert len(vendor.requests) == (1 if vendor.provider in ("bedrock", "gemini") else 2)


def test_exhausted_credit_is_not_retried(client, vendor):
    assert (failure(client, vendor.no_credit()).kind, len(vendor.requests)) == ("quota", 1)


def test_a_prompt_that_is_too_long_is_told_apart_from_other_refusals(client, vendor):
    assert failure(client, vendor.error(400, vendor.too_long)).kind == "context"
    assert failure(client, vendor.error(400, "Unknown parameter")).kind == "rejected"
    assert len(vendor.requests) == 2


def test_a_wrong_key_is_not_retried_or_quoted(client_of, vendor):
    error = failure(client_of(vendor, key="sk-wrong-0123456789wxyz"))

    assert (error.kind, len(vendor.requests)) == ("credentials", 1)
    assert "wxyz" not in str(error)


@pytest.fixture
def chat(client_of):
    return client_of(ChatCompletions())


@pytest.mark.parametrize(
    "header",
    [
        {"retry_after": "7"},
        {"retry_after_ms": "7000"},
        {"retry_after": formatdate(ManualClock().now() + 7, usegmt=True)},
    ],
)
def test_the_wait_that_the_vendor_asks_for_is_kept(chat, header):
    chat.ask(prompt(), chat.vendor.error(429, "slow down", **header))

    assert chat.clock.slept == [7]


def test_geminis_wait_is_read_from_the_body(client_of):
    client = client_of(Gemini())

    client.ask(prompt(), client.vendor.over_quota("GenerateRequestsPerMinutePerProjectPerModel", "12.5s"))

    assert client.clock.slept == [12.5]


def test_a_nonsensical_wait_is_ignored(chat):
    chat.ask(prompt(), chat.vendor.error(429, "slow down", retry_after="soon"))

    assert 0 < chat.clock.slept[0] <= 0.5


def test_a_wait_past_the_deadline_fails_at_once(chat):
    error = failure(chat, chat.vendor.error(429, "slow down", retry_after="30"), seconds=20)

    assert (error.kind, chat.clock.slept) == ("unavailable", [])


def test_the_vendor_can_advise_against_a_retry(chat):
    assert failure(chat, chat.vendor.error(500, "broken", x_should_retry="false")).kind == "unavailable"


def test_nothing_is_sent_after_the_deadline(chat):
    assert (failure(chat, seconds=0).kind, chat.vendor.requests) == ("timeout", [])


def test_a_server_that_hangs_is_left_at_the_deadline():
    clock, release = SystemClock(), threading.Event()
    with LoopbackServer(lambda _: release.wait(10) and None) as server:
        transport = GuardedTransport(private_hosts={"127.0.0.1"})
        model = connect(ModelSpec("openai_chat", "m", server.url), lambda: None, transport, clock)
        deadline = clock.now() + 0.2
        with pytest.raises(ModelError) as raised:
            model.complete(prompt(), deadline)
        release.set()

    assert raised.value.kind == "timeout"
    assert clock.now() < deadline + 3


def test_an_address_that_the_guard_refuses_is_not_retried():
    clock, vendor = ManualClock(), ChatCompletions()
    with LoopbackServer(vendor) as server, pytest.raises(ModelError) as raised:
        model = connect(ModelSpec("openai_chat", "m", server.url), lambda: None, GuardedTransport(), clock)
        model.complete(prompt(), clock.now() + 60)

    assert (raised.value.kind, clock.slept, vendor.requests) == ("rejected", [], [])


@pytest.mark.parametrize("quoted", [KEY, f'"Bearer {KEY}"', KEY[:14] + "...", "x" * 490 + KEY])
@pytest.mark.parametrize("status", [200, 400])
def test_a_key_quoted_in_an_error_is_masked(chat, quoted, status):
    error = failure(chat, chat.vendor.error(status, f"Bad header {quoted} here"), seconds=1)

    assert "[secret] here" in str(error)
    assert KEY[:8] not in str(error)


@pytest.mark.parametrize("key", [None, "sk-one\r\nx-other: two", "chave-é"])
def test_a_missing_or_impossible_key_sends_nothing(client_of, key):
    client = client_of(ChatCompletions(), key=key)

    assert (failure(client).kind, client.vendor.requests) == ("credentials", [])


def test_a_key_pasted_with_a_line_break_works(client_of):
    assert client_of(ChatCompletions(), key=f"{KEY}\n").ask(prompt()).stop == "done"


def test_a_failed_response_inside_a_200_is_judged_by_its_code(client_of):
    client = client_of(Responses())
    script = [
        json_response(
            {"status": "failed", "output": [], "error": {"code": code, "message": f"It was {code}."}}
        )
        for code in ("server_error", "invalid_image")
    ]

    error = failure(client, *script)

    assert (error.kind, len(client.vendor.requests)) == ("rejected", 2)
    assert str(error).endswith("It was invalid_image.")
