"""Test chat changes nothing real unless told to."""

import pytest
from click.testing import CliRunner

from balcao.cli.main import main
from balcao.errors import Invalid
from tests.stack.test_output_tool import events_of, with_output
from tests.support.scripted import call


def chat(business, *options, text="oi"):
    environment = {"BALCAO_URL": business.api.url, "BALCAO_API_KEY": business.api.key}
    result = CliRunner().invoke(main, ["chat", "sofia", *options], input=f"{text}\n", env=environment)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_call_that_writes_is_shown_and_not_made_while_a_lookup_runs(business):
    business.model.will([call("consultar_pedido", numero="731"), call("cobrar", numero="731")])

    output = chat(business)

    assert business.erp.methods() == ["GET"]
    assert f"would send: POST {business.erp_url}/cobrancas" in output
    assert '"pedido":"731"' in output.partition("would send")[2].replace(" ", "")
    assert business.secrets["ERP_TOKEN"] not in output


def test_a_given_response_stands_for_the_call(business, tmp_path):
    (answer := tmp_path / "answer.json").write_text('{"boleto": "2379"}')
    business.model.will([call("consultar_pedido", numero="1"), call("cobrar", numero="1")])

    chat(
        business,
        "--response",
        'consultar_pedido={"pedido": {"status": "extraviado"}}',
        "--response",
        f"cobrar=@{answer}",
    )

    assert business.model.requests[-1].results == ["Situação: extraviado", '{"boleto":"2379"}']
    assert business.erp.requests == []


def test_a_response_for_a_misspelt_tool_is_refused(business):
    with pytest.raises(Invalid, match='Did you mean "cobrar"'):
        business.api.post("agents", "sofia", "chat", text="oi", live=True, responses={"cobra": {}})


def test_live_makes_the_call(business):
    business.model.will(call("cobrar", numero="731"))

    chat(business, "--live")

    assert business.erp.methods() == ["POST"]


def test_it_leaves_nothing_in_the_crm_raises_no_alert_and_publishes_no_event(business):
    steps = [{"move_stage": "Ganho"}, {"tag": "teste"}, {"set": {"contact": {"x": 1}}}, {"hand_to": "human"}]
    with_output(business, unico=steps).apply()
    events = events_of(business)
    business.model.will(call("create_deal", title="Sofá"), call("get_contact"), call("concluir", area="x"))

    output = chat(business)

    assert "Sofá" in business.model.requests[-1].results[-1]
    assert "(handed: human)" in output
    items = business.stored()
    assert {item["pk"]["S"].split("#")[1] for item in items}.isdisjoint(
        {"contact", "deal", "alias", "alerts"}
    )
    throwaway = [item for item in items if "#rehearsal#" in item["pk"]["S"]]
    assert [("expires" in item, "lpk" in item) for item in throwaway] == [(True, False)] * 2
    assert events() == []


def test_a_handover_reaches_the_other_agents_draft(business):
    with_output(business, unico=[{"send": "Um momento."}, {"hand_to": "aurora"}]).apply()
    business.model.will(call("concluir", area="x"), lambda asked: asked.system.partition("\n")[0])

    assert "sofia> Um momento.\naurora> Você é a Aurora." in chat(business)
