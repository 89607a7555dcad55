"""Meta's limits, which the channel keeps to and the simulator enforces."""

MAX_TEXT_LENGTH = 4096
MAX_REFERENCE_LENGTH = 512
WINDOW_SECONDS = 24 * 3600


def text_length(text: str) -> int:
    """In UTF-16 units, where most emoji count twice: the stricter reading of Meta's "characters"."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
