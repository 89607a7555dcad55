import json
import time

import pytest

from balcao.errors import Invalid
from balcao.local.server import json_response
from balcao.local.whatsapp import payloads
from tests.support.scripted import call


@pytest.fixture
def leads(business):
    """A lookup that saves what it finds, and an update that reads it."""
    business.document["tools"] |= {
        "buscar_lead": {
            "type": "http",
            "description": "Busca o cadastro pelo e-mail.",
            "parameters": {"email": {"type": "string", "required": True, "from_conversation": True}},
            "request": {"url": f"{business.erp_url}/leads", "query": {"email": "$tool.email"}},
            "response": {
                "map": {"id": "$.leads[0].id", "situacao": "$.leads[0].situação"},
                "output": "Lead $tool.id, $tool.situacao",
                "save": {"contact": {"lead_id": "$tool.id"}, "conversation": {"situacao": "$tool.situacao"}},
            },
        },
        "atualizar_lead": {
            "type": "http",
            "description": "Atualiza a situação do lead.",
            "parameters": {
                "situacao": {"type": "enum", "values": ["quente", "morno", "frio"], "required": True}
            },
            "request": {
                "method": "PATCH",
                "url": f"{business.erp_url}/leads/$contact.{{{{lead_id}}}}",
                "body": {"de": "$conversation.situacao", "para": "$tool.situacao", "negocio": "$deal_id"},
            },
        },
    }
    business.agent["tools"] = ["buscar_lead", "atualizar_lead"]
    business.erp.answer = lambda _: json_response({"leads": [{"id": 480123, "situação": "frio"}]})
    return business


def test_a_lookup_feeds_an_update_in_the_same_turn(leads):
    leads.publish()
    leads.model.will(
        [call("buscar_lead", email="ana@x.com.br"), call("create_deal", title="Sofá")],
        call("atualizar_lead", situacao="quente"),
        "Atualizei seu cadastro.",
    )
    customer = leads.customer()

    assert customer.asks("meu e-mail é Ana@x.com.br e quero fechar") == ["Atualizei seu cadastro."]

    lookup, update = leads.erp.requests
    contact = customer.contact()
    assert (lookup.url, update.method, update.url) == (
        "/leads?email=ana%40x.com.br",
        "PATCH",
        "/leads/480123",
    )
    assert json.loads(update.body) == {"de": "frio", "para": "quente", "negocio": contact["deals"][0]["id"]}
    assert contact["fields"] == {"lead_id": 480123}


def test_one_customers_fields_are_not_anothers(leads):
    leads.publish()
    leads.model.will(call("buscar_lead", email="a@x.com"), "Achei.", call("atualizar_lead", situacao="frio"))
    leads.customer().asks("a@x.com")

    leads.customer().asks("atualiza")

    assert leads.erp.methods() == ["GET"]


def test_a_field_saved_in_direct_mode_reaches_the_customer_and_no_model_trace_or_other_tool(leads):
    tools = leads.document["tools"]
    tools["buscar_lead"]["mode"] = "direct"
    with pytest.raises(Invalid, match="holds a direct-mode result of buscar_lead"):
        leads.apply()
    reader = tools.pop("atualizar_lead")
    tools["lembrar"] = {
        "type": "message",
        "description": "Repete.",
        "messages": ["Seu código: $contact.lead_id"],
    }
    leads.publish(tools=["buscar_lead", "lembrar"])
    customer = leads.customer()
    leads.model.will(call("buscar_lead", email="a@x.com"), call("get_contact"), call("lembrar"), "")
    assert customer.asks("a@x.com") == ["Lead 480123, frio", "Seu código: 480123"]
    traces = [customer.trace()]

    # The field outlives the tool that saved it, and with it the check on saving.
    del tools["buscar_lead"]["response"]["save"]
    tools["atualizar_lead"] = reader
    leads.publish(tools=["atualizar_lead"])
    leads.model.will(call("atualizar_lead", situacao="frio"))
    quoting = {"type": "text", "text": {"body": "e isto?"}, "context": {"id": customer.sent()[-1].id}}
    leads.post(payloads.message(leads.number, customer.identity, quoting, at=time.time()))
    customer.answers()

    assert leads.erp.methods() == ["GET"]
    assert "480123" not in json.dumps(
        [[asked.body for asked in leads.model.requests], traces, customer.trace()]
    )


@pytest.fixture
def two_leads(leads):
    leads.document["tools"]["atualizar_lead"]["request"].pop("body")
    leads.publish()
    leads.erp.answer = lambda request: json_response({"leads": [{"id": request.url[-9], "situação": "frio"}]})
    return leads


def updated(leads):
    return [request.url for request in leads.erp.requests if request.method == "PATCH"]


def test_the_same_arguments_with_another_saved_id_are_another_call(two_leads):
    update = call("atualizar_lead", situacao="quente")
    two_leads.model.will(
        [call("buscar_lead", email="a@x.com"), update, update, call("buscar_lead", email="b@x.com"), update]
    )

    two_leads.customer().asks("atualize a@x.com e b@x.com")

    assert updated(two_leads) == ["/leads/a", "/leads/b"]


def test_a_lookup_that_is_refused_leaves_no_earlier_record_to_be_changed(two_leads):
    update = call("atualizar_lead", situacao="quente")
    two_leads.model.will(
        [call("buscar_lead", email="a@x.com"), call("buscar_lead", email=["b@x.com"]), update]
    )

    two_leads.customer().asks("veja a@x.com, e atualize b@x.com")

    assert two_leads.erp.methods() == ["GET"]
