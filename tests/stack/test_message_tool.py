import json

import pytest

from balcao.local.whatsapp import Approved
from tests.message_tool.support import PDF, PNG, add, objects, tool
from tests.support.business import eventually
from tests.support.scripted import call

CATALOGUE = {"type": "file", "media": "catalogo", "caption": "Nossa coleção, $name"}
PIN = {"type": "location", "latitude": -16.68, "longitude": -49.25, "name": "Loja", "address": "Rua 9, 120"}
BUTTONS = {"type": "buttons", "text": "Retira ou entrega?", "buttons": ["Retirar", "Entregar"]}
APOLOGY = "Nossa coleção, Otávio\nNão consegui enviar um dos itens por aqui. Já avisei a equipe."


@pytest.fixture
def shop(new_business):
    """Publishes an agent with these tools, and a catalogue in its gallery."""

    def open_with(**tools):
        business = new_business()
        add(business, "catalogo", "Outono 2027.pdf", PDF)
        business.document["tools"] = tools
        business.publish(tools=list(tools))
        return business, business.customer()

    return open_with


def test_the_catalogue_and_the_location_arrive_in_order_before_the_reply(shop):
    business, customer = shop(enviar_catalogo=tool(CATALOGUE), enviar_localizacao=tool(PIN))
    business.model.will([call("enviar_catalogo"), call("enviar_localizacao")], "Te espero aqui!")

    assert customer.asks("tem catálogo? e onde fica a loja?") == [
        "[Document: Outono 2027.pdf] Nossa coleção, Otávio",
        "[Location: Loja, Rua 9, 120, -16.68, -49.25]",
        "Te espero aqui!",
    ]
    assert customer.sent()[0].file == PDF
    assert "[Document: catalogo] Nossa coleção, Otávio" in business.model.requests[-1].results[0]
    assert customer.messages()[1]["text"] == "[Documento: catalogo] Nossa coleção, Otávio"
    assert "X-Amz-" not in str(business.stored()) + business.stack.engine.log.read_text(errors="replace")
    assert business.alerts() == []


def test_a_template_with_a_picture_is_not_overtaken_by_the_next_text(shop):
    header = {"type": "image", "media": "capa"}
    template = {"type": "template", "name": "oi", "language": "pt_BR", "variables": ["$name"]}
    business, customer = shop(enviar=tool({**template, "header": header}, "Válido até sexta."))
    add(business, "capa", "capa.png", PNG)
    business.stack.whatsapp.approve(business.number, Approved("oi", "pt_BR", "Oferta para {{1}}", "image"))
    business.model.will(call("enviar"), "")

    assert customer.asks("promoção?") == ["[Image] Oferta para Otávio", "Válido até sexta."]


def test_the_model_reads_which_button_was_tapped(shop):
    business, customer = shop(perguntar=tool(BUTTONS))
    business.model.will(call("perguntar"), "", "Qual o endereço?")
    assert customer.asks("quero o bolo") == ["Retira ou entrega? [Buttons: Retirar | Entregar]"]

    business.stack.whatsapp.tap(business.number, customer.identity, "Entregar")

    assert customer.answers()[1:] == ["Qual o endereço?"]
    assert business.model.requests[-1].heard.endswith("[Opção escolhida: Entregar]")


def test_a_tool_is_not_offered_while_its_file_is_missing(shop):
    business, customer = shop(enviar_catalogo=tool(CATALOGUE), enviar_localizacao=tool(PIN))
    business.api.delete("gallery", "catalogo")

    customer.asks("tem catálogo?")

    offered = json.dumps(business.model.requests[-1].body["tools"])
    assert ("enviar_catalogo" in offered, "enviar_localizacao" in offered) == (False, True)


def test_a_file_deleted_before_it_is_sent_fails_visibly_and_the_rest_goes_on(shop):
    business, customer = shop(enviar=tool(CATALOGUE, "Preços na última página."))
    business.model.will(lambda _: business.api.delete("gallery", "catalogo") and call("enviar"), "Algo mais?")

    assert customer.asks("tem catálogo?") == [APOLOGY, "Preços na última página.", "Algo mais?"]

    failed = customer.messages()[1]
    assert (failed["status"], business.alerts()) == ("failed", ["send_failed"])
    assert failed["failure"]["reason"] == 'the gallery has no file named "catalogo"'


def test_the_model_and_the_customer_are_told_when_meta_cannot_fetch_a_file(shop):
    business, customer = shop(enviar=tool(CATALOGUE))
    business.stack.services.files.delete(*objects(business))
    business.model.will(call("enviar"), "")

    assert customer.asks("tem catálogo?") == [APOLOGY]

    assert customer.messages()[1]["failure"]["code"] == 131053
    assert "file message could not be delivered" in business.model.requests[-1].heard


@pytest.mark.parametrize(
    ("code", "received", "alert"),
    [(131009, ["Retira ou entrega?\n- Retirar\n- Entregar"], "send_failed"), (190, [], "channel_error")],
)
def test_refused_buttons_go_as_text_unless_nothing_can_be_sent(shop, code, received, alert):
    business, customer = shop(perguntar=tool(BUTTONS))
    business.model.will(call("perguntar"), "")
    business.stack.whatsapp.fail_next(customer.identity, code)

    assert customer.asks("quero o bolo") == received
    assert business.alerts() == [alert]


def test_a_file_with_no_answer_and_no_receipt_is_sent_once_and_the_reply_still_follows(shop):
    business, customer = shop(enviar=tool(CATALOGUE))
    business.model.will(call("enviar"), "Algo mais?")
    business.stack.whatsapp.lose_next_response(customer.identity, statuses=False)

    assert customer.asks("tem catálogo?")[1:] == ["Algo mais?"]
    assert customer.messages()[1]["status"] == "unknown"


def test_a_test_chat_shows_what_would_be_sent(shop):
    business, _ = shop(enviar=tool(CATALOGUE, BUTTONS))
    business.model.will(call("enviar"), "")

    chat = business.api.post("agents", "sofia", "chat", text="tem catálogo?")["conversation_id"]

    eventually(lambda: not business.api.get("conversations", chat)["busy"])
    assert [message["text"] for message in business.api.get("conversations", chat, "messages")[:2]] == [
        "Retira ou entrega?\n[Opções: Retirar | Entregar]",
        "[Documento: catalogo] Nossa coleção, Teste",
    ]
