"""What the benchmark asks of each contender."""

import reprlib
from typing import Protocol

Figures = dict[str, float]
"""One process's results, by the keys of `report.MEASURES`."""


class Contender(Protocol):
    name: str

    def run(self, turns: int) -> Figures:
        """Plays this many turns in one fresh process."""


class InvalidRun(Exception):
    """A contender did not do the whole workload, so its figures would mean nothing."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise InvalidRun(f"{what}: expected {reprlib.repr(wanted)}, found {reprlib.repr(found)}")
