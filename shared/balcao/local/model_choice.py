"""Which model the example runs on: the first that the environment offers, or else `demo`."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import msgspec

from balcao.errors import Invalid
from balcao.net.guarded import GuardedTransport
from balcao.net.transport import Request, TransportError

BY_KEY = {
    "OPENAI_API_KEY": {"provider": "openai_responses", "model": "gpt-5.6"},
    "ANTHROPIC_API_KEY": {"provider": "anthropic", "model": "claude-haiku-5-5"},
    "GEMINI_API_KEY": {"provider": "gemini", "model": "gemini-flash-latest"},
    "AWS_BEARER_TOKEN_BEDROCK": {
        "provider": "bedrock",
        "model": "us.amazon.nova-pro-v1:0",
        "region": "us-east-1",
    },
}


def model_from(environment: Mapping[str, str]) -> dict[str, Any]:
    """As it would stand in the workspace file."""
    name = environment.get("BALCAO_MODEL")
    if url := environment.get("OPENAI_BASE_URL", "").rstrip("/"):
        key = environment.get("OPENAI_API_KEY")
        model = {"provider": "openai_chat", "base_url": url, "model": name or _first_served(url, key)}
        return {**model, "api_key": {"env": "OPENAI_API_KEY"}} if key else model
    for variable, model in BY_KEY.items():
        if environment.get(variable):
            return {**model, "model": name or model["model"], "api_key": {"env": variable}}
    return {"provider": "demo"}


def _first_served(url: str, key: str | None) -> str:
    headers = {"authorization": f"Bearer {key.strip()}"} if key else {}
    try:
        transport = GuardedTransport([urlsplit(url).hostname or ""])
        response = transport.send(Request("GET", f"{url}/models", headers, timeout=5))
        return str(msgspec.json.decode(response.body)["data"][0]["id"])
    except (TransportError, ValueError, LookupError, TypeError):
        raise Invalid(
            "OPENAI_BASE_URL lists no model at /models. Check that the server is running and that the "
            "address ends in /v1, or name the model in BALCAO_MODEL."
        ) from None
