"""A WhatsApp number in the workspace file."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta

from balcao.errors import Problem
from balcao.net.transport import origin_of
from balcao.spec import SecretRef, SecretUse, Spec

DEFAULT_GRAPH_URL = "https://graph.facebook.com/v26.0"


class WhatsAppSpec(Spec, frozen=True):
    type: Literal["whatsapp_cloud"]
    agent: str
    phone_number_id: Annotated[str, Meta(pattern=r"^[0-9]+$", max_length=32)]
    access_token: SecretRef
    app_secret: SecretRef
    verify_token: SecretRef
    graph_url: str = DEFAULT_GRAPH_URL

    def problems(self) -> Iterator[Problem]:
        try:
            origin_of(self.graph_url)
        except ValueError as error:
            yield Problem(("graph_url",), str(error))

    def secrets(self) -> Iterator[SecretUse]:
        yield SecretUse(("access_token",), self.access_token, origin_of(self.graph_url))
        # These two only check what arrives and are never sent, so they have no origin.
        yield SecretUse(("app_secret",), self.app_secret, "")
        yield SecretUse(("verify_token",), self.verify_token, "")
