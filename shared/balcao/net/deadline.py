"""One time limit shared by every blocking step of an exchange."""

import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def seconds_left(self) -> float:
        """Raises TimeoutError when there are none."""
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds
