"""What to do about each of Meta's error codes."""

from balcao.channels.interface import Failure, FailureAction
from balcao.channels.whatsapp.fields import Fields

PAIR_LIMIT = 131056
WINDOW_CLOSED = 131047

_TEMPORARY = {1, 2, 4, 80007, 130429, 131000, 131016, 131057, 133004, PAIR_LIMIT}
_TOKEN = {0, 190}
_PERMISSION = {3, 10, *range(200, 300), 131005}
_PAYMENT = {131042}
_RESTRICTED = {368, 131031, 131048, 131064}
_ACTIONS: dict[int, FailureAction] = {
    **dict.fromkeys(_TEMPORARY, "retry"),
    **dict.fromkeys(_TOKEN | _PERMISSION | _PAYMENT | _RESTRICTED, "alert_operator"),
    WINDOW_CLOSED: "use_template",
}
_MAX_REASON_LENGTH = 500


def read_failure(error: Fields, token: str = "") -> Failure | None:
    """From an error in a response or a receipt; None if it has no code. Meta may quote `token` back."""
    code = error.number("code")
    if code is None or not 0 <= code < 2**31:
        return None
    summary = error.line("message") or error.line("title") or f"error {code:.0f}"
    details = error.child("error_data").line("details")
    reason = summary if details in summary else f"{summary}: {details}"
    # The query of a gallery link is what opens the file, and reasons are stored.
    reason = " ".join("[link]" if "X-Amz-" in word else word for word in reason.split())
    if token:
        reason = reason.replace(token, "[token]")
    return Failure(int(code), reason[:_MAX_REASON_LENGTH], _ACTIONS.get(int(code), "give_up"))
