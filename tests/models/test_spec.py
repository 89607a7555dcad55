import subprocess
import sys

import pytest

from balcao.models.spec import ModelSpec
from balcao.spec import SecretRef

KEY = SecretRef("MODEL_KEY")


@pytest.mark.parametrize(
    "spec",
    [
        ModelSpec("demo"),
        ModelSpec(
            "openai_chat", "qwen3", "http://localhost:11434/v1", temperature=0.6, reasoning_effort="low"
        ),
        ModelSpec("openai_responses", "gpt-6", api_key=KEY, temperature=1, reasoning_effort="none"),
        ModelSpec("bedrock", "amazon.nova-pro-v1:0", region="us-gov-west-1"),
        ModelSpec("bedrock", "amazon.nova-pro-v1:0", "https://gateway.example", KEY),
        ModelSpec("gemini", "gemini-3.5-flash", api_key=KEY, temperature=1, reasoning_effort="minimal"),
    ],
)
def test_a_sound_spec_has_no_problems(spec):
    assert list(spec.problems()) == []


@pytest.mark.parametrize(
    ("provider", "options", "start"),
    [
        ("gemini", {"model": " "}, "model: is required"),
        ("anthropic", {"api_key": None}, "api_key: is required by https://api.anthropic.com"),
        ("openai_chat", {"api_key": None, "base_url": "https://api.openai.com/v1/"}, "api_key: is required"),
        ("openai_chat", {"base_url": "localhost:11434"}, "base_url: must be a full address"),
        ("openai_chat", {"base_url": "https://a:b@models.example"}, "base_url: must not hold a user name"),
        ("openai_chat", {"base_url": "https://models.example/v1?key=1"}, "base_url: must not hold a query"),
        (
            "openai_chat",
            {"base_url": "https://models.example/chat/completions"},
            "base_url: must stop before",
        ),
        ("bedrock", {}, "region: must be an AWS region"),
        ("bedrock", {"region": "sa-east-1.models.example/"}, "region: must be an AWS region"),
        (
            "bedrock",
            {"base_url": "https://gateway.example", "api_key": None},
            "region: must be an AWS region",
        ),
        ("gemini", {"region": "sa-east-1"}, "region: applies only"),
        ("anthropic", {"reasoning_effort": "none"}, "reasoning_effort: must be one of low, medium"),
        ("anthropic", {"temperature": 0}, "temperature: is not part"),
        ("bedrock", {"region": "sa-east-1", "temperature": 1.5}, "temperature: must be at most 1"),
        ("openai_responses", {"temperature": 1, "reasoning_effort": "low"}, "temperature: is refused"),
    ],
)
def test_a_mistake_is_reported_at_its_key(provider, options, start):
    (problem,) = ModelSpec(provider, **{"model": "m", "api_key": KEY} | options).problems()

    assert str(problem).startswith(start)


@pytest.mark.parametrize(
    ("options", "origin"),
    [
        ({"region": "sa-east-1"}, "https://bedrock-runtime.sa-east-1.amazonaws.com"),
        ({"base_url": "https://Gateway.example:443/bedrock"}, "https://gateway.example"),
    ],
)
def test_the_key_is_bound_to_where_it_will_be_sent(options, origin):
    assert [use.origin for use in ModelSpec("bedrock", "m", api_key=KEY, **options).secrets()] == [origin]


def test_connecting_reads_no_key_and_imports_only_one_adapter():
    script = """
import sys
from balcao.models.connect import connect
from balcao.models.spec import ModelSpec
connect(ModelSpec("gemini", "m"), sys.exit, None, None)
print(*sys.modules)
"""
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())

    assert {name.rpartition(".")[2] for name in modules if ".adapters." in name} == {"base", "gemini"}
    assert not modules & {"pydantic", "httpx", "botocore", "google", "balcao.models.demo"}
