"""Checks JSON against an SDK's TypedDicts. Unlike pydantic, it refuses unknown keys and coerces nothing."""

import collections.abc
import types
import typing
from functools import cache

from typing_extensions import get_type_hints, is_typeddict


def mismatch(value, expected, path="body"):
    """A description of the first difference, or None."""
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return mismatch(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        found = [mismatch(value, option, path) for option in arguments]
        return max(found, key=len) if all(found) else None
    if is_typeddict(expected) and isinstance(value, dict):
        return _fields_mismatch(value, expected, path)
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence) and isinstance(value, list):
        return _first(mismatch(item, arguments[0], f"{path}[{i}]") for i, item in enumerate(value))
    if origin is dict and isinstance(value, dict):
        return _first(mismatch(item, arguments[1], f"{path}.{key}") for key, item in value.items())
    if origin is typing.Literal:
        fits = value in arguments
    else:
        fits = expected in (object, type(value)) or (expected is float and type(value) is int)
    return None if fits else f"{path} has the wrong type"


def _fields_mismatch(value, expected, path):
    hints = _hints(expected)
    required = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}
    if wrong := (value.keys() - hints.keys()) | (required - value.keys()):
        return f"{path} has unknown or missing {sorted(wrong)}"
    return _first(mismatch(item, hints[key], f"{path}.{key}") for key, item in value.items())


@cache
def _hints(expected):
    return get_type_hints(expected, include_extras=True)


def _first(findings):
    return next(filter(None, findings), None)
