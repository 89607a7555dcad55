import pytest

from balcao.local.server import json_response
from balcao.net.transport import NotSent
from balcao.tools.contract import Caller
from balcao.turns.outside import OutsideCall
from tests.http_tool.support import BEARER, SECRET, Remote, spec_of, text_response

READING = {
    "map": {"id": "$.id", "tags": "$.tags"},
    "save": {
        "contact": {"lead": "$tool.id", "tags": "$tool.{{tags}}"},
        "conversation": {"label": "Lead $tool.id", "looked": True},
    },
}
LOOKUP = spec_of(response=READING, auth=BEARER)


def saved(outcome):
    return {save.name: save.value for save in outcome.saves}


def test_saved_values_keep_their_types_and_are_masked():
    outcome = Remote(json_response({"id": 7, "tags": [1.5, {SECRET: f"<{SECRET}>"}]})).run(LOOKUP)
    tags = [1.5, {"[secret]": "<[secret]>"}]
    assert saved(outcome) == {"lead": 7, "tags": tags, "label": "Lead 7", "looked": True}
    assert [save.scope for save in outcome.saves] == ["contact", "contact", "conversation", "conversation"]
    assert outcome.values == {"id": 7, "tags": tags}


def test_a_secret_that_comes_back_as_a_number_is_masked():
    outcome = Remote(json_response({"id": 80412277})).run(LOOKUP, reveal=lambda _: "80412277")
    assert (saved(outcome)["lead"], outcome.values) == ("[secret]", {"id": "[secret]"})


@pytest.mark.parametrize("answer", ['{"tags": [0]}', '{"id": [], "tags": [0]}', '{"id": NaN, "tags": [0]}'])
def test_a_missing_value_clears_every_field_that_uses_it(answer):
    outcome = Remote(text_response(answer)).run(LOOKUP)
    assert saved(outcome) == {"lead": None, "tags": [0], "label": None, "looked": True}


@pytest.mark.parametrize("answer", [json_response({"id": 9}, 404), json_response({}), NotSent("refused")])
def test_a_failed_lookup_clears_what_an_earlier_one_found(answer):
    outcome = Remote(answer).run(LOOKUP)
    assert (saved(outcome), outcome.values) == ({"lead": None, "tags": None, "label": None}, {})


def test_an_interrupted_lookup_clears_it_too():
    call = OutsideCall(
        id="1", index=0, tool=LOOKUP.compile("t"), arguments={}, caller=Caller("", "", ""), deadline=0
    )
    assert saved(call.outcome_if_abandoned()) == {"lead": None, "tags": None, "label": None}


def test_a_long_value_is_cleared_rather_than_cut():
    outcome = Remote(json_response({"id": 7, "tags": "x" * 2000})).run(LOOKUP)
    assert (saved(outcome)["tags"], outcome.values) == (None, {"id": 7})
    assert outcome.content.endswith("[Too long to save, so cleared: tags.]")


def test_the_values_for_later_steps_are_small_in_all():
    spec = spec_of(response={"map": dict.fromkeys("abcdef", "$.x")})
    assert list(Remote(json_response({"x": "x" * 1900})).run(spec).values) == list("abcd")


def test_a_direct_tool_saves_but_hands_on_no_values():
    spec = spec_of(mode="direct", response={**READING, "output": "$tool.id"})
    outcome = Remote(json_response({"id": 7})).run(spec)
    assert (saved(outcome)["lead"], outcome.values) == (7, {})


def test_saved_fields_are_listed_as_their_placeholders():
    assert LOOKUP.saved_fields()[1:3] == ("$contact.{{tags}}", "$conversation.{{label}}")


@pytest.mark.parametrize(("template", "advice"), [("$tool.ids", 'Did you mean "id"'), ("$.id", "under map")])
def test_a_save_must_name_a_mapped_value(template, advice):
    (problem,) = spec_of(response={**READING, "save": {"contact": {"a": template}}}).problems()
    assert problem.path == ("response", "save", "contact", "a")
    assert advice in problem.message
