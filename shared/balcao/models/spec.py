"""A model in the workspace file."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from balcao.errors import Problem
from balcao.net.transport import origin_of
from balcao.spec import SecretRef, SecretUse, Spec

Provider = Literal["openai_chat", "openai_responses", "anthropic", "bedrock", "gemini", "demo"]


class ModelSpec(Spec, frozen=True):
    provider: Provider
    model: Annotated[str, Meta(max_length=2048)] = ""
    base_url: str | None = None
    api_key: SecretRef | None = None
    fallback: Annotated[str, Meta(description="Another model, by name, to use when this one fails.")] = ""

    @property
    def endpoint(self) -> str:
        return self.base_url or "https://api.openai.com/v1"

    def problems(self) -> Iterator[Problem]:
        """Mistakes that the schema cannot express, with paths relative to this spec."""
        yield from ()

    def secrets(self) -> Iterator[SecretUse]:
        if self.api_key:
            yield SecretUse(("api_key",), self.api_key, origin_of(self.endpoint))
