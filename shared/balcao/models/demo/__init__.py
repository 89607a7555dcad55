"""A rule-based stand-in for a model, for trying the platform with no key. It is not AI."""

from balcao.models.demo.model import DemoModel

__all__ = ["DemoModel"]
