"""A second model for when the first fails."""

from balcao.clock import Clock
from balcao.models.interface import Completion, Model, ModelError, Prompt

FIRST_SHARE = 2 / 3
"""Of the time left. A slow answer is far more common than a hung vendor, so the split is uneven."""

REST_SECONDS = 60


class WithFallback:
    def __init__(self, primary: Model, fallback: Model, clock: Clock) -> None:
        self._primary = primary
        self._fallback = fallback
        self._clock = clock
        self._primary_rests_until = 0.0

    def complete(self, prompt: Prompt, deadline: float) -> Completion:
        now = self._clock.now()
        attempts = [("primary", self._primary), ("fallback", self._fallback)]
        if now < self._primary_rests_until:
            # Otherwise every step of the turn would wait out the same outage.
            attempts.reverse()
        deadlines = (now + (deadline - now) * FIRST_SHARE, deadline)
        errors: dict[str, ModelError] = {}
        for (role, model), until in zip(attempts, deadlines, strict=True):
            try:
                return model.complete(prompt, until)
            except ModelError as error:
                errors[role] = error
                if role == "primary" and error.kind in ("unavailable", "timeout"):
                    self._primary_rests_until = self._clock.now() + REST_SECONDS
        primary, fallback = errors["primary"], errors["fallback"]
        raise ModelError(primary.kind, f"{primary} | The fallback failed too: {fallback}")
