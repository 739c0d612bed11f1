"""The default rules: they ask for no noise level, ridge or drift rate."""

from tobyqa.rules.adaptive.wide import Wide as Adaptive

__all__ = ["Adaptive"]
