import json

import pytest

from balcao.channels.interface import Media
from tests.whatsapp.meta import read_message

CARD = {
    "name": {"formatted_name": "Davi Reis"},
    "phones": [{"phone": "+55 62 99999-0000"}],
    "emails": [{"email": "davi@example.com"}],
}
ITEMS = [
    {"product_retailer_id": "BOLO", "quantity": 2, "item_price": 39.9, "currency": "BRL"},
    {"product_retailer_id": "VELA", "quantity": "1"},
]
PLACE = {"latitude": -16.68, "longitude": -49.25, "name": "Feira", "address": "Rua 3,\n120"}
FORM = {"response_json": json.dumps({"flow_token": "private", "nota": "ótima"})}


def of_type(kind, content=None, **rest):
    return {"type": kind, kind: content, **rest}


@pytest.mark.parametrize(
    ("kind", "content", "text"),
    [
        ("text", {"body": "tem horário\n amanhã?"}, "tem horário\n amanhã?"),
        ("image", {"id": "1", "caption": "é este"}, "[Imagem] é este"),
        ("video", {"id": "1"}, "[Vídeo]"),
        ("audio", {"id": "1", "voice": False}, "[Áudio]"),
        ("audio", {"id": "1", "voice": True}, "[Mensagem de voz]"),
        ("document", {"id": "1", "filename": "rg.pdf", "caption": "segue"}, "[Documento: rg.pdf] segue"),
        ("sticker", {"id": "1"}, "[Figurinha]"),
        ("location", PLACE, "[Localização: Feira, Rua 3, 120, -16.68, -49.25]"),
        ("location", {"latitude": 0, "longitude": -51.07}, "[Localização: 0, -51.07]"),
        ("contacts", [CARD], "[Contato compartilhado: Davi Reis, +55 62 99999-0000, davi@example.com]"),
        ("button", {"text": "Confirmar", "payload": "ok"}, "[Opção escolhida: Confirmar]"),
        ("interactive", {"button_reply": {"id": "s", "title": "Sim"}}, "[Opção escolhida: Sim]"),
        ("interactive", {"list_reply": {"title": "9h", "description": "Ana"}}, "[Opção escolhida: 9h | Ana]"),
        ("interactive", {"nfm_reply": FORM}, '[Formulário respondido: {"nota":"ótima"}]'),
        ("order", {"product_items": ITEMS}, "[Pedido do catálogo: 2 × BOLO (BRL 39.90 cada); 1 × VELA]"),
        ("request_welcome", None, "[Abriu a conversa pela primeira vez]"),
        ("interactive", None, "[Mensagem que não pôde ser lida: interactive]"),
        ("unsupported", {"type": "poll"}, "[Mensagem que não pôde ser lida: poll]"),
    ],
)
def test_what_a_customer_sends_is_put_into_words_and_answered(kind, content, text):
    message = read_message(of_type(kind, content))
    assert (message.kind, message.text, message.wants_answer) == (kind, text, True)


@pytest.mark.parametrize(
    ("kind", "content", "text", "refers_to"),
    [
        ("reaction", {"message_id": "wamid.0", "emoji": "👍"}, "[Reaction: 👍]", "wamid.0"),
        ("reaction", {"message_id": "wamid.0"}, "[Reaction removed]", "wamid.0"),
        ("revoke", {"original_message_id": "wamid.0"}, "[Deleted message]", "wamid.0"),
        ("system", {"type": "new_kind", "body": "Something"}, "[WhatsApp notice: Something]", ""),
        ("interactive", {"call_permission_reply": {"response": "accept"}}, "[Agreed to receive calls]", ""),
    ],
)
def test_reactions_deletions_and_notices_want_no_answer(kind, content, text, refers_to):
    message = read_message(of_type(kind, content), "en")
    assert (message.text, message.refers_to, message.wants_answer) == (text, refers_to, False)
    assert message.replaces == (kind == "revoke")


def test_an_edit_replaces_its_original_and_brings_its_media():
    edited = of_type("document", {"id": "55", "mime_type": "application/pdf", "filename": "b.pdf"})
    message = read_message(of_type("edit", {"original_message_id": "wamid.0", "message": edited}))
    assert (message.text, message.wants_answer) == ("[Mensagem editada] [Documento: b.pdf]", True)
    assert (message.refers_to, message.replaces) == ("wamid.0", True)
    assert message.media == Media("55", "application/pdf", "b.pdf")


def test_a_quote_only_points_at_what_it_quotes():
    message = read_message(of_type("text", {"body": "este"}, context={"id": "wamid.0"}))
    assert (message.text, message.refers_to, message.replaces, message.raw) == ("este", "wamid.0", False, "")


@pytest.mark.parametrize(
    ("origin", "note"),
    [
        ({"context": {"forwarded": True}}, "[Encaminhada]"),
        ({"context": {"forwarded": True, "frequently_forwarded": True}}, "[Encaminhada com frequência]"),
        ({"context": {"referred_product": {"product_retailer_id": "BOLO"}}}, "[Sobre o produto: BOLO]"),
        ({"referral": {"headline": "Kit", "body": "30% off"}}, "[Veio de um anúncio: Kit | 30% off]"),
        ({"referral": {"source_type": "post"}}, "[Veio de uma publicação]"),
    ],
)
def test_where_a_message_came_from_precedes_it(origin, note):
    message = read_message(of_type("text", {"body": "quero"}, **origin))
    assert message.text == f"{note} quero"
    assert origin.items() <= json.loads(message.raw).items()


def test_an_unknown_type_is_kept_whole():
    message = read_message(of_type("hologram", {"depth": 3}), "en")
    assert (message.kind, message.text) == ("hologram", "[Message that could not be read: hologram]")
    assert json.loads(message.raw)["hologram"] == {"depth": 3}
