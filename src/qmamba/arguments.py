"""Checks that the public functions share."""

from numbers import Integral


def check_counts(least: int, **counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")
