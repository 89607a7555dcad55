import json

import pytest
from click.testing import CliRunner

from balcao.cli.main import main
from balcao.errors import Invalid, NotFound
from balcao.local.server import json_response
from tests.management.support import Terminal
from tests.support.outputs import with_output
from tests.support.scripted import call


@pytest.fixture
def terminal(business, tmp_path):
    return Terminal(business, tmp_path / "file")


def use_oauth(business):
    business.document["tools"]["consultar_pedido"]["auth"] = {
        "type": "oauth_client_credentials",
        "token_url": f"{business.erp_url}/token",
        "client_id": "loja",
        "client_auth": "body",
        "secret": {"env": "ERP_TOKEN"},
    }
    business.publish()
    return business.document["tools"]["consultar_pedido"]


def test_a_turn_gets_a_token_and_replaces_it_when_it_is_refused(business):
    tokens = iter(["revoked-token", "fresh-token"])

    def erp(request):
        if request.url == "/token":
            return json_response({"access_token": next(tokens), "expires_in": 600})
        bearer = request.headers["authorization"]
        return json_response({"pedido": {"status": f"pago, {bearer}"}}, 200 if "fresh" in bearer else 401)

    business.erp.answer = erp
    use_oauth(business)
    business.model.will(call("consultar_pedido", numero="731"))

    business.customer().asks("cadê o 731?")

    assert business.model.requests[-1].results == ["Situação: pago, Bearer [secret]"]
    assert [request.url for request in business.erp.requests] == ["/token", "/pedidos/731"] * 2
    assert business.secrets["ERP_TOKEN"] in business.erp.requests[0].body.decode()


@pytest.mark.parametrize(("part", "key"), [("auth", "token_url"), ("request", "url")])
def test_moving_either_oauth_address_needs_the_secret_again(business, part, key):
    use_oauth(business)[part][key] = f"{business.model_url}/moved"

    with pytest.raises(Invalid, match="ERP_TOKEN is not set"):
        business.apply(secrets={})


def test_a_tool_test_shows_each_step_of_the_draft_with_the_secret_masked(business, terminal):
    business.document["tools"]["consultar_pedido"]["response"]["save"] = {
        "contact": {"ultimo": "$tool.status"}
    }
    business.apply()
    business.erp.answer = lambda r: json_response(
        {"pedido": {"status": "pago"}, "by": r.headers["authorization"]}
    )

    output = terminal.run("tool", "test", "consultar_pedido", "--arg", "numero=731")

    assert output.splitlines()[:-1] == [
        "Request:",
        f"  GET {business.erp_url}/pedidos/731",
        "  Accept: application/json, */*;q=0.5",
        "  Authorization: Bearer [secret]",
        "Response:",
        "  HTTP 200",
        '  {"pedido":{"status":"pago"},"by":"Bearer [secret]"}',
        "Mapping:",
        '  status = "pago"',
        "A turn would save:",
        '  contact.ultimo = "pago"',
        "The model would get:",
        "  Situação: pago",
    ]
    assert business.conversations() == []


def test_a_tool_that_writes_is_only_shown_unless_it_is_live(business, terminal):
    command = ("tool", "test", "cobrar", "--args", '{"numero": "7"}')

    shown = terminal.run(*command)
    assert all(text in shown for text in ('{"pedido":"7","telefone":null}', "Add --live", "no value: $phone"))
    assert business.erp.requests == []

    terminal.run(*command, "--var", "$phone=5562981230000", "--live")
    assert [json.loads(r.body) for r in business.erp.requests] == [
        {"pedido": "7", "telefone": "5562981230000"}
    ]


def test_a_given_response_stands_in_for_the_call_and_a_failure_sets_the_exit_code(business, terminal):
    file = terminal.write('{"order": {}}')

    output = terminal.fails("tool", "test", "consultar_pedido", "--arg", "numero=1", "--response", file)

    assert "status = null" in output
    assert business.erp.requests == []


def test_mistakes_in_a_test_are_refused_before_anything_runs(business, terminal):
    output = terminal.fails("tool", "test", "cobrar", "--var", "$phon=1", "--live")

    assert "arguments.numero" in output
    assert 'Did you mean "$phone"?' in output
    assert 'Did you mean "cobrar"?' in terminal.fails("tool", "test", "cobra")
    assert business.erp.requests == []


@pytest.mark.parametrize(
    ("name", "kind"), [("concluir", "an output"), ("get_contact", "a built-in"), ("load_skill", "a built-in")]
)
def test_a_tool_that_needs_a_conversation_is_referred_to_the_test_chat(business, terminal, name, kind):
    with_output(business, fim=[{"send": "Até logo."}]).apply()

    output = terminal.fails("tool", "test", name)

    assert f"{name} is {kind} tool" in output
    assert "balcao chat" in output


def test_a_message_tools_test_refuses_what_it_could_only_ignore(business, terminal):
    business.document["tools"]["avisar"] = {"type": "message", "description": "Avisa.", "messages": ["Oi"]}
    business.apply()
    command = ("tool", "test", "avisar")

    assert "live: does not apply" in terminal.fails(*command, "--live")
    assert "response: does not apply" in terminal.fails(*command, "--response", terminal.write("{}"))
    assert 'Did you mean "$phone"?' in terminal.fails(*command, "--var", "$fone=1")


def test_a_message_tool_is_listed_and_shown_filled_to_its_own_workspace(business, new_business, terminal):
    business.document["tools"]["avisar"] = {
        "type": "message",
        "description": "Avisa do prazo.",
        "parameters": {"dias": {"type": "integer", "required": True}},
        "messages": ["$name, chega em $tool.dias dias."],
    }
    business.apply()

    assert "avisar(dias): message, write, used by no agent" in terminal.run("tool", "list")
    output = terminal.run("tool", "test", "avisar", "--arg", "dias=3", "--var", "$name=Ana")
    assert "The customer would get:\n  Ana, chega em 3 dias." in output
    started = business.api.post("tools", "avisar", "test", arguments={"dias": 1})
    assert business.api.get("tool-tests", started["id"]) == started
    with pytest.raises(NotFound):
        new_business().api.get("tool-tests", started["id"])


def test_an_imported_curl_command_applies_as_printed_and_runs(business, terminal):
    command = f"curl {business.erp_url}/notas/:id -H 'X-Api-Key: hush-4471' -d 'texto=R$ 5, $phone'"

    printed = CliRunner().invoke(
        main, ["tool", "import", "--name", "anotar"], command, catch_exceptions=False
    )
    assert "hush" not in printed.output
    assert "set TOOL_127_0_0_1_X_API_KEY to" in printed.stderr
    terminal.run("apply", terminal.write(printed.stdout), TOOL_127_0_0_1_X_API_KEY="hush-4471")
    terminal.run("tool", "test", "anotar", "--arg", "id=9", "--live")

    (request,) = business.erp.requests
    assert (request.url, request.headers["x-api-key"]) == ("/notas/9", "hush-4471")
    assert request.body == b"texto=R%24%205%2C%20%24phone"


def test_an_operation_imported_through_the_api_runs_in_a_turn(business):
    source = (
        "openapi: 3.0.3\npaths:\n  /lojas/{id}:\n    get: {operationId: verLoja, summary: Mostra uma loja.}"
    )

    business.document["tools"] |= business.api.post(
        "tools", "import", source=source, server=business.erp_url
    )["tools"]
    business.publish(tools=["ver_loja"])
    business.model.will(call("ver_loja", id="3"))
    business.customer().asks("oi")

    assert [request.url for request in business.erp.requests] == ["/lojas/3"]
