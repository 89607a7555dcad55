"""The way to the user's function, which runs outside our processes."""

from typing import Protocol


class InvokeFailed(Exception):
    """The message is for the model, and holds nothing that the function wrote."""

    def __init__(self, what: str, *, may_have_run: bool, may_pass: bool) -> None:
        super().__init__(what)
        self.may_have_run, self.may_pass = may_have_run, may_pass


class Invoker(Protocol):
    def invoke(self, function: str, event: bytes, seconds: float) -> bytes:
        """Tries exactly once, and gives what the function returned. Raises InvokeFailed."""
