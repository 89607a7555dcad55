import json
import time

import pytest

from balcao.local.server import json_response
from tests.support.business import FALLBACK, LEASE_SECONDS
from tests.support.scripted import Held, call


def test_a_burst_gets_one_turn_after_the_quiet_period(business):
    business.configure(quiet_seconds=3)
    customer = business.customer()

    for text in ("boa tarde", "é sobre rescisão", "saí ontem"):
        last_at = time.time()
        customer.says(text)
        time.sleep(0.7)

    assert customer.answers() == ["Certo."]
    assert [asked.heard for asked in business.model.requests] == ["boa tarde\né sobre rescisão\nsaí ontem"]
    assert customer.trace()["started_at"] >= last_at + 3


def test_a_customer_who_never_stops_typing_is_heard_after_the_maximum_wait(business):
    business.configure(quiet_seconds=2, max_wait_seconds=3)
    customer = business.customer()

    for number in range(60):
        if business.model.requests:
            break
        customer.says(f"mensagem {number}")
        time.sleep(0.4)

    assert business.model.requests, "no turn began while they kept typing"


@pytest.mark.parametrize("quiet_seconds", [0, 2])
def test_a_message_that_arrives_mid_turn_replaces_the_stale_reply_and_repeats_no_effect(
    business, quiet_seconds
):
    business.configure(quiet_seconds=quiet_seconds)
    held = Held("Cobrança enviada para a Rua A.")
    business.model.will(call("cobrar", numero="731"), held, call("cobrar", numero="731"), "Vai para a Rua B.")
    customer = business.customer()
    customer.says("pode cobrar o 731")
    held.wait_until_asked()

    customer.says("mudei para a Rua B")
    held.release()

    assert customer.answers() == ["Vai para a Rua B."]
    assert business.erp.methods() == ["POST"]
    assert business.model.requests[2].roles == ["user", "assistant", "tool", "user"]
    assert customer.conversation["turns"] == 1


def test_a_deal_opened_and_won_before_a_late_message_is_not_opened_again(business):
    sale = [call("create_deal", title="Sofá"), call("move_deal", stage="Ganho")]
    business.model.will(sale, held := Held("Vendido."), sale, "Vendido, e entrego amanhã.")
    customer = business.customer()
    customer.says("vou levar o sofá")
    held.wait_until_asked()

    customer.says("entrega amanhã?")
    held.release()

    assert customer.answers() == ["Vendido, e entrego amanhã."]
    assert [deal["status"] for deal in customer.contact()["deals"]] == ["won"]


def test_a_model_slower_than_the_lease_is_asked_once(business):
    business.model.will(held := Held("Demorei."))
    customer = business.customer()
    customer.says("oi")
    held.wait_until_asked()

    time.sleep(LEASE_SECONDS * 2.2)
    held.release()

    assert customer.answers() == ["Demorei."]
    assert len(business.model.requests) == 1


def test_the_next_turn_sees_earlier_calls_and_results_as_tool_messages(business):
    business.model.will(call("consultar_pedido", numero="731"), "Foi enviado.")
    customer = business.customer()
    customer.asks("cadê o 731?")

    customer.asks("e o da minha irmã?")

    asked = business.model.requests[-1]
    assert asked.roles == ["user", "assistant", "tool", "assistant", "user"]
    assert asked.messages[2]["tool_calls"][0]["id"] == asked.messages[3]["tool_call_id"]
    assert asked.results == ["Situação: enviado"]


def test_history_is_trimmed_by_whole_turns(business):
    business.publish(limits={"history_messages": 3})
    business.model.will(call("current_datetime"), "São dez horas.")
    customer = business.customer()
    customer.asks("que horas são?")

    customer.asks("segunda")
    customer.asks("terceira")

    assert business.model.requests[-2].roles == ["user"]
    assert business.model.requests[-1].heard == "segunda\nterceira"


def test_a_prompt_too_long_for_the_model_is_sent_again_without_history(business):
    customer = business.customer()
    customer.asks("primeira")
    business.model.will(
        json_response({"error": {"code": "context_length_exceeded", "message": "Too long."}}, 400)
    )

    assert customer.asks("segunda") == ["Certo."]
    assert business.model.requests[-1].heard == "segunda"


def test_the_call_limit_ends_in_a_plain_closing_reply(business):
    business.publish(limits={"tool_calls": 3})
    business.model.otherwise = lambda asked: (
        call("consultar_pedido", numero=str(len(asked.results))) if asked.may_call else "Consultei três."
    )
    customer = business.customer()

    assert customer.asks("veja todos") == ["Consultei três."]
    assert len(business.erp.requests) == 3
    assert {"type": "steering", "reason": "call_limit"} in customer.trace()["events"]


@pytest.mark.parametrize(
    "insists",
    [call("current_datetime"), '<tool_call>{"name": "current_datetime", "arguments": {}}</tool_call>'],
)
def test_a_model_that_calls_past_the_limit_ends_in_the_fallback_and_never_in_markup(business, insists):
    business.publish(limits={"tool_calls": 3})
    business.model.otherwise = insists
    customer = business.customer()

    assert customer.asks("oi") == [FALLBACK]
    assert [made["status"] for made in customer.calls()] == ["ok"] * 3
    assert customer.trace()["reason"] == "call_limit"
    assert business.alerts() == ["turn_failed"]


def test_calls_past_the_limit_within_one_step_get_an_answer_but_do_not_run(business):
    business.publish(limits={"tool_calls": 2})
    business.model.will([call("consultar_pedido", numero=str(n)) for n in range(4)])
    customer = business.customer()

    assert customer.asks("veja todos") == ["Certo."]
    assert len(business.erp.requests) == 2
    assert len(business.model.requests[-1].results) == 4


def test_the_breaker_stops_a_model_that_repeats_one_call(business):
    business.model.otherwise = lambda asked: call("get_contact") if asked.may_call else "Não consegui."
    customer = business.customer()

    assert customer.asks("oi") == ["Não consegui."]
    assert [made["ran_in"] for made in customer.calls()] == ["turn", "turn", "turn", ""]
    assert {"type": "steering", "reason": "repeated_calls"} in customer.trace()["events"]


def test_a_model_that_never_answers_ends_in_the_fallback_at_the_time_limit(business):
    business.publish(limits={"seconds": 3})
    business.model.otherwise = held = Held("Tarde demais.")
    customer = business.customer()

    assert customer.asks("oi") == [FALLBACK]
    held.release()
    assert customer.trace()["reason"].startswith("time_limit")
    assert business.alerts() == ["turn_failed"]


def test_a_tool_that_never_answers_leaves_time_for_a_plain_reply(business):
    business.publish(limits={"seconds": 12})
    business.erp.answer = held = Held(None)
    business.model.will(call("consultar_pedido", numero="731"), "O sistema não respondeu.")
    customer = business.customer()

    assert customer.asks("cadê?") == ["O sistema não respondeu."]
    held.release()
    assert customer.calls()[0]["status"] == "error"


def test_a_rejected_key_ends_in_the_fallback_with_the_cause_for_staff(business):
    business.model.otherwise = json_response({"error": {"message": "Incorrect API key."}}, 401)
    customer = business.customer()

    assert customer.asks("oi") == [FALLBACK]
    assert business.api.get("alerts")[0]["detail"].startswith("model_credentials")


def test_the_fallback_model_answers_when_the_first_fails(business):
    models = business.document["models"]
    models["reserve"] = models["main"] | {"model": "reserve"}
    models["main"]["fallback"] = "reserve"
    business.publish()
    business.model.will(
        json_response({"error": {"code": "insufficient_quota", "message": "No credit."}}, 429)
    )

    assert business.customer().asks("oi") == ["Certo."]
    assert [asked.body["model"] for asked in business.model.requests] == ["scripted", "reserve"]


def test_a_call_written_as_text_is_run_and_not_sent(business):
    business.model.will(
        json.dumps({"name": "consultar_pedido", "arguments": {"numero": "731"}}), "Foi enviado."
    )

    assert business.customer().asks("cadê o 731?") == ["Foi enviado."]
    assert business.erp.requests[0].url == "/pedidos/731"


@pytest.mark.parametrize(
    "fault",
    ["", "\u200b", "Sem fim. " * 6000, '<tool_call>{"name": "consultar_pedido", "argum'],
    ids=["empty", "invisible", "endless", "cut call"],
)
def test_an_unusable_answer_is_retried_and_in_the_end_replaced_by_the_fallback(business, fault):
    business.model.will(fault, "Agora sim.", fault, fault, fault)
    customer = business.customer()

    assert customer.asks("oi") == ["Agora sim."]
    assert customer.asks("de novo") == [FALLBACK]


def test_a_channel_whose_agent_is_not_published_still_answers_and_alerts(new_business):
    business = new_business()
    business.apply()

    (reply,) = business.customer().asks("oi")

    assert "equipe" in reply
    assert business.api.get("alerts")[0]["detail"] == "agent_not_published"
    assert business.model.requests == []


def test_the_trace_has_steps_arguments_results_timings_tokens_and_snapshot(business):
    business.model.will(call("consultar_pedido", numero="731"), "Foi enviado.")
    customer = business.customer()
    customer.asks("cadê o 731?")

    trace = customer.trace()

    assert (trace["agent"], trace["snapshot"], trace["outcome"]) == ("sofia", "1", "replied")
    heard, first, last = trace["events"]
    assert (heard["text"], last["text"], trace["reply"]) == ("cadê o 731?", "Foi enviado.", "Foi enviado.")
    assert first["usage"] == {"input": 120, "output": 7}
    (made,) = first["calls"]
    assert (json.loads(made["arguments"]), made["result"]) == ({"numero": "731"}, "Situação: enviado")
    assert trace["milliseconds"] >= first["milliseconds"] + made["milliseconds"] > 0


def test_a_correction_that_comes_while_the_model_thinks_stops_the_charge(business):
    business.model.will(held := Held([call("cobrar", numero="731")]), call("cobrar", numero="732"))
    customer = business.customer()
    customer.says("cobra o 731")
    held.wait_until_asked()

    customer.says("não! errei, é o 732")
    held.release()

    assert customer.answers() == ["Certo."]
    assert [json.loads(request.body)["pedido"] for request in business.erp.requests] == ["732"]


def test_a_late_message_is_left_to_the_next_turn_once_the_calls_are_used_up(business):
    business.publish(limits={"tool_calls": 1})
    business.model.will(
        call("get_contact"), held := Held("Achei você."), call("current_datetime"), "Dez horas."
    )
    customer = business.customer()
    customer.says("quem sou eu?")
    held.wait_until_asked()

    customer.says("e que horas são?")
    held.release()

    assert customer.answers() == ["Achei você.", "Dez horas."]


def test_a_customer_who_interrupts_every_answer_still_gets_one(business):
    customer = business.customer()
    business.model.will(*[lambda _: customer.says("e mais") and "Resposta."] * 7)

    assert customer.asks("oi") == ["Resposta.", "Certo."]
    assert customer.conversation["turns"] == 2


def test_a_direct_result_is_sent_once_and_does_not_answer_a_later_question(business):
    business.document["tools"]["consultar_pedido"]["mode"] = "direct"
    business.publish()
    lookup = call("consultar_pedido", numero="731")
    business.model.will([lookup, lookup], held := Held(""), lookup, "", "Rua das Acácias.")
    customer = business.customer()
    customer.says("cadê o 731?")
    held.wait_until_asked()

    customer.says("qual o endereço?")
    held.release()

    assert customer.answers() == ["Situação: enviado", "Rua das Acácias."]


def test_direct_results_cannot_flood_the_customer(business):
    business.document["tools"]["consultar_pedido"]["mode"] = "direct"
    business.publish()
    business.erp.answer = lambda _: json_response({"pedido": {"status": "🙂 " * 5900}})
    business.model.will([call("consultar_pedido", numero=str(n)) for n in range(11)])

    received = business.customer().asks("todos")

    assert received[-1] == "Certo."
    assert len(received) <= 21
    assert "not sent" in business.model.requests[-1].results[-1]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("oi \ud83d", "oi"),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Olá!", "Olá!"),
    ],
    ids=["half an emoji", "unparsed channels"],
)
def test_an_oddly_written_answer_still_reaches_the_customer(business, written, sent):
    business.model.will(written)

    assert business.customer().asks("oi") == [sent]
