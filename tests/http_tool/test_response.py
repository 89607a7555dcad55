import html
import json
import sys
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest

from balcao.local.server import json_response
from balcao.net.transport import OutcomeLost, Response
from balcao.tools.contract import MAX_RESULT_CHARACTERS, SENT_DIRECTLY, Outcome
from balcao.tools.http.response import MAX_EXCERPT_CHARACTERS
from tests.http_tool.support import BEARER, SECRET, Remote, spec_of, text_response

A_AND_B = {"map": {"a": "$.a", "b": "$.b"}, "output": "$tool.{{a}} / $tool.{{b}}"}


def outcome_of(answer, method="GET", **keys):
    return Remote(answer).run(spec_of(method, **keys))


@pytest.mark.parametrize(
    ("answer", "content"),
    [
        (json_response({"preço": [1, 2]}), '{"preço":[1,2]}'),
        (text_response('\ufeff{ "a": "\\ud83d" }'), '{"a":"?"}'),
        (text_response("in stock\n"), "in stock"),
        (Response(200, {"content-type": "text/plain; charset=ISO-8859-1"}, "ação".encode("latin-1")), "ação"),
        (Response(200, {}, b"\x89PNG\0\0"), "[A file that is not text.]"),
        (Response(204, {}, b""), "The request succeeded, and the answer was empty."),
    ],
)
def test_with_no_map_the_model_gets_the_answer(answer, content):
    assert outcome_of(answer) == Outcome("ok", content)


def test_a_long_answer_is_cut_visibly():
    content = outcome_of(json_response(["x" * 50_000])).content
    assert content.endswith(f"first {MAX_RESULT_CHARACTERS} of 50004 characters.]")


def test_a_map_alone_gives_only_the_mapped_values():
    answer = json_response({"endereço": {"número": 0}, "itens": [{"n": "a"}], "cpf": "private"})
    paths = {"número": "$.endereço.número", "nomes": "$.itens[*].n", "cor": "$.cor"}
    assert outcome_of(answer, response={"map": paths}).content == '{"número":0,"nomes":["a"],"cor":null}'


def test_an_output_shows_values_as_people_write_them_and_in_one_pass():
    answer = text_response('{"price": 10.50, "sizes": ["P", 38], "note": "$phone", "id": "B-7"}')
    names = ("price", "sizes", "note", "id")
    output = "$name: R$$tool.{{price}} ($tool.{{sizes}}) $tool.{{note}} $tool.{{id}} $tool.{{colour}}"
    spec = spec_of(
        parameters={"id": {"type": "string"}, "colour": {"type": "string"}},
        response={"map": {name: f"$.{name}" for name in names}, "output": output},
    )
    outcome = Remote(answer).run(spec, {"id": "7", "colour": "azul"})
    assert outcome.content == "Ana Júlia: R$10.50 (P, 38) $phone B-7 azul"


def test_the_model_is_told_which_values_were_missing():
    outcome = outcome_of(json_response({"a": False}), response=A_AND_B)
    assert outcome == Outcome("ok", "false /\n[The answer had no value for: b.]", values={"a": False})


def test_a_fixed_output_needs_no_json():
    assert outcome_of(Response(204, {}, b""), "DELETE", response={"output": "Done."}).content == "Done."


@pytest.mark.parametrize(("method", "status"), [("GET", "error"), ("POST", "ok"), ("PUT", "ok")])
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (text_response("<h1>Log in</h1>"), "is not JSON"),
        (text_response(""), "is empty"),
        (json_response({"cpf": "private"}), "has no value for a, b"),
    ],
)
def test_an_answer_that_cannot_be_mapped_fails_a_lookup_but_not_a_change(method, status, answer, reason):
    outcome = outcome_of(answer, method, response=A_AND_B)
    assert outcome.status == status
    assert reason in outcome.content
    assert "private" not in outcome.content


def test_a_write_is_ok_however_deeply_its_answer_is_nested():
    spec = spec_of("POST", response={"map": {"all": "$"}})
    for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
        assert Remote(text_response("[" * depth + "]" * depth)).run(spec).status == "ok"


def test_in_direct_mode_only_the_customer_gets_the_output():
    outcome = outcome_of(
        json_response({"a": "private", "b": SECRET}), response=A_AND_B, mode="direct", auth=BEARER
    )
    assert outcome == Outcome("ok", SENT_DIRECTLY, direct="private / [secret]")


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "answer",
    [
        json_response({"a": "private"}),
        json_response({"a": "private", "b": 1}, 422),
        text_response("private", 502),
        text_response("private"),
        OutcomeLost("after a redirect, could not connect to private.test"),
    ],
)
def test_in_direct_mode_a_failure_sends_nothing_and_reveals_nothing(method, answer):
    outcome = outcome_of(answer, method, response=A_AND_B, mode="direct")
    assert outcome.direct == ""
    assert "private" not in outcome.content
    assert SENT_DIRECTLY not in outcome.content


ODD_SECRET = 'Zq9 é"/+&>?\\~Wx7'
DISGUISES = {
    "plain": lambda secret: secret,
    "json": lambda secret: json.dumps(secret)[1:-1],
    "json with escaped slashes": lambda secret: json.dumps(secret)[1:-1].replace("/", "\\/"),
    "json twice": lambda secret: json.dumps(json.dumps(secret))[3:-3],
    "url": quote,
    "form": quote_plus,
    "url twice": lambda secret: quote(quote(secret, safe="")),
    "html": html.escape,
    "base64": lambda secret: b64encode(secret.encode()).decode(),
    "url-safe base64": lambda secret: urlsafe_b64encode(secret.encode()).decode(),
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_an_echoed_secret_is_masked_in_any_disguise(disguise):
    echo = f"got {disguise(ODD_SECRET)}."
    for answer, keys in [
        (text_response(echo, 401), {}),
        (json_response({echo: 1}), {}),
        (json_response({"a": echo, "b": 1}), {"response": A_AND_B}),
    ]:
        outcome = Remote(answer).run(spec_of(auth=BEARER, **keys), reveal=lambda _: ODD_SECRET)
        assert "got [secret]." in outcome.content


@pytest.mark.parametrize("before", ["", "a", "Bearer "[:5], "Bearer "])
def test_a_secret_inside_longer_base64_is_masked(before):
    echo = b64encode(f"{before}{SECRET}!".encode()).decode()
    content = outcome_of(text_response(echo), auth=BEARER).content
    assert len(content.replace("[secret]", "")) <= len(echo) - len(SECRET)


def test_echoed_basic_credentials_are_masked_whole():
    echo = b64encode(f"ana:{SECRET}".encode()).decode()
    auth = {**BEARER, "type": "basic", "username": "ana"}
    assert outcome_of(text_response(f"Basic {echo}"), auth=auth).content == "Basic [secret]"


@pytest.mark.parametrize(("status", "limit"), [(200, MAX_RESULT_CHARACTERS), (400, MAX_EXCERPT_CHARACTERS)])
def test_a_cut_never_leaves_the_start_of_a_secret(status, limit):
    content = outcome_of(text_response("x" * (limit - 6) + SECRET + "x" * 50, status), auth=BEARER).content
    assert "[Cut" in content
    assert SECRET[:6] not in content
