"""Reading and writing YAML so that nothing a person typed changes its meaning on the way."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from balcao.errors import Invalid, Problem
from balcao.errors import Path as KeyPath
from balcao.validation import MAX_DEPTH

MAX_BYTES = 5_000_000
MAX_VALUES = 200_000
"""This and MAX_CHARACTERS count an anchor's content again for each alias."""
MAX_CHARACTERS = 10_000_000

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# No leading zero or plus sign: 01310 is a postcode and +5511987654321 is a phone number.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"-?(?=.*[.eE])((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_TEXT_TAG = "tag:yaml.org,2002:str"
_QUOTE_HINT = "If this is text, put it in quotes."
_NO_BREAK_SPACE = "there is a no-break space here, which YAML takes for text. Type a plain space instead."


@dataclass(slots=True)
class _Node:
    value: Any
    """A scalar, or a list or dict of nodes."""
    line: int
    key_lines: dict[str, int] = field(default_factory=dict)


class YamlFile:
    def __init__(self, path: Path, root: _Node) -> None:
        self.path = path
        self.data: Any = _plain(root)
        self._root = root

    def describe(self, problem: Problem) -> str:
        return f"{self.path}:{self.line_of(problem.path)}: {problem}"

    def line_of(self, path: KeyPath) -> int:
        """Of the deepest key on the path that exists."""
        node, line = self._root, self._root.line
        for step in path:
            if isinstance(step, str) and step in node.key_lines:
                node, line = node.value[step], node.key_lines[step]
            elif isinstance(step, int) and isinstance(node.value, list) and 0 <= step < len(node.value):
                node = node.value[step]
                line = node.line
            else:
                break
        return line


class _Mistake(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{line}: {message}")


def read_yaml(path: Path) -> YamlFile:
    """Raises Invalid, with the file and line, for a file that cannot be read as one plain document."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        return YamlFile(path, _parse(content))
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
    except _Mistake as mistake:
        raise Invalid(f"{path}:{mistake}") from None


def _parse(content: bytes) -> _Node:
    if len(content) > MAX_BYTES:
        raise _Mistake(1, f"the file is larger than {MAX_BYTES:,} bytes")
    try:
        # An accent pasted as a letter and a mark looks the same, but would not match a response's key.
        text = unicodedata.normalize("NFC", content.decode("utf-8-sig"))
        return _Builder(yaml.parse(text, Loader=yaml.CSafeLoader)).document()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _Mistake(line, "the file is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise _Mistake(line, "there is a control character here. Remove it, and save as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_mistake(error, text) from None


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> _Mistake:
    """Says where and why, without the text of the line, which may hold a secret."""
    lines = text.removesuffix("\n").split("\n")
    line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    message = f"this is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    if lines[line - 1].startswith("```"):
        return _Mistake(line, "this is a Markdown fence, not YAML. Remove the lines that start with ```.")
    # The parser notices a broken key only on the line after it.
    for number in (max(line - 1, 1), line):
        if re.match(r" *([\w-]+:|-)?\xa0", lines[number - 1]):
            return _Mistake(number, _NO_BREAK_SPACE)
    if re.match(r" *\t", lines[line - 1]):
        return _Mistake(line, f"{message}. Indent with spaces, not tabs.")
    return _Mistake(line, f"{message}. Check the indentation, and put text with : # or {{ in quotes.")


class _Builder:
    """Builds from the parser's events, so that a limit stops the reading at the line that breaks it."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, _Node] = {}
        self._values = 0
        self._characters = 0

    def document(self) -> _Node:
        _stream_start, start = next(self._events), next(self._events)
        first = next(self._events, None) if isinstance(start, yaml.DocumentStartEvent) else None
        if first is None or (isinstance(first, yaml.ScalarEvent) and not first.value and not first.style):
            raise _Mistake(1, "the file is empty")
        root = self._node(first, 0)
        _document_end, following = next(self._events), next(self._events)
        if isinstance(following, yaml.DocumentStartEvent):
            raise _Mistake(_line(following), "a second document starts here. A file holds only one.")
        return root

    def _node(self, event: Any, depth: int) -> _Node:
        line = _line(event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _Mistake(line, f"this alias (*) has no finished anchor (&) before it. {_QUOTE_HINT}")
            anchored = self._anchors[event.anchor]
            self._count_again(anchored, depth, line)
            return _Node(anchored.value, line, anchored.key_lines)
        is_scalar = isinstance(event, yaml.ScalarEvent)
        if event.tag and not (is_scalar and event.tag == _TEXT_TAG):
            raise _Mistake(line, f"tags (!) are not supported. {_QUOTE_HINT}")
        self._count(event.value if is_scalar else "", depth, line)
        if is_scalar:
            node = _Node(event.value if event.style or event.tag else _unquoted(event.value), line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = _Node([self._node(item, depth + 1) for item in self._until_end()], line)
        else:
            node = self._mapping(line, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, line: int, depth: int) -> _Node:
        mapping = _Node({}, line)
        written: dict[tuple[str, bool], int] = {}
        for event in self._until_end():
            if not isinstance(event, yaml.ScalarEvent):
                raise _Mistake(_line(event), f"a key must be plain text. {_QUOTE_HINT}")
            key, key_line = event.value, self._node(event, depth).line
            if not event.style and key != key.strip("\xa0"):
                raise _Mistake(key_line, _NO_BREAK_SPACE)
            is_merge = key == "<<" and not event.style
            if earlier := written.get((key, is_merge)):
                raise _Mistake(key_line, f'the key "{key}" is repeated. It is also on line {earlier}.')
            written[key, is_merge] = key_line
            value = self._node(next(self._events), depth)
            if is_merge:
                _merge(value, into=mapping)
            else:
                mapping.value[key], mapping.key_lines[key] = value, key_line
        return mapping

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, text: str, depth: int, line: int) -> None:
        self._values += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            raise _Mistake(line, f"this is nested more than {MAX_DEPTH} levels deep")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} keys and values or {MAX_CHARACTERS:,} characters"
            raise _Mistake(line, f"with its aliases expanded, the file has more than {limits}")

    def _count_again(self, node: _Node, depth: int, line: int) -> None:
        self._count(node.value if isinstance(node.value, str) else "".join(node.key_lines), depth, line)
        if isinstance(node.value, dict | list):
            for child in node.value.values() if isinstance(node.value, dict) else node.value:
                self._count_again(child, depth + 1, line)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _merge(sources: _Node, into: _Node) -> None:
    for source in sources.value if isinstance(sources.value, list) else [sources]:
        if not isinstance(source.value, dict):
            raise _Mistake(source.line, "<< takes an alias of keys and values, or a list of such aliases")
        for key, value in source.value.items():
            into.value.setdefault(key, value)
            into.key_lines.setdefault(key, source.key_lines[key])


def _unquoted(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) and math.isfinite(float(text)) else text


def _plain(node: _Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(child) for key, child in node.value.items()}
    return [_plain(child) for child in node.value] if isinstance(node.value, list) else node.value


class _Dumper(yaml.SafeDumper):
    """The Python emitter, because the C one escapes emoji and then gives up on block style."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML takes these three for line breaks, so they survive only as escapes.
        if re.search("[\x85\u2028\u2029]|^\xa0|\xa0$", data) or _unquoted(data) != data or _decomposed(data):
            return self.represent_scalar(_TEXT_TAG, data, style='"')
        return self.represent_scalar(_TEXT_TAG, data, style="|" if "\n" in data else None)

    def represent_dict(self, data: Any) -> yaml.MappingNode:
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=list(data) == ["env"])

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        self.allow_unicode = not _decomposed(text)  # reading composes accents, unless they are escaped
        super().write_double_quoted(text, split)
        self.allow_unicode = True


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)


def _decomposed(text: str) -> bool:
    return not unicodedata.is_normalized("NFC", text)


def dump_yaml(data: object) -> str:
    """YAML that `read_yaml` reads back as the same data."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=MAX_BYTES)
