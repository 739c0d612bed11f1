"""When each trial of a study took place."""

from collections.abc import Callable
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from tobyqa.clock import Clock, Time, as_time

TimeOf = Callable[[FrozenTrial], Any]


class Times:
    """A trial that has not completed may not have noted its time. It keeps the study's pace."""

    def __init__(self, time_of: TimeOf | None) -> None:
        self._time_of = time_of
        self.finished: dict[int, Time] = {}
        self._noted: list[int] = []  # the first and the last trial that gave a time of its own
        self._clock: Clock | None = None

    def add(self, trial: FrozenTrial) -> bool:
        """False if it has no time, and there is no clock yet to place it on."""
        number, noted = trial.number, self._read(trial)
        if noted is not None:
            self._clock = self._clock or Clock(noted)
            self._clock.check(noted)
            self._noted = [min([number, *self._noted]), max([number, *self._noted])]
        if self._noted:
            self.finished[number] = self._at_pace(number) if noted is None else noted
        return bool(self._noted)

    def elapsed(self, trial: FrozenTrial) -> float:
        """Since the first trial that was added. This one may still be running."""
        assert self._clock is not None
        time = self.finished[trial.number] if trial.number in self.finished else self._read(trial)
        return self._clock.elapsed(self._at_pace(trial.number) if time is None else time)

    def _read(self, trial: FrozenTrial) -> Time | None:
        if self._time_of is None:
            return float(trial.number)
        if trial.state == TrialState.COMPLETE:
            if (time := as_time(self._time_of(trial))) is None:
                raise ValueError(f"`time` gave None for the completed trial {trial.number}")
            return time
        try:
            return as_time(self._time_of(trial))
        except (AttributeError, LookupError, TypeError, ValueError):
            return None

    def _at_pace(self, number: int) -> Time:
        first, last = self._noted
        times: Any = self.finished
        return times[last] + (times[last] - times[first]) * (number - last) / (last - first or 1)
