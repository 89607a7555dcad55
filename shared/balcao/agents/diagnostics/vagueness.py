"""Tools whose name, description or parameters give a model too little to go on."""

import re
from collections.abc import Iterator, Mapping

from balcao.agents.diagnostics.finding import Finding
from balcao.agents.diagnostics.words import meanings_in, words_in
from balcao.errors import Path
from balcao.tools.parameters import Parameter
from balcao.tools.spec import BaseToolSpec

MIN_WORDS = 4
SELF_EXPLANATORY = 2
"""Meanings beyond the name's with which a description implies its occasion, without stating it."""

_PLACEHOLDER_NAME = re.compile(
    r"((ferramenta|tool|funcao|function|func|acao|action|api|http|webhook|chamada|call|request|teste?"
    r"|nov[ao]|new|minha|meu|my|custom|temp|untitled|copia|copy)( \d+| [a-z])?( |$))+"
)
_OCCASION = re.compile(
    r"\b(quando|se|caso|sempre|antes|depois|apos|assim que|somente|apenas|use|usar|utilize|chame"
    r"|when|whenever|if|before|after|once|only)\b"
)
_ADVICE = 'Say what it does and when to use it, as in "Use when the customer asks where an order is".'


def vagueness_of(name: str, tool: BaseToolSpec, is_in_prompts: bool) -> Iterator[Finding]:
    """`is_in_prompts` means that every agent with the tool is told about it, and so of when to use it."""
    path = ("tools", name)
    if _PLACEHOLDER_NAME.fullmatch(" ".join(words_in(name))):
        advice = "Name it with a verb and its object, such as consultar_pedido."
        yield Finding("warning", "vague_name", path, "the name says nothing of what it does", advice)
    if fault := _fault(name, tool.description, is_in_prompts):
        yield Finding("warning", "vague_description", (*path, "description"), fault, _ADVICE)
    yield from _undescribed(tool.parameters, (*path, "parameters"))


def _fault(name: str, description: str, is_in_prompts: bool) -> str:
    words = words_in(description)
    added = meanings_in(description) - meanings_in(name)
    if not added:
        return "it only repeats the name"
    if len(words) < MIN_WORDS:
        return "it is too short to choose by"
    if len(added) < SELF_EXPLANATORY and not (is_in_prompts or _OCCASION.search(" ".join(words))):
        return "it adds little to the name, and nothing says when to use the tool"
    return ""


def _undescribed(parameters: Mapping[str, Parameter], path: Path) -> Iterator[Finding]:
    for name, parameter in parameters.items():
        # Choices, keys and described items speak for their parameter.
        items = parameter.items or parameter
        if not (
            parameter.description.strip() or items.description.strip() or items.values or items.properties
        ):
            advice = "Say what it holds, in what format, and where the model gets it."
            yield Finding("warning", "undescribed_parameter", (*path, name), "it has no description", advice)
        inner = ("items", "properties") if parameter.items else ("properties",)
        yield from _undescribed(items.properties, (*path, name, *inner))
