"""Servers that follow Chat Completions loosely: Ollama, llama.cpp, vLLM and hosted gateways."""

import json
import re

import pytest

from balcao.local.server import json_response
from balcao.models.interface import Usage, UserMessage
from tests.models.samples import QUESTION, answered, calls_of, exchange, prompt
from tests.support.vendors.openai import ChatCompletions


class LooseServer(ChatCompletions):
    model = "qwen3:8b"

    def __call__(self, request):
        self.requests.append(request)
        return json_response({"choices": [self.script.pop(0) if self.script else {"message": {}}]})


@pytest.fixture
def local(client_of):
    return lambda **options: client_of(
        LooseServer(), base_url="http://127.0.0.1/v1/", api_key=None, key=None, **options
    )


def calling(*calls, **fields):
    return {"message": {"content": None, "tool_calls": calls, **fields}, "finish_reason": "stop"}


def function(arguments, **fields):
    return {"function": {"name": "consultar_pedido", "arguments": arguments}, **fields}


def test_no_key_and_no_openai_only_field_is_sent(local):
    client = local(max_output_tokens=200)

    completion = client.ask(prompt(cache_key="snapshot-7"))

    assert client.transport.urls == ["http://127.0.0.1/v1/chat/completions"]
    assert "authorization" not in client.vendor.requests[0].headers
    assert client.vendor.body.keys() == {"model", "messages", "tools", "max_tokens"}
    assert (completion.model, completion.usage) == ("qwen3:8b", Usage())


def test_missing_and_repeated_ids_are_replaced(local):
    calls = [function("{}"), function("{}", id=""), function("{}", id=7), function("{}", id=7)]

    ids = [call.id for call in local().ask(prompt(), calling(*calls)).message.calls]

    assert all(ids)
    assert len(set(ids)) == 4


def test_arguments_may_be_an_object_a_string_or_nothing(local):
    forms = [{"numero": "731"}, '{"numero": "731"}', "", None]

    completion = local().ask(prompt(), calling(*map(function, forms)))

    assert [arguments for _, arguments in calls_of(completion)] == [{"numero": "731"}] * 2 + [{}] * 2


def test_broken_arguments_are_passed_on_for_the_turn_to_explain(local):
    assert (
        local().ask(prompt(), calling(function('{"numero": 7'))).message.calls[0].arguments == '{"numero": 7'
    )


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "reasoning_details"])
def test_reasoning_is_kept_out_of_the_text_and_sent_back_with_the_call(local, field):
    client = local()
    signed = {"google": {"thought_signature": "abc"}}
    step = client.ask(prompt(), calling(function("{}", extra_content=signed), **{field: "Hmm."}))

    client.ask(prompt(QUESTION, *answered(step.message)))

    sent = client.vendor.body["messages"][2]
    assert step.message.text == ""
    assert (sent[field], sent["tool_calls"][0]["extra_content"]) == ("Hmm.", signed)


def test_content_may_be_a_list_of_parts(local):
    parts = [{"type": "thinking", "thinking": [{"text": "Hmm."}]}, {"type": "text", "text": "Saiu."}]

    assert local().ask(prompt(), {"message": {"content": parts}}).message.text == "Saiu."


def test_an_answer_that_broke_off_is_asked_for_again(local):
    script = [{"message": {"content": "Sa"}, "finish_reason": "error"}, {"message": {"content": "Saiu."}}]

    assert local().ask(prompt(), *script).message.text == "Saiu."


def test_mistral_gets_nine_character_ids_and_no_user_right_after_a_result(local):
    client = local(model="Mistral-Small-3.2")

    client.ask(prompt(QUESTION, *exchange("toolu_01A"), UserMessage("e aí?")))

    messages = json.loads(client.vendor.requests[0].body)["messages"]
    assert [one["role"] for one in messages] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert re.fullmatch(r"[A-Za-z0-9]{9}", messages[3]["tool_call_id"])
