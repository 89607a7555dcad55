"""Tools that an agent's instructions or skills speak of, and that it does not have."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, Self

from balcao.agents.diagnostics.finding import Finding
from balcao.agents.diagnostics.words import identifiers_in, is_compound
from balcao.agents.references import references_in
from balcao.errors import Path
from balcao.names import suggest

_CALLED = re.compile(
    r"\b(?:ferramenta|tool|fun[cç][aã]o|function|us(?:e|ar|ando|ing)|utilize|cham(?:e|ar)|call|execute|acione)"
    r"(?: (?:a|o|the))? [`*\"']{0,2}([a-z][a-z0-9]*(?:_[a-z0-9]+)+)(?![\w@]|\.\w)"
    r"|(?<![\w.$])([a-z][a-z0-9]*(?:_[a-z0-9]+)+)\(",
    re.IGNORECASE,
)


class Mentions(NamedTuple):
    """What one text names. It is read once, however many agents share the text."""

    references: tuple[str, ...]
    called: frozenset[str]
    """Names that it treats as tools, as in "use buscar_pedido" or "buscar_pedido()"."""
    identifiers: frozenset[str]

    @classmethod
    def of(cls, text: str) -> Self:
        # Capitals mark a code for the customer, as in "use BLACK_FRIDAY".
        called = frozenset(name for pair in _CALLED.findall(text) if (name := "".join(pair)).islower())
        return cls(tuple(dict.fromkeys(references_in(text))), called, identifiers_in(text))


class Vocabulary(NamedTuple):
    """The names that mean something to one agent."""

    agent: str
    states: Mapping[str, str]
    """Of its tools."""
    linkable: frozenset[str]
    other_names: Collection[str]
    """Parameters, their choices and skills, which look like tools' names."""

    def unknown_references(self, mentions: Mentions, path: Path) -> Iterator[Finding]:
        for name in mentions.references:
            if lack := self._lack(name):
                yield Finding("error", "unknown_reference", path, f"{{{{tool:{name}}}}} {lack[0]}", lack[1])

    def missing_tools(self, mentions: Mentions, path: Path) -> Iterator[Finding]:
        named = set(filter(is_compound, mentions.identifiers & self.linkable))
        for name in sorted((named | mentions.called).difference(mentions.references)):
            if name not in self.other_names and (lack := self._lack(name)):
                yield Finding("warning", "missing_tool", path, f"{name} {lack[0]}", lack[1])

    def _lack(self, name: str) -> tuple[str, str] | None:
        if self.states.get(name) == "inactive":
            return f"is inactive, so {self.agent} is not offered it", "Activate the tool, or stop naming it."
        if name in self.states:
            return None
        if name in self.linkable:
            return (
                f"is not linked to {self.agent}",
                f"Add it to agents.{self.agent}.tools, or stop naming it.",
            )
        return f"is not one of {self.agent}'s tools", suggest(name, self.states)
