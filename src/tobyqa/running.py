"""The loop of ask, evaluate and tell, and what it does when the objective raises.

An exception may mean a bad point, which costs a trial, or an objective that cannot work at all,
which must not cost the budget. Where the second is likely, the trial is held back untold until
another one shows which it was.
"""

import logging
import math
import threading
from collections.abc import Callable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from tobyqa.errors import AlreadyToldError, BudgetExhaustedError
from tobyqa.trial import SUPPLIED, Trial

if TYPE_CHECKING:
    from tobyqa.optimizer import Optimizer

# These say that the objective's code is wrong, not that a point is bad.
BUGS = (AssertionError, AttributeError, ImportError, LookupError, NameError, SyntaxError, TypeError)

# Exceptions in a row that end a run in which nothing has worked yet.
SAME_OS_ERRORS = 5
LEAST_PATIENCE, MOST_PATIENCE = 10, 50  # between them, a third of the budget
# Later, a run of exceptions this unlikely makes us repeat a trial that has worked.
UNLIKELY, SHORTEST_RUN = 1e-5, 3
RATE_TRIALS = 300  # the latest ones, which give the rate of failure

logger = logging.getLogger("tobyqa")


class Runner:
    """Several threads may `work` at once. Whoever made it calls `finish` when they have ended."""

    def __init__(
        self,
        optimizer: "Optimizer",
        objective: Callable[[Trial], Any],
        catch: bool = True,
        patience: int | None = None,
        fatal: type[Exception] = Exception,
    ) -> None:
        self._optimizer, self._objective = optimizer, objective
        self._catch, self._patience, self._fatal = catch, patience, fatal
        self._lock = threading.RLock()
        self._errors: list[Exception] = []  # since the objective last returned
        self._held: list[int] = []
        self._control: Trial | None = None  # to be repeated next
        self._has_returned = False
        self.stopped = False

    def work(self, after: Callable[[], bool] = lambda: False) -> None:
        while not self.stopped:
            with self._lock:
                control, self._control = self._control, None
            held = []
            try:
                trial = self._optimizer.ask(control.params if control else None)
                held.append(trial.number)
                self._try(trial, is_control=control is not None)
                if after():
                    self.stopped = True
            except BaseException as error:
                if isinstance(error, BudgetExhaustedError) and not held:
                    if control:
                        continue  # there may still be trials to hand out again
                    return
                self.stopped = True
                self._release(*held)
                raise

    def finish(self) -> None:
        cut_short = self.stopped or self._has_returned
        if self._held and not cut_short and (len(self._held) > 1 or not self._history()[0]):
            self._release()
            raise self._gave_up()
        self._tell_held()

    def _try(self, trial: Trial, is_control: bool) -> None:
        try:
            outcome = self._objective(trial)
        except Exception as error:
            if not self._catch or isinstance(error, BUGS):
                raise
            with self._lock:
                self._take_error(trial, error, is_control)
            return
        paired = isinstance(outcome, tuple) and len(outcome) == 2
        value, constraints = (
            outcome if paired and isinstance(outcome[1], Mapping) else (outcome, {})
        )
        self._tell(trial, value, constraints)

    def _tell(self, trial: Trial, value: Any, constraints: Mapping[str, Any]) -> None:
        with self._lock:
            self._tell_held()
            self._errors, self._has_returned = [], True
            self._record(trial.number, value, constraints)

    def _record(self, number: int, value: Any, constraints: Mapping[str, Any]) -> None:
        try:
            self._optimizer.tell(number, value, constraints=constraints)
        except AlreadyToldError:  # by hand, or by a worker whose lease had ended
            logger.warning("Trial %d has been told meanwhile, so %r is not used.", number, value)

    def _take_error(self, trial: Trial, error: Exception, is_control: bool) -> None:
        if self.stopped:  # another worker has ended the run, perhaps by ending this trial
            self._optimizer.release(trial)
            return
        logger.warning("Trial %d failed: %r", trial.number, error)
        if not isinstance(error, self._fatal):
            self._tell(trial, math.nan, {})
            return
        for earlier in self._errors[-1:]:
            earlier.__traceback__ = None  # its frames may hold a model that filled the memory
        self._errors.append(error)
        worked, rate = self._history()
        if is_control or (not worked and len(self._errors) >= self._first_patience()):
            raise self._gave_up()
        self._held.append(trial.number)
        if worked and not isinstance(error, OSError):
            self._tell_held()
        unlikely = max(math.ceil(math.log(UNLIKELY) / math.log(rate)), SHORTEST_RUN)
        if worked and len(self._errors) >= (self._patience or unlikely):
            self._control = worked

    def _history(self) -> tuple[Trial | None, float]:
        """The latest trial in today's space that gave a value, and the rate of failure before."""
        space, earlier = self._optimizer.space, reversed(self._optimizer.log)
        for trial in earlier:
            if trial.kind != SUPPLIED and not trial.failed and space.holds(trial.params):
                failed = [each.failed for each in islice(earlier, RATE_TRIALS)]
                return trial, (sum(failed) + 1) / (len(failed) + 3)
        return None, 0.5

    def _first_patience(self) -> int:
        if self._patience:
            return self._patience
        first, budget = self._errors[0], self._optimizer.budget
        if isinstance(first, OSError) and all(str(e) == str(first) for e in self._errors):
            return SAME_OS_ERRORS
        return min(max(budget // 3, LEAST_PATIENCE), MOST_PATIENCE) if budget else LEAST_PATIENCE

    def _gave_up(self) -> Exception:
        error = self._errors[-1]
        error.add_note(
            f"tobyqa stopped after {len(self._errors)} exceptions in a row, and kept the rest of "
            "the budget. If the objective only fails in part of the space, raise `patience`."
        )
        return error

    def _tell_held(self) -> None:
        while self._held:
            self._record(self._held[0], math.nan, {})
            del self._held[0]

    def _release(self, *numbers: int) -> None:
        with self._lock:
            held, self._held = self._held, []
        for number in (*held, *numbers):
            self._optimizer.release(number)
