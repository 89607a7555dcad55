import datetime
import json
import subprocess
import sys
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Meta, field

from balcao.errors import Invalid
from balcao.local.server import LoopbackServer, json_response
from balcao.spec import SecretRef, Spec
from balcao.validation import MAX_DEPTH, MAX_PROBLEMS, parse, problems, schema_of

Name = Annotated[str, Meta(pattern="^[a-z]+$", description="Use small letters.")]


class Stage(Spec, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    kind: Literal["open", "won", "lost"] = "open"


class Call(Spec, frozen=True, tag_field="type", tag="call"):
    url: str
    method: str
    secret: SecretRef


class Note(Spec, frozen=True, tag_field="type", tag="note"):
    text: str = ""


class Shop(Spec, frozen=True):
    title: str = ""
    seconds: Annotated[int, Meta(ge=1, le=60)] = 1
    code: Annotated[str, Meta(pattern="^[0-9]+$")] = "0"
    stages: tuple[str | Stage, ...] = ()
    tools: dict[Name, Call | Note] = field(default_factory=dict)
    first: Call | Note | None = None
    key: SecretRef | None = None
    offer: Literal["all"] | list[str] = "all"
    holidays: list[datetime.date] = field(default_factory=list)
    branch: "Shop | None" = None


def complaints(value):
    with pytest.raises(Invalid) as raised:
        parse(Shop, value)
    return [str(problem) for problem in raised.value.problems]


def test_valid_data_becomes_the_type():
    shop = parse(Shop, {"seconds": 8.0, "stages": ["1", {"name": "B"}], "tools": {"a": {"type": "note"}}})
    assert shop == Shop(seconds=8, stages=("1", Stage("B")), tools={"a": Note()})


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ([], "must be an object with keys, not a list"),
        ({"titel": "x"}, 'titel: is not a known key. Did you mean "title"?'),
        ({"title": 11}, "title: must be text, not a number. Put it in quotes."),
        ({"title": None}, "title: must be text, not empty (null)"),
        ({"seconds": "8"}, "seconds: must be a whole number, not text"),
        ({"seconds": 1.5}, "seconds: must be a whole number, not a decimal number"),
        ({"seconds": 0}, "seconds: must be at least 1"),
        ({"seconds": 61}, "seconds: must be at most 60"),
        ({"code": "x"}, "code: must match the pattern ^[0-9]+$"),
        ({"stages": [7]}, "stages[0]: must be text or an object with keys, not a number. Put it in quotes."),
        ({"stages": ["A", {}]}, "stages[1].name: is required, and must be text"),
        ({"stages": [{"name": ""}]}, "stages[0].name: must not be empty"),
        (
            {"stages": [{"name": "A", "kind": "Wonn"}]},
            'stages[0].kind: must be "lost", "open" or "won". Did you mean "won"?',
        ),
        ({"stages": [{"name": "A", "kind": "zzz"}]}, 'stages[0].kind: must be "lost", "open" or "won"'),
        (
            {"tools": {"A1": {"type": "note"}}},
            "tools.A1: this name is not in the right form. Use small letters.",
        ),
        ({"tools": {"a": {}}}, 'tools.a.type: is required, and must be "call" or "note"'),
        ({"tools": {"a": {"type": "nota"}}}, 'tools.a.type: must be "call" or "note". Did you mean "note"?'),
        ({"first": {"type": "note", "text": []}}, "first.text: must be text, not a list"),
        ({"first": "note"}, "first: must be an object with keys, not text"),
        ({"offer": "al"}, 'offer: must be "all" or a list. Did you mean "all"?'),
        ({"offer": ["a", {}]}, "offer[1]: must be text, not an object with keys"),
        ({"branch": {"branch": {"seconds": 0}}}, "branch.branch.seconds: must be at least 1"),
        ({"holidays": ["2027-01-01", "soon"]}, "holidays[1]: Invalid RFC3339 encoded date"),
        ({"seconds": float("nan")}, "seconds: must be a finite number"),
        ({"title": "\ud83d"}, "title: is not valid text"),
        ({"title": b"x"}, "title: is not a JSON value"),
        ({"tools": {1: {}}}, "tools: has a key that is not text"),
    ],
)
def test_a_mistake_is_named_by_its_path_with_what_is_valid(value, complaint):
    assert complaints(value) == [complaint]


def test_the_tag_picks_the_branch_even_when_another_has_fewer_mistakes():
    found = complaints({"first": {"type": "call"}})
    assert [text.partition(":")[0] for text in found] == ["first.url", "first.method", "first.secret"]


def test_every_problem_is_reported_at_once():
    assert len(complaints({"title": 1, "seconds": 0, "x": 1, "y": 2, "stages": [{}, {}]})) == 6


def test_a_key_made_of_digits_stays_text_in_the_path():
    schema = '{"properties": {"7": {"type": "array", "items": {"type": "string"}}}}'
    (problem,) = problems(schema, {"7": [[]]})
    assert (problem.path, problem.message) == (("7", 0), "must be text, not a list")


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ({"key": "sk-hush"}, "key: write {env: NAME} here, never the secret"),
        ({"first": {"type": "call", "url": "", "method": "", "secret": "sk-hush"}}, "write {env: NAME} here"),
        ({"key": {"env": "sk-hush"}}, "key.env: must be the name of an environment variable"),
        ({"seconds": "sk-hush", "offer": "sk-hush", "code": "sk-hush", "first": {"type": "sk-hush"}}, "must"),
    ],
)
def test_a_misplaced_secret_is_never_repeated(value, advice):
    text = " ".join(complaints(value))
    assert advice in text
    assert "hush" not in text


def test_a_flood_of_problems_is_cut_and_says_so():
    found = complaints({"stages": [0] * 5000})
    assert len(found) == MAX_PROBLEMS + 1
    assert "more problems" in found[-1]


def test_deep_nesting_is_refused_before_it_can_overflow_a_stack():
    value = {}
    for _ in range(20_000):
        value = {"branch": value}
    (complaint,) = complaints(value)
    assert complaint.endswith(f"is nested more than {MAX_DEPTH} levels deep")


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        ({"additionalProperties": False}, {"a": 1}, "is not a known key. Leave it out."),
        ({"type": ["string", "null"]}, [], "must be text, not a list"),
        ({"const": 3}, 4, "must be 3"),
        ({"maxItems": 1}, [1, 2], "must have at most 1 item"),
        ({"oneOf": [{"type": "integer", "minimum": 5}, {"type": "string"}]}, 1, "must be at least 5"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, 1, "fits more than one of the allowed forms"),
        ({"properties": {"a": False}}, {"a": 1}, "is not allowed here"),
        ({"not": {"type": "integer"}}, 1, 'breaks the schema\'s "not" rule'),
    ],
)
def test_schemas_written_elsewhere_are_explained_too(schema, value, message):
    (problem,) = problems(json.dumps(schema), value)
    assert problem.message.startswith(message)


def test_a_remote_reference_is_never_fetched():
    fetched = []
    with (
        LoopbackServer(lambda request: fetched.append(request) or json_response({})) as server,
        pytest.raises(Invalid, match="the schema cannot be used"),
    ):
        problems(json.dumps({"$ref": f"{server.url}/schema.json"}), 1)
    assert fetched == []


def test_a_schema_has_its_own_keys_at_the_top():
    assert json.loads(schema_of(Stage)).keys() == {
        "title",
        "type",
        "properties",
        "required",
        "additionalProperties",
    }
    assert "branch" in json.loads(schema_of(Shop))["properties"]


KEYS = st.sampled_from([*Shop.__struct_fields__, "type", "name", "kind", "env", "secret", "7"])
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["call", "note", "all", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(KEYS, DATA, max_size=3))
def test_any_data_is_parsed_or_explained_in_words(value):
    try:
        assert isinstance(parse(Shop, value), Shop)
    except Invalid as invalid:
        assert invalid.problems
        assert not any("schema's" in problem.message or not problem.path for problem in invalid.problems)


def test_the_cold_path_imports_no_heavy_library():
    code = "import sys, balcao.validation, balcao.tools.http.spec; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"jsonschema_rs", "jsonpath_ng", "urllib3", "yaml"}.isdisjoint(loaded.split())
