"""Tools of one agent whose descriptions a model could take for each other's."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from balcao.agents.diagnostics.finding import Finding
from balcao.agents.diagnostics.words import identifiers_in, is_compound, meanings_in

SIMILAR = 0.6
"""The share of two descriptions' meanings that both have."""


class _Described(NamedTuple):
    name: str
    meanings: frozenset[str]
    subject: frozenset[str]
    """The meanings that its name has too."""
    mentions: frozenset[str]
    agents: frozenset[str]


def overlaps(descriptions: Mapping[str, str], agents_with: Mapping[str, frozenset[str]]) -> Iterator[Finding]:
    """At most one finding for each tool, so that ten copies make nine findings and not forty-five."""
    tools = [_read(name, description, agents_with[name]) for name, description in descriptions.items()]
    frequency = Counter(meaning for tool in tools for meaning in tool.meanings)
    earlier: defaultdict[str, list[_Described]] = defaultdict(list)
    for tool in tools:
        # Two similar sets must share one of their rarest members, so no other pair need be compared.
        by_rarity = sorted(tool.meanings, key=lambda meaning: (frequency[meaning], meaning))
        rarest = by_rarity[: len(by_rarity) - math.floor(SIMILAR * len(by_rarity)) + 1]
        candidates = (other for meaning in rarest for other in earlier[meaning])
        if twin := next((other for other in candidates if _are_confusable(tool, other)), None):
            yield Finding(
                "warning",
                "overlap",
                ("tools", tool.name, "description"),
                f"it is much like that of {twin.name}, and {min(tool.agents & twin.agents)} has both",
                f'Merge the two, or say how they differ, as in "For ..., use {twin.name} instead".',
            )
        for meaning in rarest:
            earlier[meaning].append(tool)


def _read(name: str, description: str, agents: frozenset[str]) -> _Described:
    meanings = meanings_in(description)
    mentions = frozenset(filter(is_compound, identifiers_in(description)))
    return _Described(name, meanings, meanings & meanings_in(name), mentions, agents)


def _are_confusable(one: _Described, other: _Described) -> bool:
    # "Move to Won" and "Move to Lost" differ in one word, but it is the word that each is named after.
    if one.subject - other.meanings and other.subject - one.meanings:
        return False
    if one.agents.isdisjoint(other.agents) or one.name in other.mentions or other.name in one.mentions:
        return False
    return len(one.meanings & other.meanings) >= SIMILAR * len(one.meanings | other.meanings)
