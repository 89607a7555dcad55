"""Values as small models write them: JSON, or Python's spelling of it. Nothing is evaluated."""

import re
from typing import TYPE_CHECKING, Any

from msgspec import DecodeError, json

if TYPE_CHECKING:
    import ast

MAX_NESTING = 40
JSON_WORDS = {"true": True, "false": False, "null": None}

# A string that never closes takes the rest of the text, so that nothing is scanned twice.
STRING_OR_BRACKET = r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[][{}()]"""


def end_of_brackets(text: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`, or the end of the text if none does."""
    depth = 0
    for token in re.compile(STRING_OR_BRACKET).finditer(text, start):
        depth += (token[0] in "[{(") - (token[0] in ")}]")
        if depth == 0:
            return token.end()
        if depth > MAX_NESTING:
            break
    return len(text)


def read_value(source: str) -> Any:
    """Raises ValueError."""
    try:
        return json.decode(source)
    except (DecodeError, RecursionError):
        return _value(_expression(source))


def read_arguments(source: str) -> tuple[list[Any], dict[str, Any]]:
    """The positional and named values in `(1, b="x")`. Raises ValueError."""
    import ast

    call = _expression(f"f{source}")
    if not isinstance(call, ast.Call) or not all(named.arg for named in call.keywords):
        raise ValueError("not a list of arguments")
    return list(map(_value, call.args)), {str(named.arg): _value(named.value) for named in call.keywords}


def _expression(source: str) -> "ast.expr":
    import ast

    try:
        return ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("not an expression") from None


def _value(node: "ast.expr | None") -> Any:
    import ast

    match node:
        case ast.Constant(str() as text):
            return text.encode().decode()  # Refuses half of a surrogate pair.
        case ast.Constant(int() | float() | None):
            return node.value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(word) if word in JSON_WORDS:
            return JSON_WORDS[word]
        case ast.List(items) | ast.Tuple(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
    raise ValueError("not a literal")
