"""What is peculiar to one vendor."""

import pytest

from balcao.local.server import json_response
from balcao.models.interface import AssistantMessage, Image, Usage, UserMessage
from tests.models.samples import QUESTION, answered, exchange, prompt, tool
from tests.support.vendors.anthropic import Anthropic
from tests.support.vendors.base import Say
from tests.support.vendors.bedrock import Bedrock
from tests.support.vendors.gemini import SIGNATURE, Gemini
from tests.support.vendors.openai import ChatCompletions, Responses

CALLING = Say(calls=[("current_datetime", {})])


@pytest.mark.parametrize(
    ("kind", "written", "reasoning"),
    [(Responses, 100, 30), (Anthropic, 100, 30), (Bedrock, 100, 0), (Gemini, 0, 30)],
)
def test_usage_means_the_same_however_the_vendor_adds_it_up(client_of, kind, written, reasoning):
    assert client_of(kind()).ask(prompt()).usage == Usage(1000, 50, 600, written, reasoning)


@pytest.mark.parametrize("kind", [ChatCompletions, Responses])
def test_openai_is_given_the_cache_key(client_of, kind):
    client = client_of(kind())

    client.ask(prompt(cache_key="snapshot-7"))

    assert client.vendor.body["prompt_cache_key"] == "snapshot-7"


@pytest.mark.parametrize(("kind", "mark"), [(Anthropic, "cache_control"), (Bedrock, "cachePoint")])
def test_claude_caches_the_system_prompt_and_the_conversation_so_far(client_of, kind, mark):
    client = client_of(kind())

    client.ask(prompt(QUESTION, *exchange()))

    body = client.vendor.body
    assert mark in body["system"][-1]
    assert [mark in message["content"][-1] for message in body["messages"]] == [False, False, True]


@pytest.mark.parametrize("kind", [Anthropic, Bedrock])
def test_thinking_that_claude_no_longer_honours_is_dropped_and_the_step_repeated(client_of, kind):
    client = client_of(kind())
    step = client.ask(prompt(), CALLING)

    answer = client.ask(prompt(QUESTION, *answered(step.message), system="Mudou."), Say("São 10h."))

    assert (answer.message.text, len(client.vendor.refusals)) == ("São 10h.", 1)


@pytest.mark.parametrize("kind", [Anthropic, Bedrock])
def test_claude_is_never_sent_thinking_with_a_gap_in_it(client_of, kind):
    client = client_of(kind())
    messages = [QUESTION]
    for _ in range(3):
        messages += answered(client.ask(prompt(*messages), CALLING).message)
    messages[3] = AssistantMessage(calls=messages[3].calls)

    client.ask(prompt(*messages))

    assert (len(client.seen.of("reasoning")), client.vendor.refusals) == (1, [])


@pytest.mark.parametrize(("kind", "seen"), [(Anthropic, 0), (Bedrock, 0), (Gemini, 1), (Responses, 1)])
def test_a_photo_at_whatsapps_size_limit_goes_only_where_it_fits(client_of, kind, seen):
    client = client_of(kind())

    client.ask(prompt(UserMessage("veja", (Image("image/jpeg", bytes(5_000_000)),))))

    assert len(client.seen.of("image")) == seen


@pytest.mark.parametrize("kind", [Bedrock, Gemini])
def test_a_call_that_the_vendor_could_not_parse_is_malformed(client_of, kind):
    completion = client_of(kind()).ask(prompt(), Say("print(default_api.", stop="malformed"))

    assert (completion.stop, completion.message) == ("malformed", AssistantMessage())


@pytest.mark.parametrize(
    ("model", "cached"),
    [
        ("us.amazon.nova-pro-v1:0", True),
        ("anthropic.claude-3-haiku-20240307-v1:0", False),
        ("us.meta.llama4-scout-17b-instruct-v1:0", False),
        ("arn:aws:bedrock:sa-east-1:111122223333:application-inference-profile/a1b2", False),
    ],
)
def test_each_family_on_bedrock_gets_only_what_it_accepts(client_of, model, cached):
    vendor = Bedrock()
    vendor.model = model
    history = [QUESTION, *exchange(text="Vou ver.", failed=True), UserMessage("e aí?"), *exchange("c2")]

    client_of(vendor).ask(prompt(*history, allow_calls=False))

    assert ("cachePoint" in vendor.body["system"][-1]) == cached
    assert "Error: enviado" in str(vendor.body)


def test_gemini_gets_its_signature_back_and_no_id_that_it_did_not_give(client_of):
    client = client_of(Gemini())
    step = client.ask(prompt(), Say(calls=CALLING.calls, ids=[None]))

    client.ask(prompt(QUESTION, *answered(step.message)))

    _, called, responded = client.vendor.body["contents"]
    assert step.message.calls[0].id
    assert called["parts"][-1]["thoughtSignature"] == SIGNATURE
    assert "id" not in responded["parts"][0]["functionResponse"]


def test_a_prompt_that_gemini_blocks_is_a_refusal(client_of):
    blocked = json_response({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})

    assert client_of(Gemini()).ask(prompt(), blocked).stop == "refusal"


def test_constraints_that_gemini_lacks_are_put_in_words(client_of):
    client = client_of(Gemini())
    cep = {"type": "string", "description": "CEP", "pattern": "^[0-9]{8}$"}

    client.ask(prompt(tools=(tool("frete", properties={"cep": cep}),)))

    assert client.seen.tools["frete"][1]["properties"]["cep"]["description"] == 'CEP (pattern: "^[0-9]{8}$")'


def _message(phase=None, **part):
    return {"type": "message", "role": "assistant", "phase": phase, "content": [part]}


def test_responses_commentary_is_left_out_of_the_reply(client_of):
    output = [_message("commentary", text="Vou pensar."), _message("final_answer", text="Saiu.")]

    assert client_of(Responses()).ask(prompt(), json_response({"output": output})).message.text == "Saiu."


def test_responses_reasoning_that_cannot_be_replayed_leaves_no_echo(client_of):
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}, _message(text="Saiu.")]

    assert client_of(Responses()).ask(prompt(), json_response({"output": output})).message.echo is None


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Responses, {"output": [_message(refusal="Não posso.")]}),
        (ChatCompletions, {"choices": [{"message": {"content": None, "refusal": "Não posso."}}]}),
    ],
)
def test_openais_refusal_keeps_its_wording(client_of, kind, body):
    completion = client_of(kind()).ask(prompt(), json_response(body))

    assert (completion.stop, completion.message.text) == ("refusal", "Não posso.")
