"""Splits a pasted command into words as a shell would, but expands and runs nothing."""

import re

from balcao.errors import Invalid

_PIECE = re.compile(
    r"""(?P<joined>\\\r?\n)
    |(?P<space>(?:[ \t\r\n\xa0]|[\\^`][ \t]*\r?\n)[ \t]*)
    |'(?P<single>[^']*)'
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'
    |"(?P<double>(?:[^"\\]|\\.)*+)"
    |\\(?P<escaped>.)
    |(?P<unclosed>['"])
    |(?P<end>[|;]|&&|(?<=\s)[12]?>)
    |(?P<plain>\w+|.)""",
    re.VERBOSE | re.DOTALL,
)
_ANSI_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|([0-3]?[0-7]{1,2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_ANSI_LETTERS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


def split_command(text: str) -> tuple[list[str], bool]:
    """The words of the first command, and whether a pipe or another command follows it."""
    if re.match(r"""[^'"]*\^\"""", text):
        # A browser's copy for the Windows prompt, where ^ escapes anything, even the quotes.
        text = re.sub(r"\^(?:\r?\n|(.))", lambda found: found[1] or "", text)
    words: list[str] = []
    pieces: list[str] = []
    position, is_cut_short = 0, False
    while piece := _PIECE.match(text, position):
        kind, position = piece.lastgroup or "", piece.end()
        if kind == "unclosed":
            raise Invalid("The command has a quote that is never closed.")
        if kind == "end":
            is_cut_short = bool(text[position:].strip())
            break
        if piece[0] == "#" and not pieces:
            position = text.find("\n", position) % (len(text) + 1)
        elif kind == "space":
            words += ["".join(pieces)] if pieces else []
            pieces = []
        elif kind != "joined":
            pieces.append(_unquoted(kind, piece[kind]))
    return words + (["".join(pieces)] if pieces else []), is_cut_short


def _unquoted(kind: str, text: str) -> str:
    if kind == "double":
        return re.sub(r"""\\(?:\r?\n|([$`"\\]))""", lambda found: found[1] or "", text)
    if kind != "ansi":
        return text
    # Browsers write a character as its UTF-8 bytes, as one Latin-1 byte, or as two halves of a UTF-16 pair.
    decoded = _ANSI_ESCAPE.sub(_ansi_character, text)
    decoded = re.sub("[\U000f0080-\U000f00ff]+", _from_bytes, decoded)
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _ansi_character(escape: re.Match[str]) -> str:
    hexadecimal, octal, unit, letter = escape.groups()
    if letter:
        return _ANSI_LETTERS.get(letter, escape[0])
    if unit:
        return chr(int(unit, 16))
    byte = int(hexadecimal, 16) if hexadecimal else int(octal, 8)
    # Parked among the private-use characters until the bytes beside it are known.
    return chr(byte if byte < 0x80 else 0xF0000 + byte)


def _from_bytes(parked: re.Match[str]) -> str:
    data = bytes(ord(character) & 0xFF for character in parked[0])
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")
