"""Reads a curl command's options. No message quotes an option's value, which may be a credential."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from balcao.drafts.imports.shell import split_command
from balcao.drafts.imports.sketch import Inexpressible
from balcao.errors import Invalid

_SHORT = dict(
    pair.split(":")
    for pair in """X:request H:header d:data u:user G:get b:cookie A:user-agent e:referer F:form T:upload-file
    I:head s:silent S:show-error v:verbose i:include L:location g:globoff f:fail N:no-buffer #:progress-bar
    O:remote-name o:output w:write-out D:dump-header c:cookie-jar k:insecure m:max-time x:proxy E:cert
    n:netrc 4:ipv4 6:ipv6""".split()  # noqa: SIM905
)
_AS_HEADER = {"cookie": "Cookie", "user-agent": "User-Agent", "referer": "Referer"}
_DATA = {"data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json"}
_UPLOADS = {"form", "form-string", "upload-file"}
# These change only what curl prints, or ask for what a tool does anyway.
_HARMLESS_FLAGS = {
    *("silent", "show-error", "verbose", "include", "location", "globoff", "fail", "fail-with-body", "basic"),
    *("no-buffer", "progress-bar", "no-progress-meter", "remote-name", "compressed", "http1.1", "tlsv1.2"),
}
_HARMLESS_OPTIONS = {"output", "write-out", "dump-header", "cookie-jar"}
_IGNORED_FLAGS = {
    "insecure",
    "netrc",
    "ipv4",
    "ipv6",
    "http2",
    "digest",
    "ntlm",
    "location-trusted",
    "path-as-is",
}
_IGNORED_OPTIONS = {
    *("max-time", "connect-timeout", "retry", "retry-delay", "max-redirs", "proxy", "proxy-user", "resolve"),
    *("cert", "key", "cacert", "aws-sigv4"),
}
_FLAGS = {"get", "head", *_HARMLESS_FLAGS, *_IGNORED_FLAGS}
_OPTIONS = {
    *("request", "header", "user", "url", "url-query", "oauth2-bearer"),
    *(*_AS_HEADER, *_DATA, *_UPLOADS, *_HARMLESS_OPTIONS, *_IGNORED_OPTIONS),
}


class Command(Struct):
    url: str = ""
    method: str = ""
    headers: list[tuple[str, str]] = []
    data: list[str] = []
    query: list[str] = []
    user: str = ""
    is_json: bool = False
    data_is_query: bool = False
    notes: list[str] = []


def is_curl(text: str) -> bool:
    return bool(re.match(r"(?:\s*+#.*+)*+\s*+(?:[$>] +)?curl(?:\.exe)?\s", text))


def read_command(text: str) -> Command:
    """Raises Invalid or Inexpressible."""
    words, is_cut_short = split_command(re.sub(r"\A\s*[$>] +", "", text))
    command = Command(notes=["What follows the curl command was ignored."] if is_cut_short else [])
    for option, value in _options(iter(words[2 if words[:1] == ["$"] else 1 :])):
        if option in _DATA:
            command.data.append(_data(option, value))
            command.is_json |= option == "json"
        elif option in _UPLOADS:
            raise Inexpressible(
                f"--{option} sends a file or a multipart form, and a tool sends JSON or a form"
            )
        elif option in _IGNORED_FLAGS | _IGNORED_OPTIONS:
            command.notes.append(f"--{option} was ignored.")
        elif option in _AS_HEADER:
            command.headers.append((_AS_HEADER[option], value))
        else:
            _take(command, option, value)
    if not command.url:
        raise Invalid("The command has no URL.")
    return command


def _take(command: Command, option: str, value: str) -> None:
    match option:
        case "url" if command.url:
            raise Invalid("The command has more than one URL. Check its quotes, and import one at a time.")
        case "url":
            command.url = value
        case "request" | "head":
            command.method = value.upper() or "HEAD"
        case "header":
            command.headers.append(_header(value))
        case "oauth2-bearer":
            command.headers.append(("Authorization", f"Bearer {value}"))
        case "user":
            command.user = value
        case "url-query":
            command.query.append(_data("data-urlencode", value))
        case "get":
            command.data_is_query = True


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if not word.startswith("-"):
            yield "url", word
        elif word.startswith("--"):
            name, equals, attached = word[2:].partition("=")
            yield name, attached if equals and name in _OPTIONS else _value(name, words)
        else:
            for position, letter in enumerate(word[1:], 2):
                name = _SHORT.get(letter, letter)
                if name in _OPTIONS and word[position:]:
                    yield name, word[position:]
                    break
                yield name, _value(name, words)


def _value(option: str, words: Iterator[str]) -> str:
    if option in _FLAGS:
        return ""
    if option not in _OPTIONS:
        named = f" {'-' * min(len(option), 2)}{option}" if re.fullmatch("[a-z-]{1,24}|[A-Z]", option) else ""
        raise Invalid(f"The command has an option{named} that cannot be imported. Remove it.")
    if (value := next(words, None)) is None:
        raise Invalid(f"--{option} has no value.")
    return value


def _header(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"\s*([\w.-]+)\s*(?::(.*)|;)", text, re.DOTALL)
    if not found:
        raise Invalid('A header must be written as "Name: value".')
    return found[1], (found[2] or "").strip()


def _data(option: str, value: str) -> str:
    is_encoded_here = option == "data-urlencode"
    if option != "data-raw" and re.match("[^=]*@" if is_encoded_here else "@", value):
        raise Inexpressible(f"--{option} reads a file. Put the file's content in the command")
    if not is_encoded_here:
        return value
    name, content = value.split("=", 1) if "=" in value else ("", value)
    return f"{name}={quote(content, safe='')}" if name else quote(content, safe="")
