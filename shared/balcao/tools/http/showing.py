"""A request as staff may see it."""

from balcao.net.transport import Request
from balcao.tools.contract import clip
from balcao.tools.http.auth import BasicAuth, Credential
from balcao.tools.http.masking import MASK

MAX_SHOWN_CHARACTERS = 8000


def show_request(request: Request, auth: Credential | None) -> str:
    """`request` does not have its credential yet."""
    lines = [
        f"{request.method} {request.url}",
        *(f"{name}: {text}" for name, text in request.headers.items()),
    ]
    if auth:
        value = f"Basic {MASK}" if isinstance(auth, BasicAuth) else auth.header_value(MASK)
        lines.append(f"{auth.header}: {value}")
    if request.body:
        lines += ["", request.body.decode()]
    return clip("\n".join(lines), MAX_SHOWN_CHARACTERS)
