import json
import re
from base64 import b64decode
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from balcao.errors import Unavailable
from balcao.local.server import LoopbackServer, json_response
from balcao.net.guarded import GuardedTransport
from balcao.tools.contract import Outcome
from tests.http_tool.support import ANA, BEARER, SECRET, Remote, request_for, spec_of

X = "$tool.{{x}}"
TEXT_X = {"x": {"type": "string"}}
NO_PHONE = replace(ANA, phone="")


def test_a_call_reaches_a_real_server_and_its_answer_is_mapped():
    seen = []
    with LoopbackServer(lambda r: seen.append(r) or json_response({"pedido": {"status": "pago"}})) as server:
        spec = spec_of(
            "POST",
            f"{server.url}/pedidos/{X}",
            {
                "headers": {"X-Nome": "$name"},
                "body": {"telefone": "$phone", "ids": "$contact_id $conversation_id"},
            },
            parameters=TEXT_X,
            auth=BEARER,
            response={"map": {"status": "$.pedido.status"}, "output": "Situação: $tool.{{status}}"},
        )
        outcome = Remote().run(spec, {"x": "12/2027"}, transport=GuardedTransport(["127.0.0.1"]))
    (request,) = seen
    assert outcome == Outcome("ok", "Situação: pago", values={"status": "pago"})
    assert (request.method, request.url) == ("POST", "/pedidos/12%2F2027")
    assert json.loads(request.body) == {"telefone": ANA.phone, "ids": "contact-1 conversation-1"}
    assert request.headers.items() >= {
        ("authorization", f"Bearer {SECRET}"),
        ("content-type", "application/json"),
        ("idempotency-key", "call-1"),
        ("x-nome", "Ana J%C3%BAlia"),
    }


@pytest.mark.parametrize(
    ("parameter", "value", "in_json", "in_query"),
    [
        ({"type": "string"}, "7", '"7"', "x=7"),
        ({"type": "string"}, "", '""', "x="),
        ({"type": "integer"}, 7.0, "7", "x=7"),
        ({"type": "number"}, 0.5, "0.5", "x=0.5"),
        ({"type": "boolean"}, False, "false", "x=false"),
        ({"type": "list"}, ["a", "b c"], '["a","b c"]', "x=a&x=b%20c"),
        ({"type": "object"}, {"a": None}, '{"a":null}', "x=%7B%22a%22%3Anull%7D"),
    ],
)
def test_a_whole_value_keeps_its_type(parameter, value, in_json, in_query):
    spec = spec_of("POST", request={"query": {"x": X}, "body": [X]}, parameters={"x": parameter})
    request = request_for(spec, {"x": value})
    assert (request.body.decode(), urlsplit(request.url).query) == (f"[{in_json}]", in_query)


def test_an_absent_optional_value_drops_its_key():
    places = {
        "query": {"q": X, "n": 1},
        "headers": {"X-A": X},
        "body": {"a": X, "b": [X], "c": f"<{X}>", "d": None},
    }
    request = request_for(spec_of("POST", f"https://erp.test/?a={X}&b=%2F&flag", places, parameters=TEXT_X))
    assert request.url == "https://erp.test/?b=%2F&flag&n=1"
    assert "X-A" not in request.headers
    assert json.loads(request.body) == {"b": [], "c": "<>", "d": None}


def test_a_dollar_sign_can_be_plain_text():
    body = {"$set": "$$name, R$ 5, R$5, R$$tool.{{ x }}"}
    request = request_for(
        spec_of("PUT", "https://erp.test/?$top=1", {"body": body}, parameters=TEXT_X), {"x": "9"}
    )
    assert (request.url, json.loads(request.body)) == (
        "https://erp.test/?$top=1",
        {"$set": "$name, R$ 5, R$5, R$9"},
    )


def test_the_tool_may_set_its_own_content_type_and_idempotency_key():
    headers = {"content-type": "application/vnd.api+json", "idempotency-key": "$contact_id"}
    request = request_for(spec_of("POST", request={"headers": headers, "body": {}}))
    assert sorted(name.lower() for name in request.headers) == ["accept", *headers]
    assert request.headers["idempotency-key"] == "contact-1"


@pytest.mark.parametrize("value", [None, "", " ", "/", ".", "..", "../admin", "a\\..\\b", "..;a", "a" * 9000])
def test_a_value_that_would_leave_its_path_segment_is_not_sent(value):
    remote = Remote()
    spec = spec_of("DELETE", f"https://erp.test/orders/{X}", parameters=TEXT_X)
    outcome = remote.run(spec, {} if value is None else {"x": value})
    assert (outcome.status, remote.requests) == ("error", [])
    assert outcome.content.startswith("The tool was not run")


@pytest.mark.parametrize(
    "spec",
    [
        spec_of(url="https://erp.test/customers/$phone"),
        spec_of(url="https://erp.test/orders?phone=$phone"),
        spec_of("DELETE", request={"query": {"filter": "phone eq $phone"}}),
        spec_of(request={"headers": {"X-Phone": "$phone"}}),
        spec_of("POST", request={"body": {"phone": "$phone"}}, effect="read"),
    ],
)
def test_a_filter_by_phone_is_never_sent_without_one(spec):
    remote = Remote()
    outcome = remote.run(spec, caller=NO_PHONE)
    assert (outcome.status, remote.requests) == ("error", [])
    assert "phone number" in outcome.content


@pytest.mark.parametrize(
    ("method", "places", "needs"),
    [
        ("GET", {"url": "https://erp.test/$phone"}, ("phone",)),
        ("PUT", {"query": {"p": "$phone"}}, ("phone",)),
        ("POST", {"headers": {"X-P": "$phone"}}, ("phone",)),
        ("POST", {"body": {"p": "$phone"}}, ()),
        ("GET", {"query": {"p": "$$phone"}}, ()),
    ],
)
def test_a_tool_needs_a_phone_exactly_when_it_would_not_run_without_one(method, places, needs):
    spec = spec_of(method, request=places)
    assert spec.compile("t").needs == needs
    assert (Remote().run(spec, caller=NO_PHONE).status == "error") == bool(needs)


def test_deal_and_field_variables_work_in_every_place_and_keep_their_type():
    values = {"$deal_id": "d/1", "$deal_stage": "Ganho", "$contact.{{vip}}": False, "$conversation.{{n}}": 0}
    places = {
        "query": {"vip": "$contact.vip"},
        "headers": {"X-Stage": "$deal_stage"},
        "body": {"n": "$conversation.{{n}}", "x": "$tool.x.", "title": "$deal_title"},
    }
    spec = spec_of("POST", "https://erp.test/$deal_id/$tool.x", places, parameters=TEXT_X)
    request = request_for(spec, {"x": "7"}, caller=replace(ANA, values=values))
    assert (request.url, request.headers["X-Stage"]) == ("https://erp.test/d%2F1/7?vip=false", "Ganho")
    assert json.loads(request.body) == {"n": 0, "x": "7.", "title": None}


@pytest.mark.parametrize("values", [{}, {"$contact.{{cpf}}": " "}, {"$contact.{{cpf}}": []}])
@pytest.mark.parametrize(
    ("variable", "named"), [("$contact.cpf", 'contact field "cpf"'), ("$deal_id", "deal")]
)
def test_a_filter_by_a_field_or_deal_is_never_sent_blank(values, variable, named):
    remote = Remote()
    outcome = remote.run(spec_of(request={"query": {"q": variable}}), caller=replace(ANA, values=values))
    assert (outcome.status, remote.requests) == ("error", [])
    assert named in outcome.content


def test_auth_none_sends_no_credential():
    spec = spec_of(auth={"type": "none"})
    assert (list(request_for(spec).headers), list(spec.secrets())) == (["Accept"], [])


def test_a_write_records_a_missing_phone_as_null():
    request = request_for(spec_of("POST", request={"body": {"phone": "$phone"}}), caller=NO_PHONE)
    assert request.body == b'{"phone":null}'


@pytest.mark.parametrize(("keys", "pair"), [({"username": "joão"}, f"joão:{SECRET}"), ({}, f"{SECRET}:")])
def test_basic_auth_sends_the_secret_as_password_or_else_as_user(keys, pair):
    header = request_for(spec_of(auth={**BEARER, "type": "basic", **keys})).headers["Authorization"]
    assert b64decode(header.removeprefix("Basic ")).decode() == pair


@pytest.mark.parametrize(
    ("keys", "name", "value"),
    [
        ({}, "X-API-Key", SECRET),
        ({"header": "Authorization", "prefix": "Token"}, "Authorization", f"Token {SECRET}"),
    ],
)
def test_an_api_key_goes_in_its_header(keys, name, value):
    spec = spec_of(auth={**BEARER, "type": "api_key", **keys})
    assert request_for(spec, reveal=lambda _: f"{SECRET}\n").headers[name] == value


def test_a_failure_to_reveal_the_secret_is_left_to_the_caller():
    def reveal(use):
        raise Unavailable(use.origin)

    with pytest.raises(Unavailable, match=r"https://erp\.test"):
        Remote().run(spec_of(auth=BEARER), reveal=reveal)


PIECES = [*"/\\?#&=%+@:;,.\"'{} \r\n\0é😀a", "..", "%2F", "%2e", "$phone", "$$name", X]
ANY_TEXT = st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def pairs(encoded):
    return parse_qsl(encoded, keep_blank_values=True, strict_parsing=True)


@quick
@given(ANY_TEXT)
def test_no_value_changes_the_host_or_the_path(value):
    remote = Remote()
    remote.run(spec_of(url=f"https://erp.test/{X}/end", parameters=TEXT_X), {"x": value})
    if not remote.requests:
        assert "." in value or not value.strip(" /\\")
        return
    url = urlsplit(remote.requests[0].url)
    assert (url.netloc, url.query, url.fragment) == ("erp.test", "", "")
    assert [unquote(segment) for segment in url.path.split("/")] == ["", value, "end"]
    assert value not in ("", ".", "..")


@quick
@given(ANY_TEXT)
def test_no_value_changes_the_keys_of_a_query_or_form(value):
    fields = {"c": X, "d": "<$name>"}
    places = {"query": fields, "body": fields, "body_format": "form"}
    spec = spec_of("POST", f"https://erp.test/?a={X}&b=-{X}", places, parameters=TEXT_X)
    request = request_for(spec, {"x": value}, caller=replace(ANA, name=value))
    filled = [("c", value), ("d", f"<{value}>")]
    assert pairs(urlsplit(request.url).query) == [("a", value), ("b", f"-{value}"), *filled]
    assert pairs(request.body.decode()) == filled


@quick
@given(ANY_TEXT)
def test_no_value_adds_a_header_or_a_cookie(value):
    spec = spec_of(request={"headers": {"X-A": X, "Cookie": f"a={X}; b=1"}}, parameters=TEXT_X)
    headers = request_for(spec, {"x": value}).headers
    assert all(re.fullmatch("[ -~]*", text) for text in headers.values())
    assert unquote(headers["X-A"]) == value
    assert [unquote(cookie) for cookie in headers["Cookie"].split(";")] == [f"a={value}", " b=1"]


@quick
@given(ANY_TEXT, st.dictionaries(ANY_TEXT, ANY_TEXT | st.lists(ANY_TEXT, max_size=2), max_size=2))
def test_no_value_changes_a_json_body_or_is_expanded_again(text, extra):
    body = {"a": X, "b": [f'"{X}" $phone'], "c": {"d": "$tool.{{extra}}"}}
    spec = spec_of("POST", request={"body": body}, parameters={**TEXT_X, "extra": {"type": "object"}})
    sent = json.loads(request_for(spec, {"x": text, "extra": extra}).body)
    assert sent == {"a": text, "b": [f'"{text}" {ANA.phone}'], "c": {"d": extra}}


@quick
@given(st.sampled_from(["$deal_title", "$contact.{{a}}", "$conversation.{{a}}"]), ANY_TEXT)
def test_no_variable_changes_any_part_of_a_request(variable, text):
    value = f"a{text}".replace("/", "/a").replace("\\", "\\a").replace(";", ";a")  # never refused as a path
    places = {
        "query": {"q": variable},
        "headers": {"Cookie": f"a={variable}; b=1"},
        "body": {"k": [variable]},
    }
    spec = spec_of("PUT", f"https://erp.test/{variable}/end?w=-{variable}", places)
    request = request_for(spec, caller=replace(ANA, values={variable: value}))
    url = urlsplit(request.url)
    assert (url.netloc, url.fragment) == ("erp.test", "")
    assert [unquote(segment) for segment in url.path.split("/")] == ["", value, "end"]
    assert pairs(url.query) == [("w", f"-{value}"), ("q", value)]
    assert re.fullmatch("[ -~]*", request.headers["Cookie"])
    assert [unquote(cookie) for cookie in request.headers["Cookie"].split(";")] == [f"a={value}", " b=1"]
    assert json.loads(request.body) == {"k": [value]}
