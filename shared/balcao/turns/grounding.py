"""Telling a value that came from the conversation from one that the model made up."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from balcao.names import fold
from balcao.turns.journal import Entry, Heard, Step, steps_with_results

_WORD = re.compile(r"\d+|[^\W\d_]+")


def is_grounded(value: Any, turns: Iterable[list[Entry]]) -> bool:
    """Whether each part of the value was written to us, or given by a tool that had not been told it."""
    sources = [source for entries in turns for source in _sources(entries)]
    return all(
        any(_occurs(spellings, text) and not _occurs(spellings, told) for text, told in sources)
        for spellings in _parts(value)
    )


def _sources(entries: list[Entry]) -> Iterator[tuple[str, str]]:
    """Each text, with what the model had said to get it."""
    for entry, results in steps_with_results(entries):
        if isinstance(entry, Heard):
            yield from ((remark.text, "") for remark in entry.remarks)
        elif isinstance(entry, Step):
            for index, result in results.items():
                if result.outcome.status == "ok":
                    yield result.outcome.content, entry.message.calls[index].arguments


def _parts(value: Any) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)
    elif isinstance(value, float):
        yield f"{value:.2f}", str(value).removesuffix(".0")
    elif value is not None and not isinstance(value, bool):
        yield (str(value),)


def _occurs(spellings: tuple[str, ...], text: str) -> bool:
    """As whole words, whatever the punctuation: 12345678909 is in 123.456.789-09, but 73 is not in 731."""
    words = _WORD.findall(fold(text))
    run, edges = "".join(words), {0, *accumulate(map(len, words))}
    for spelling in spellings:
        wanted = "".join(_WORD.findall(fold(spelling)))
        if wanted and any(run.startswith(wanted, edge) and edge + len(wanted) in edges for edge in edges):
            return True
    return False
