"""A rate limit that lets a burst borrow from later."""


class Allowance:
    def __init__(self, burst: int, per_second: float) -> None:
        self._burst = burst
        self._per_second = per_second
        self._used = 0.0
        self._last_use = 0.0

    def take(self, now: float) -> bool:
        used = max(self._used - max(now - self._last_use, 0) * self._per_second, 0)
        if used + 1 > self._burst:
            return False
        self._used, self._last_use = used + 1, now
        return True
