"""Models known to refuse a request that declares tools. Any other is taken to accept them."""

import re
from collections.abc import Iterator, Mapping

from balcao.agents.diagnostics.finding import Finding
from balcao.models.spec import ModelSpec

_OPENAI_API = r"(openai/)?(o1-(mini|preview)(-[\d-]+)?|chatgpt-4o-latest)"
_OLLAMA = r"(llama3|gemma3)(:.+)?"  # other servers spell these differently, and may give them tools
_WITHOUT_TOOLS = {
    "openai_chat": f"{_OPENAI_API}|{_OLLAMA}",
    "openai_responses": f"{_OPENAI_API}|{_OLLAMA}",
    "bedrock": r"(.*[./])?(deepseek\.r1|meta\.llama3-2-[13]b)-.*",
}


def models_without_tools(models: Mapping[str, ModelSpec]) -> Iterator[Finding]:
    for name, spec in models.items():
        if spec.provider in _WITHOUT_TOOLS and re.fullmatch(_WITHOUT_TOOLS[spec.provider], spec.model):
            message = f"{spec.model} cannot call tools, and every agent has at least the CRM's"
            yield Finding(
                "error", "no_tool_support", ("models", name, "model"), message, "Choose another model."
            )
