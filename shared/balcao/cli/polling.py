"""How long to wait between looks at work that the stack is doing."""

from collections.abc import Iterator

FIRST_POLL_SECONDS = 0.025
POLL_SECONDS = 0.2


def poll_pauses() -> Iterator[float]:
    """Short at first, so that quick work is seen at once."""
    pause = FIRST_POLL_SECONDS
    while True:
        yield pause
        pause = min(pause * 2, POLL_SECONDS)
