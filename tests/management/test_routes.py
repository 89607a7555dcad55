"""What must hold for every route, those added later included."""

import re

import jsonschema_rs
import pytest
from openapi_spec_validator import validate

from balcao.api.application import ROUTES
from balcao.workspaces.alerts import alert
from tests.management.support import edit, send
from tests.support.business import Business
from tests.support.scripted import call

BODIES = {
    "plan_workspace": {"document": {"settings": {"quiet_seconds": 1}}},
    "apply_workspace": {"document": {"settings": {"human_pause_minutes": 1}}},
    "create_key": {"name": "ci"},
    "chat_with_draft": {"text": "oi"},
}
ODD_IDS = ["nobody", "%00", "%FF%FE", "a%23b", "~", "-1", "%F0%9F%98%80" * 16, "x" * 200, "x" * 3000]
ODD_BODIES = [b"{", b"[]", b"null", b'{"a": "\xff"}', b'{"a": "\\ud83d"}', b'{"a": 1e999}', b"[" * 100_000]
ODD_VALUES = [None, True, -1, 10**30, 0.5, "", "\x00", "x" * 5000, [[]], {"a": {}}]
ODD_QUERY_VALUES = ["0", "-1", "1.5", "9999999", "9" * 30, "null", "%00", "%FF", "~", "x" * 2000]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: route.run.__name__)


@pytest.fixture(scope="module")
def shop(stack):
    """A workspace with one of everything. `ids` has a real value for each path parameter."""
    shop = Business(stack)
    shop.publish()
    shop.publish(instructions="Dois.")
    edit(shop, {"agents": {"sofia": {"instructions": "Três."}}})
    shop.model.will(call("create_deal", title="Mesa"))
    customer = shop.customer()
    customer.asks("quero uma mesa")
    stack.services.store.table(shop.name).commit([alert("stuck", stack.services.clock.now())])
    shop.ids = {
        "agent": "sofia",
        "snapshot": "1",
        "conversation_id": customer.conversation["id"],
        "contact_id": customer.conversation["contact_id"],
        "key_id": shop.api.post("keys", name="spare")["id"],
    }
    yield shop
    shop.close()


@pytest.fixture(scope="module")
def openapi(shop):
    return send(shop, "GET", "/openapi.json", authorization="")[1]


def body_for(route):
    return BODIES.get(route.run.__name__, {}) if route.method == "POST" else None


def usual(route, business, ids, **options):
    return send(business, route.method, route.path.format(**ids), body_for(route), **options)


def check_against(openapi, route, status, answer):
    responses = openapi["paths"][route.path][route.method.lower()]["responses"]
    schema = responses["200" if status == 200 else "default"]["content"]["application/json"]["schema"]
    jsonschema_rs.validate(schema | {"components": openapi["components"]}, answer)


def test_the_openapi_document_is_valid_and_needs_no_key(openapi):
    validate(openapi)
    assert sum(map(len, openapi["paths"].values())) == len(ROUTES)


@each(ROUTES)
def test_a_real_answer_matches_the_openapi_document(shop, openapi, route):
    status, answer = usual(route, shop, shop.ids)

    assert (status, bool(answer)) == (200, True), answer
    check_against(openapi, route, status, answer)


@each(ROUTES)
def test_a_request_with_no_key_is_refused(shop, openapi, route):
    status, answer = usual(route, shop, shop.ids, authorization="")

    assert status == 401
    check_against(openapi, route, status, answer)


def test_another_workspaces_key_finds_none_of_these_ids_and_lists_none_of_them(shop, new_business):
    stranger = new_business()

    for route in ROUTES:
        status, answer = usual(route, stranger, shop.ids)
        if "{" in route.path:
            assert status == 404, route.path
        else:
            assert status == 200, route.path
            assert not any(f"'{value}'" in repr(answer) for value in shop.ids.values()), route.path

    stranger.publish()
    chat = {
        "text": "oi",
        "conversation_id": shop.api.post("agents", "sofia", "chat", text="oi")["conversation_id"],
    }
    assert send(stranger, "POST", "/v1/agents/sofia/chat", chat)[0] == 404
    assert send(stranger, "POST", "/v1/workspace/apply", {"document": {"name": shop.name}})[0] == 400


@each([route for route in ROUTES if "{" in route.path])
def test_an_odd_id_is_not_found(shop, route):
    for name in re.findall(r"\{(\w+)\}", route.path):
        for odd in ODD_IDS:
            status, answer = usual(route, shop, shop.ids | {name: odd})
            assert status == 404, (name, odd[:20], answer)
            assert re.search("There is no|has no", answer["error"])


@each([route for route in ROUTES if route.method != "GET"])
def test_a_body_that_is_no_json_object_is_refused(shop, route):
    for body in ODD_BODIES:
        status, answer = send(shop, route.method, route.path.format(**shop.ids), body)
        assert (status, answer["error"][:8]) == (400, "The body"), body[:20]


@each(ROUTES)
def test_an_unknown_option_is_refused_and_not_ignored(shop, route):
    path = route.path.format(**shop.ids)

    status, answer = send(shop, route.method, f"{path}?dry_run=1", body_for(route))

    assert status == 400
    assert re.search("dry_run: is not a known key|takes no query", answer["error"])
    if route.method != "GET":
        status, answer = send(shop, route.method, path, (body_for(route) or {}) | {"dry_run": True})
        assert (status, answer["problems"][0]["path"]) == (400, ["dry_run"])


@each([route for route in ROUTES if "given" in route.hints])
def test_an_odd_option_is_taken_or_refused_by_name(shop, openapi, route):
    path = route.path.format(**shop.ids)
    for name in route.hints["given"].__struct_fields__:
        if route.method == "GET":
            answers = [send(shop, "GET", f"{path}?{name}={odd}") for odd in ODD_QUERY_VALUES]
        else:
            answers = [send(shop, "POST", path, body_for(route) | {name: odd}) for odd in ODD_VALUES]
        assert any(status == 400 and answer["problems"][0]["path"] == [name] for status, answer in answers)
        for status, answer in answers:
            assert status in (200, 400, 404, 409), (name, answer)
            check_against(openapi, route, status, answer)


def test_a_wrong_method_is_told_the_right_one(shop):
    status, answer = send(shop, "GET", "/v1/workspace/apply")

    assert (status, answer["error"]) == (
        404,
        "There is no route GET /v1/workspace/apply. That path takes POST.",
    )


def test_conversations_messages_and_traces_are_paged_without_gaps(business):
    customer = business.customer()
    for text in ("um", "dois"):
        customer.asks(text)
    business.customer().asks("três")
    conversation = ("conversations", customer.conversation["id"])

    for path, cursor, count in [
        (("conversations",), "cursor", 2),
        ((*conversation, "messages"), "id", 4),
        ((*conversation, "traces"), "turn", 2),
    ]:
        seen = []
        while page := business.api.get(*path, limit=1, before=seen[-1] if seen else None):
            seen += [item[cursor] for item in page]
        assert (seen, len(seen)) == ([item[cursor] for item in business.api.get(*path)], count)
    assert len(business.api.get(*conversation, "traces", before=500)) == 2
