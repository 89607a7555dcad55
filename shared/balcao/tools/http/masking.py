"""Hides a secret that the remote system repeats in its answer."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator

MASK = "[secret]"

_SHORTEST_FRAGMENT = 6
_JSON_LETTERS = {"\n": "n", "\r": "r", "\t": "t"}
_OTHER_SPELLINGS = {
    " ": r"\+",
    "+": "[- ]",  # URL-safe base64, and a query string that was decoded once too often
    "/": "_",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "'": "&apos;",
}


def masker(*secrets: str) -> Callable[[str], str]:
    """Masks each secret as it is, in base64, and with any mix of JSON, URL and HTML escapes."""
    forms = {form for secret in secrets if secret for form in (secret, *_in_base64(secret))}
    if not forms:
        return lambda text: text
    longest_first = sorted(forms, key=len, reverse=True)
    pattern = re.compile("|".join("".join(map(_any_spelling, form)) for form in longest_first))
    return lambda text: pattern.sub(MASK, text)


def _in_base64(secret: str) -> Iterator[str]:
    data = secret.encode()
    yield b64encode(data).decode()
    # Inside a longer text, the secret encodes in one of three ways, and its ends blend with its neighbours.
    for offset in range(3):
        start, end = -(-offset * 4 // 3), (offset + len(data)) * 4 // 3
        if end - start >= _SHORTEST_FRAGMENT:
            yield b64encode(bytes(offset) + data).decode()[start:end]


def _any_spelling(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code, literal = ord(character), re.escape(character)
    units = re.findall("....", character.encode("utf-16-be").hex())
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        rf"\\{{1,7}}{_JSON_LETTERS.get(character, literal)}",
        f"&#(?:0{{0,3}}{code}|x0{{0,3}}{code:x});",
        *([_OTHER_SPELLINGS[character]] if character in _OTHER_SPELLINGS else []),
    ]
    return f"(?:(?i:{'|'.join(escapes)})|{literal})"
