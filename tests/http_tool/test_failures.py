import time

import pytest

from balcao.local.server import LoopbackServer, json_response
from balcao.net.guarded import GuardedTransport
from balcao.net.transport import Blocked, NotSent, OutcomeLost, Response
from balcao.tools.contract import Retry
from balcao.tools.http.execute import MAX_RESPONSE_BYTES
from tests.http_tool.support import Remote, spec_of, text_response

LOST, REFUSED = OutcomeLost("waiting for erp.test timed out"), NotSent("could not connect to erp.test")


def http(status, **headers):
    return Response(status, {name.replace("_", "-"): value for name, value in headers.items()}, b"")


@pytest.mark.parametrize(
    ("method", "answers", "status", "tries"),
    [
        ("GET", [LOST, http(503), http(200)], "ok", 3),
        ("GET", [LOST], "error", 3),
        ("GET", [http(404)], "error", 1),
        ("GET", [Blocked("erp.test is not a public address")], "error", 1),
        ("PUT", [http(504), http(200)], "ok", 2),
        ("PUT", [http(429)], "error", 3),
        ("PUT", [LOST, REFUSED], "unknown", 3),
        ("DELETE", [LOST, http(404)], "unknown", 2),
        ("POST", [REFUSED, http(201)], "ok", 2),
        ("POST", [REFUSED], "error", 3),
        ("POST", [REFUSED, LOST], "unknown", 2),
        ("POST", [http(303)], "ok", 1),
        *[("PATCH", [http(status)], "unknown", 1) for status in (302, 500, 502, 504, 524)],
        *[("POST", [http(status)], "error", 1) for status in (301, 307, 400, 409, 429, 503)],
    ],
)
def test_only_what_is_safe_is_repeated_and_doubt_is_reported(method, answers, status, tries):
    remote = Remote(*answers)
    outcome = remote.run(spec_of(method))
    assert (outcome.status, len(remote.requests)) == (status, tries)
    assert ("Do not repeat it" in outcome.content) == (status == "unknown")


def test_a_write_carries_the_same_key_on_every_try_and_follows_no_redirect():
    remote = Remote(REFUSED, http(200))
    remote.run(spec_of("POST"))
    assert [(r.headers["Idempotency-Key"], r.follow_redirects) for r in remote.requests] == [
        ("call-1", False)
    ] * 2


def test_a_post_marked_as_a_lookup_is_treated_as_one():
    remote = Remote(LOST, http(200))
    assert remote.run(spec_of("POST", effect="read")).status == "ok"
    assert "Idempotency-Key" not in remote.requests[0].headers
    assert remote.requests[0].follow_redirects


@pytest.mark.parametrize(
    ("wait", "slept"), [("3", [3]), ("3600", []), ("Fri, 01 Jan 2027 00:00:00 GMT", [0.25])]
)
def test_retry_after_is_honoured_when_it_fits_the_time_limit(wait, slept):
    remote = Remote(http(429, retry_after=wait), http(200))
    remote.run(spec_of())
    assert (remote.clock.slept, len(remote.requests)) == (slept, len(slept) + 1)


@pytest.mark.parametrize(
    ("keys", "seconds", "timeouts"),
    [({}, 100, [20, 19.75]), ({"timeout_seconds": 5}, 100, [5, 4.75]), ({}, 2, [2, 1.75]), ({}, 0, [])],
)
def test_all_tries_share_the_tools_time_limit_within_the_turns(keys, seconds, timeouts):
    remote = Remote(REFUSED, http(400))
    assert remote.run(spec_of("POST", **keys), seconds=seconds).status == "error"
    assert [request.timeout for request in remote.requests] == timeouts


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "will not help"), (404, "Nothing was found"), (422, "Correct the values"), (500, "unavailable")],
)
def test_an_error_gives_the_model_the_status_the_reason_and_a_next_step(status, advice):
    content = Remote(json_response({"erro": "CEP inválido"}, status)).run(spec_of()).content
    assert all(part in content for part in (f"HTTP {status}", advice, "CEP inválido"))


@pytest.mark.parametrize(
    ("application", "status", "reason"),
    [
        (lambda _: time.sleep(3), "unknown", "timed out"),
        (lambda _: None, "unknown", "no complete answer"),
        (lambda _: Response(201, {}, bytes(MAX_RESPONSE_BYTES + 1)), "ok", "too large"),
    ],
)
def test_a_write_to_a_misbehaving_server_is_reported_truthfully(application, status, reason):
    with LoopbackServer(application) as server:
        spec = spec_of("POST", server.url, timeout_seconds=0.5)
        outcome = Remote().run(spec, transport=GuardedTransport(["127.0.0.1"]))
    assert outcome.status == status
    assert reason in outcome.content


@pytest.mark.parametrize(("retry", "pauses"), [(Retry(attempts=1), []), (Retry(4, 1), [1, 4, 16])])
def test_the_agents_retry_policy_sets_the_tries_and_pauses(retry, pauses):
    remote = Remote(text_response("busy", 503))
    remote.run(spec_of(timeout_seconds=60), retry=retry)
    assert (len(remote.requests), remote.clock.slept) == (retry.attempts, pauses)
