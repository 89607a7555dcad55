"""The ways an HTTP tool presents its secret."""

from binascii import b2a_base64
from typing import Annotated

from msgspec import Meta

from balcao.spec import SecretRef, Spec

HeaderName = Annotated[
    str,
    Meta(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$",
        max_length=100,
        description="A header's name has only letters without accents, digits, -, _ and dots.",
    ),
]


class BearerAuth(Spec, frozen=True, tag_field="type", tag="bearer"):
    secret: SecretRef

    @property
    def header(self) -> str:
        return "Authorization"

    def header_value(self, secret: str) -> str:
        return f"Bearer {secret}"


class BasicAuth(Spec, frozen=True, tag_field="type", tag="basic"):
    """The secret is the password. With no username it is the user name, as many payment APIs ask."""

    secret: SecretRef
    username: Annotated[str, Meta(pattern=r"^[^:]*$", description="A user name has no colon.")] = ""

    @property
    def header(self) -> str:
        return "Authorization"

    def header_value(self, secret: str) -> str:
        pair = f"{self.username}:{secret}" if self.username else f"{secret}:"
        return f"Basic {b2a_base64(pair.encode(), newline=False).decode()}"


class ApiKeyAuth(Spec, frozen=True, tag_field="type", tag="api_key"):
    secret: SecretRef
    header: HeaderName = "X-API-Key"
    prefix: Annotated[
        str, Meta(pattern=r"^[!-~]*$", description="One word that goes before the key, such as Token.")
    ] = ""

    def header_value(self, secret: str) -> str:
        return f"{self.prefix} {secret}".lstrip()


Auth = BearerAuth | BasicAuth | ApiKeyAuth
