import pytest

from balcao.channels.outgoing import Location, Text
from tests.message_tool.support import run, tool

SLOTS = {"type": "buttons", "text": "Qual horário?", "buttons": ["$tool.{{horas}}", "$tool.{{outra}}"]}


def test_values_are_put_in_once_and_never_expanded_again():
    document = tool("$name, o pedido $tool.{{n}} custa R$$tool.{{preco}}", n="string", preco="number")

    outcome = run(document, {"n": "$phone", "preco": 9.5}, name="$tool.{{n}}", phone="+5562981230045")

    assert outcome.messages == (Text("$tool.{{n}}, o pedido $phone custa R$9.5"),)


def test_a_list_reads_as_words_and_an_absent_value_as_nothing():
    document = tool("Leve $tool.{{itens}}.$tool.{{obs}}", itens="list", obs="string")

    assert run(document, {"itens": ["RG", "CPF"]}).messages == (Text("Leve RG, CPF."),)


def test_a_list_becomes_several_choices_and_an_absent_value_none():
    outcome = run(tool(SLOTS, horas="list", outra="string"), {"horas": ["9h", "14h"]})

    assert outcome.messages[0].buttons == ["9h", "14h"]
    assert outcome.content == "Sent to the customer, so do not repeat it:\nQual horário?\n[Options: 9h | 14h]"


@pytest.mark.parametrize(
    ("hours", "problem"),
    [
        (["9h", "10h", "11h", "12h"], "messages[1].buttons: must have from 1 to 3 items"),
        ([], "messages[1].buttons: must have from 1 to 3 items"),
        (["9h", "9h"], "messages[1].buttons[1]: repeats an earlier one"),
        (["quinta-feira às 9 da manhã"], "messages[1].buttons[0]: is over WhatsApp's limit of 20 characters"),
    ],
)
def test_a_value_that_breaks_a_limit_stops_every_message(hours, problem):
    outcome = run(tool("Vamos marcar.", SLOTS, horas="list", outra="string"), {"horas": hours})

    assert (outcome.status, outcome.messages) == ("error", ())
    assert problem in outcome.content


def test_coordinates_can_come_from_the_model_and_must_be_on_the_globe():
    document = tool({"type": "location", "latitude": "$tool.{{lat}}", "longitude": -49.25}, lat="number")

    assert run(document, {"lat": -16.68}).messages == (Location("-16.68", -49.25),)
    assert [run(document, given).status for given in ({"lat": 168}, {})] == ["error", "error"]


@pytest.mark.parametrize("variable", ["$name", "$phone", "$deal_title", "$contact.{{cpf}}"])
def test_a_context_variable_with_no_value_sends_nothing(variable):
    outcome = run(tool("Olá.", f"Confere: {variable}?"))

    assert (outcome.status, outcome.messages) == ("error", ())
    assert variable in outcome.content


def test_the_customer_gets_a_fields_value_and_the_model_never_does():
    field = "$contact.{{saldo}}"
    document = tool(
        f"Saldo: {field}",
        {"type": "file", "media": "extrato", "caption": field, "filename": f"{field}.pdf"},
        {"type": "location", "latitude": field, "longitude": 0},
        {"type": "buttons", "text": field, "header": field, "footer": field, "buttons": ["Sacar"]},
        {"type": "template", "name": "saldo", "language": "pt_BR", "variables": {"valor": field}},
    )

    sent, refused = (run(document, values={field: value}) for value in (73.19, "73.19" * 20))

    assert sent.messages[0] == Text("Saldo: 73.19")
    assert "Saldo: (private)" in sent.content
    assert refused.status == "error"
    assert "73.19" not in sent.content + refused.content
