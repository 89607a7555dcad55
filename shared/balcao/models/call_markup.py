"""The ways in which small models write a call into their text.

The reader only moves forward, and gives up at the first call that it cannot read, so it takes linear time.
"""

import re
from typing import Any

from msgspec import json

from balcao.models.call_ids import new_call_id
from balcao.models.interface import Call, ToolSchema
from balcao.models.literals import end_of_brackets, read_arguments, read_value
from balcao.models.toolset import plain_tool, toolset_of

NAME_KEYS = ("name", "tool", "tool_name", "function", "action", "nome", "ferramenta")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input", "tool_input")
TRANSLATED_ARGUMENT_KEYS = ("argumentos", "parametros", "parâmetros")
WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "function")

NAME = r"[\w.-]{1,128}+"
WRAPPER = r"(?:tool_?calls?|function_?calls?|tool_use|tool_code)"
OPENER = rf"<\|?{WRAPPER}\|?>|\[TOOL_CALLS\]|<\|python_tag\|>|```{WRAPPER}"
ELEMENT = rf"""<(?:function|invoke)(?:=|\s++name=)["']?(?P<element>{NAME})["']?>"""
INVENTED_RESULT = r"<tool_(?:response|result|output)s?>|\[TOOL_RESULTS\]"

CANDIDATE = re.compile(
    rf"(?P<opener>{OPENER})|{ELEMENT}|(?P<result>{INVENTED_RESULT})|<(?P<tag>{NAME})\s?/?>"
    rf"""|(?P<object>\{{)(?=\s*+(?:["']|\w++\s*+:))"""
    rf"|(?<![\w.-])(?P<word>{NAME})(?:(?=\()|(?:\[ARGS\]|\s++Action Input:|:)?\s*+(?=\{{))",
    re.IGNORECASE,
)
MARKUP = re.compile(
    rf"{OPENER}|{INVENTED_RESULT}|</?{WRAPPER}\b|<tool_c\w*+$|\[ARGS\]|</(?:function|invoke|parameter)>"
    r"|<(?:function|invoke|parameter)(?:=|\s++name=)|<[|｜][\w▁]++[|｜>]",
    re.IGNORECASE,
)
# The remaining patterns are compiled only when a text needs them.
AFTER_OPENER = rf"\s*+(?:```\w*+\s*+)?(?:\[\s*+)?(?:print\()?(?:(?P<word>{NAME})(?:\[ARGS\])?\s*+)?"
PARAMETER = (
    rf"""\s*+(?:<parameter(?:=|\s++name=)["']?({NAME})["']?>|<arg_key>({NAME})</arg_key>\s*+<arg_value>"""
    rf"|<({NAME})>)"
)
QUOTED_NAME = rf"""["']({NAME})"""
CALLED_WITH_NAMES = rf"""(?<![\w.-])({NAME})\(\s*+(?:\w++\s*+=|\{{)"""
LEAD_IN = r"(?:```\w*+|Action:|print\(|[\s\[`])*+"
LEAD_OUT = r"[ \t)\]`;.]*+(?:\r?\n|$|,\s*+[\w.-]++\()"
MAX_LEAD_IN = 40


class Unreadable(ValueError):
    """The text holds something meant as a call, or other markup that no customer should see."""


def split_calls(text: str, tools: tuple[ToolSchema, ...]) -> tuple[str, tuple[Call, ...]]:
    """The prose before the first call, and the calls. What follows a call is guesswork, and is dropped."""
    try:
        return _Reader(text, tools).read()
    except (ValueError, RecursionError):
        raise Unreadable from None


class _Reader:
    def __init__(self, text: str, tools: tuple[ToolSchema, ...]) -> None:
        self._text = text
        self._at = 0
        self._tools = toolset_of(tools)
        self._offered = {**{tool.name: tool for tool in tools}, **self._tools.by_alias}
        self._calls: dict[tuple[str, str], Call] = {}

    def read(self) -> tuple[str, tuple[Call, ...]]:
        prose = self._text
        while (found := CANDIDATE.search(self._text, self._at)) and not found["result"]:
            self._at = found.end()
            had_calls = bool(self._calls)
            self._read_candidate(found)
            if self._calls and not had_calls:
                prose = self._text[: self._lead_in(found.start())].strip()
        if MARKUP.search(prose) or (self._calls and not self._offered):
            raise Unreadable
        return prose, tuple(self._calls.values())

    def _read_candidate(self, found: re.Match[str]) -> None:
        if found["opener"]:
            self._read_marked()
        elif found["element"] or found["tag"] in self._offered:
            self._read_element(found["element"] or found["tag"])
        elif found["object"]:
            self._at = found.start()
            self._read_unmarked_object()
        elif name := self._offered_name(found["word"] or ""):
            if self._next_is("("):
                self._read_unmarked_function(name, found.start())
            elif found[0].rstrip().endswith("Action Input:"):
                self._read_element(name)
            else:
                self._read_named_object(name)

    def _read_marked(self) -> None:
        """After a marker, anything but a call is a broken call."""
        name = self._take(AFTER_OPENER)["word"]
        if name and self._next_is("("):
            self._add_function(self._offered_name(name) or name, self._take_brackets())
        elif name and self._next_is("{", "<arg_key>", "</"):
            self._read_element(name)
        elif self._next_is("{"):
            if not self._add_object(read_value(self._take_brackets()), marked=True):
                raise Unreadable
        else:
            self._read_element(self._take(ELEMENT)["element"])

    def _read_element(self, name: str) -> None:
        """`<function=name>` and its like, holding either JSON or an element for each parameter."""
        if self._text.endswith("/>", 0, self._at):
            return self._add(name, {})
        self._take(r"\s*+")
        if self._next_is("{"):
            return self._add(name, read_value(self._take_brackets()))
        arguments = {}
        while found := re.compile(PARAMETER).match(self._text, self._at):
            closer = "</parameter>" if found[1] else "</arg_value>" if found[2] else f"</{found[3]}>"
            end = self._text.index(closer, found.end())
            key = found[1] or found[2] or found[3]
            arguments[key] = self._typed(name, key, self._text[found.end() : end].strip())
            self._at = end + len(closer)
        self._take(r"\s*+</")  # Without it, the text may have been cut between two parameters.
        return self._add(name, arguments)

    def _read_unmarked_object(self) -> None:
        source = self._take_brackets()
        try:
            value = read_value(source)
        except ValueError:
            return self._refuse_hidden_call(source)
        # With an object inside, it may still be a call, under keys that we do not know.
        if not self._add_object(value, marked=False) and "{" in source[1:]:
            self._refuse_hidden_call(source)
        return None

    def _read_named_object(self, name: str) -> None:
        """`name {"a": 1}` is a call only if the keys are that tool's: the name may be an everyday word."""
        start = self._at
        source = self._take_brackets()
        try:
            arguments = read_value(source)
        except ValueError:
            if re.match(r"""\{\s*+["']""", source):
                raise
            return self._refuse_hidden_call(source)
        if self._fits(name, arguments):
            return self._add(name, arguments)
        self._at = start
        return None

    def _read_unmarked_function(self, name: str, start: int) -> None:
        """`name(a=1)` is a call when it ends its line; `name()` and `name(1)`, when they also begin it."""
        source = self._take_brackets()
        lead_in = self._lead_in(start)
        begins_line = lead_in == 0 or "\n" in self._text[lead_in:start] or self._calls
        ends_line = re.compile(LEAD_OUT).match(self._text, self._at)
        if re.match(CALLED_WITH_NAMES, name + source):
            if not ends_line:
                raise Unreadable  # Mid-sentence it may be only an example, so it is neither run nor sent.
            self._add_function(name, source)
        elif begins_line and ends_line and re.match(r"""\(\s*+(?:[)\d]|[^"']*+["'])""", source):
            self._add_function(name, source)
        else:
            self._refuse_hidden_call(source)

    def _refuse_hidden_call(self, skipped: str) -> None:
        """The reader never goes back into brackets, so this is its one look inside them."""
        names = re.findall(QUOTED_NAME, skipped) + re.findall(CALLED_WITH_NAMES, skipped)
        if any(map(self._offered_name, names)) or '"arguments"' in skipped:
            raise Unreadable

    def _add_object(self, value: Any, marked: bool) -> bool:
        """Add the calls that a JSON value stands for, and say whether it stood for any."""
        if isinstance(value, list):
            added = [self._add_object(item, marked) for item in value]
            return any(added)
        if not isinstance(value, dict):
            return False
        for key in WRAPPER_KEYS:
            if isinstance(value.get(key), dict | list):
                return self._add_object(value[key], marked or key != "function")
        name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
        if name_key is None:
            # {"get_contact": {}}
            name, arguments = next(iter(value.items()), ("", None))
            is_call = len(value) == 1 and self._fits(name, arguments)
        else:
            name = self._offered_name(value[name_key]) or value[name_key]
            arguments, is_call = self._arguments_beside(name, name_key, value, marked)
        if is_call:
            self._add(name, arguments)
        return is_call

    def _arguments_beside(
        self, name: str, name_key: str, value: dict[str, Any], marked: bool
    ) -> tuple[Any, bool]:
        keys = (*ARGUMENT_KEYS, *TRANSLATED_ARGUMENT_KEYS)
        key = next((key for key in keys if key in value and key not in self._parameters(name)), None)
        key = "arguments" if "arguments" in value else key
        if key is None:
            rest = {key: item for key, item in value.items() if key != name_key}
            # Only "name" is an everyday key. Under the others a tool is meant, even with wrong parameters.
            return rest, marked or self._fits(name, rest if name_key in ("name", "nome") else {})
        # A made-up tool is still a call: the model is told that it does not exist.
        made_up = re.fullmatch(NAME, name) and (key == "arguments" or "_" in name)
        return value[key], bool(marked or name in self._offered or made_up)

    def _add_function(self, name: str, source: str) -> None:
        positional, named = read_arguments(source)
        parameters = self._parameters(name)
        if len(positional) == 1 and self._fits(name, positional[0]):
            return self._add(name, positional[0] | named)
        if len(positional) > len(parameters):
            raise Unreadable
        return self._add(name, dict(zip(parameters, positional, strict=False)) | named)

    def _add(self, name: str, arguments: Any) -> None:
        if isinstance(arguments, str) and arguments:
            arguments = read_value(arguments)
        if not isinstance(arguments or {}, dict) or not re.fullmatch(NAME, name):
            raise Unreadable
        call = self._tools.inward(Call(new_call_id(), name, json.encode(arguments or {}).decode()))
        # Models announce a call and then make it, or loop. Either way it was meant once.
        self._calls.setdefault((call.name, call.arguments), call)

    def _typed(self, name: str, key: str, text: str) -> Any:
        """XML has only text, so the schema decides whether 731 is a number."""
        schema = self._parameters(name).get(key, {})
        if any("string" in branch.get("type", ()) for branch in schema.get("anyOf", [schema])):
            return text
        try:
            return read_value(text)
        except ValueError:
            return text

    def _fits(self, name: str, arguments: Any) -> bool:
        known = self._parameters(name).keys()
        return name in self._offered and isinstance(arguments, dict) and arguments.keys() <= known

    def _parameters(self, name: str) -> dict[str, Any]:
        return plain_tool(self._offered[name]).schema["properties"] if name in self._offered else {}

    def _offered_name(self, word: str) -> str | None:
        """Models put a namespace in front: `functions.get_contact`."""
        return next((name for name in (word, word.partition(".")[2]) if name in self._offered), None)

    def _lead_in(self, start: int) -> int:
        """Where the fence, bracket or `print(` in front of a call begins."""
        lead_in = re.compile(LEAD_IN)
        earliest = range(max(start - MAX_LEAD_IN, 0), start)
        return next((at for at in earliest if lead_in.fullmatch(self._text, at, start)), start)

    def _next_is(self, *starts: str) -> bool:
        return self._text.startswith(starts, self._at)

    def _take(self, pattern: str) -> re.Match[str]:
        found = re.compile(pattern).match(self._text, self._at)
        if found is None:
            raise Unreadable
        self._at = found.end()
        return found

    def _take_brackets(self) -> str:
        start, self._at = self._at, end_of_brackets(self._text, self._at)
        return self._text[start : self._at]
