"""What OpenAI's two APIs have in common."""

from binascii import b2a_base64

from msgspec import Struct

from balcao.models.interface import Image, Prompt, Usage
from balcao.models.spec import ModelSpec

MAX_CACHE_KEY_LENGTH = 64


class TokenDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


def usage_of(read: int | None, written: int | None, *details: TokenDetails | None) -> Usage:
    of_input, of_output = (detail or TokenDetails() for detail in details)
    return Usage(
        input=read or 0,
        output=written or 0,
        cache_read=of_input.cached_tokens or 0,
        cache_write=of_input.cache_write_tokens or 0,
        reasoning=of_output.reasoning_tokens or 0,
    )


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{b2a_base64(image.data, newline=False).decode()}"


def cache_key(prompt: Prompt, spec: ModelSpec) -> str | None:
    """Only for OpenAI itself: some compatible servers refuse fields that they do not know."""
    # A cut key only makes two prefixes share a machine. Its end is kept, where ids usually differ.
    return prompt.cache_key[-MAX_CACHE_KEY_LENGTH:] if prompt.cache_key and spec.at_vendor else None
