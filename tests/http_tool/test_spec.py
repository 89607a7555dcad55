import json
import re
from pathlib import Path

import pytest

from balcao.cli.yaml_file import read_yaml
from balcao.errors import Invalid
from balcao.spec import SecretRef, SecretUse
from balcao.tools.http.spec import HttpToolSpec
from balcao.validation import parse
from tests.http_tool.support import BEARER, spec_of

NUMERO = {"numero": {"type": "string"}}


def test_the_model_gets_a_closed_schema_of_every_parameter_type():
    line = {"type": "object", "properties": {"count": {"type": "integer", "required": True}}}
    parameters = {
        "size": {"type": "enum", "values": ["P", "G"], "description": "Size.", "required": True},
        "tags": {"type": "list"},
        "lines": {"type": "list", "items": line},
        "extra": {"type": "object"},
    }
    tool = spec_of(parameters=parameters).compile("orders")
    closed = {"type": "object", "additionalProperties": False}
    line_schema = {**closed, "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    assert (tool.name, tool.description, tool.executor) == ("orders", "Orders.", "http")
    assert json.loads(tool.parameters) == {
        **closed,
        "required": ["size"],
        "properties": {
            "size": {"type": "string", "enum": ["P", "G"], "description": "Size."},
            "tags": {"type": "array", "items": {"type": "string"}},
            "lines": {"type": "array", "items": line_schema},
            "extra": {"type": "object"},
        },
    }


def test_the_effect_follows_the_method_unless_it_is_given():
    effects = [spec_of(method).compile("t").effect for method in ("GET", "PUT", "DELETE", "POST", "PATCH")]
    assert effects == ["read", "idempotent", "idempotent", "write", "write"]
    assert spec_of("POST", effect="read").compile("t").effect == "read"


def test_the_secret_is_bound_to_the_origin():
    spec = spec_of(url="https://ERP.test:443/a/$phone?b=1", auth=BEARER)
    assert list(spec.secrets()) == [SecretUse(("auth", "secret"), SecretRef("ERP_TOKEN"), "https://erp.test")]
    assert list(spec_of().secrets()) == []


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://$tool.{{numero}}.erp.test/", "host and port must be written out"),
        ("https://erp.test$tool.{{numero}}", "host and port must be written out"),
        ("https://erp.test:$phone/", "host and port must be written out"),
        ("$tool.{{numero}}://erp.test/", "host and port must be written out"),
        ("erp.test/orders", "starts with https://"),
        ("https://me:hush@erp.test/", "user name or password"),
        ("https://erp.test/$tool.{{numro}}", 'Did you mean "numero"?'),
        ("https://erp.test/?a=$phon", 'Did you mean "$phone"?'),
        ("https://erp.test/$numero", "write $tool.{{numero}}"),
        ("https://erp.test/{{numero}}", "write $tool.{{numero}}"),
        ("https://erp.test/{numero}", "write a parameter as $tool.{{name}}"),
        ("https://erp.test/?$tool.{{numero}}=1", "never in a key"),
        ("https://erp.test/#$phone", "never sent"),
        ("https://erp.test/a\n", "one line"),
    ],
)
def test_a_mistake_in_the_url_is_explained(url, reason):
    (problem,) = spec_of(url=url, parameters=NUMERO).problems()
    assert problem.path == ("request", "url")
    assert reason in problem.message


@pytest.mark.parametrize(
    ("request_", "start"),
    [
        ({"headers": {"Authorization": "hush"}}, "headers.Authorization: looks like a credential"),
        ({"headers": {"x-api-key": "hush"}}, "headers.x-api-key: looks like a credential"),
        ({"headers": {"X-Who": "Bearer hush"}}, "headers.X-Who: looks like a credential"),
        ({"headers": {"Host": "a"}}, "headers.Host: is set automatically"),
        ({"headers": {"A": "1", "a": "2"}}, "headers.a: is repeated"),
        ({"headers": {"A": "1\nB: 2"}}, "headers.A: must be on one line"),
        (
            {"headers": {"Content-Type": "application/x-www-form-urlencoded"}},
            "headers.Content-Type: does not",
        ),
        ({"query": {"a": "$tool.{{x}}"}}, "query.a: $tool.{{x}} is not defined. Choose from: numero."),
        ({"body": {"a": [1, {"b": "$telefone"}]}}, "body.a[1].b: $telefone is not a variable"),
        ({"body": {"$phone": 1}}, "body.$phone: a placeholder can stand only in a value"),
        ({"body": '{"a": "$phone"}'}, "body: must be keys and values"),
        ({"body": {"a": 1}, "method": "GET"}, "body: a GET request has no body"),
        ({"body": [1], "body_format": "form"}, "body: a form must be keys and values"),
        ({"body": {"a": {"b": 1}}, "body_format": "form"}, "body.a: a form has no nesting"),
    ],
)
def test_a_mistake_in_the_request_is_named_by_its_path(request_, start):
    (problem,) = spec_of("POST", request=request_, parameters=NUMERO).problems()
    assert str(problem).startswith(f"request.{start}")
    assert "hush" not in problem.message


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ({"mode": "direct"}, "response.output: is required in direct mode"),
        ({"response": {"map": {"a": "pedido.status"}}}, "response.map.a: is not a supported JSONPath"),
        ({"response": {"map": {"status": "$.s"}, "output": "$tool.{{statu}}"}}, "response.output: $tool"),
        ({"parameters": {"a": {"type": "enum"}}}, "parameters.a.values: is required"),
        ({"parameters": {"a": {"type": "string", "values": ["x"]}}}, "parameters.a.values: is only for"),
        ({"parameters": {"a": {"type": "list", "items": {"type": "enum"}}}}, "parameters.a.items.values"),
        (
            {"auth": BEARER, "request": {"headers": {"authorization": "$phone"}}},
            "request.headers.authorization",
        ),
        ({"auth": {**BEARER, "type": "api_key", "header": "Host"}}, "auth.header: is set automatically"),
    ],
)
def test_a_mistake_in_the_tool_is_named_by_its_path(keys, start):
    (problem,) = spec_of(**keys).problems()
    assert str(problem).startswith(start)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"timeout_seconds": 61}, "timeout_seconds: must be at most 60"),
        ({"method": "post"}, 'Did you mean "POST"?'),
        ({"auth": {"type": "bearer", "secret": "hush"}}, "auth.secret: write {env: NAME} here"),
        ({"parameters": {"número": {"type": "string"}}}, "Use letters without accents"),
    ],
)
def test_the_schema_refuses_what_it_can(keys, complaint):
    with pytest.raises(Invalid, match=re.escape(complaint)):
        spec_of(**keys)


def test_the_example_in_the_docs_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/http-tool.md").read_text(encoding="utf-8")
    file = tmp_path / "example.yaml"
    file.write_text(page.split("```yaml")[1].partition("```")[0], encoding="utf-8")
    (tool,) = read_yaml(file).data["tools"].values()
    assert list(parse(HttpToolSpec, tool).problems()) == []
