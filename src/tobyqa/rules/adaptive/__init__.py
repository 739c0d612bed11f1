"""The default rules: they ask for no noise level, ridge or drift rate."""

from tobyqa.rules.adaptive.phases import Adaptive

__all__ = ["Adaptive"]
