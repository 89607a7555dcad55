"""Ids for calls that have no usable one. Nine letters and digits is the one shape that all vendors take."""

import os
from collections.abc import Container


def new_call_id() -> str:
    return os.urandom(5).hex()[:9]


def stand_in_id(position: int, taken: Container[str]) -> str:
    """The same on every request, so that the prompt's prefix stays cached."""
    while (call_id := f"c{position:08d}") in taken:
        position += 1
    return call_id
