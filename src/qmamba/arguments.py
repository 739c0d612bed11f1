"""Limits and checks that the public functions share."""

from numbers import Integral

MOST_DECISIONS = 10**8  # trajectories × generations; twenty times the paper's, and about 7 GB


def check_counts(least: int, **counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")
