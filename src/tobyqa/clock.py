"""The user's times ⇄ numbers counted from the first result."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from tobyqa.checks import finite_number

Time = float | datetime


def as_time(time: Any) -> Time | None:
    """A plain float or datetime. A date counts from its midnight, and a duration in seconds."""
    if isinstance(time, np.datetime64 | np.timedelta64):
        time = np.nan if np.isnat(time) else time.astype(f"{time.dtype.char}8[us]").item()
    if time is None:
        return None
    if isinstance(time, str) or time != time:  # pandas's NaT passes for a datetime
        raise ValueError(f"time must be a finite number or a datetime, not {time!r}")
    if isinstance(time, datetime):
        return datetime.combine(time.date(), time.timetz())
    if isinstance(time, date):
        return datetime(time.year, time.month, time.day)
    return finite_number("time", time.total_seconds() if isinstance(time, timedelta) else time)


@dataclass(frozen=True)
class Clock:
    """Fixed by the first result's time, which is None if it came without one."""

    origin: Time | None

    @property
    def unit(self) -> str:
        if self.origin is None:
            return "trial"
        return "second" if isinstance(self.origin, datetime) else "unit of time"

    def check(self, time: Time | None) -> None:
        if _kind(time) != _kind(self.origin):
            raise ValueError(
                f"earlier results came with {_kind(self.origin)} and this one with {_kind(time)}; "
                "drift can only be measured on one clock"
            )

    def elapsed(self, time: Time) -> float:
        if isinstance(time, datetime):
            assert isinstance(self.origin, datetime)
            # Within one zone Python subtracts wall clocks, which is an hour out across summer time.
            later = time.astimezone(UTC) if time.tzinfo else time
            return (later - self.origin).total_seconds()
        assert not isinstance(self.origin, datetime)
        return time - (self.origin or 0.0)


def _kind(time: Time | None) -> str:
    if isinstance(time, datetime):
        return f"a datetime {'with' if time.tzinfo else 'without'} a time zone"
    return "no time" if time is None else "a number as the time"
