"""The ask/tell optimizer."""

import logging
import math
import os
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

from tobyqa import events
from tobyqa.checks import real_number, whole_number
from tobyqa.clock import as_time
from tobyqa.errors import BudgetExhaustedError
from tobyqa.parameters import Parameter
from tobyqa.progress import ProgressBar
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import rules_class
from tobyqa.search import Plan, Search
from tobyqa.space import NamedSpace, Params, Space
from tobyqa.summary import Summary
from tobyqa.trial import Trial

# These say that the objective's code is wrong, not that a point is bad.
BUGS = (AssertionError, AttributeError, ImportError, LookupError, NameError, SyntaxError, TypeError)

logger = logging.getLogger("tobyqa")


class Optimizer:
    """Finds good parameters for an objective that is noisy and drifts over time.

    >>> opt = Optimizer({"lr": Float(1e-4, 1.0, log=True)}, budget=30)
    >>> while opt.remaining:
    ...     trial = opt.ask()
    ...     opt.tell(trial, validation_loss(**trial.params))
    >>> opt.recommend()

    budget: how many trials may be asked for, over all sessions of a journal.
    start: values for the first trial; a parameter left out starts in the middle of its range.
    journal: a file that records every trial. Opening it again resumes the run.
    rules: "adaptive", "trust-region", "cubic" or a Rules subclass, which gets the `options`.

    Threads may share one optimizer.
    """

    def __init__(
        self,
        space: Mapping[str, Parameter] | Space,
        budget: int,
        seed: int | None = 0,
        *,
        start: Mapping[str, Any] | None = None,
        maximize: bool = False,
        journal: str | os.PathLike[str] | None = None,
        progress: bool = False,
        rules: str | type[Rules] = "adaptive",
        **options: Any,
    ) -> None:
        self.space = space if isinstance(space, Space) else NamedSpace(space, start)
        self.budget = whole_number("budget", budget, least=1)
        seed = None if seed is None else whole_number("seed", seed, least=0)
        kind = rules_class(rules, options)
        plan = Plan(self.space, kind, options, self.budget, seed, bool(maximize))
        self._search = Search(plan)
        self._lock = threading.RLock()
        self._asked = 0
        self._unfinished: list[int] = []  # numbers that `ask` hands out again before any new one
        self._unwritten: list[events.Event] = []
        self._journal = None
        if journal is not None:
            from tobyqa.journal import Journal  # needs POSIX locks; nothing else here does

            self._journal = Journal(journal, self.space, plan.maximize)
            self._resume(plan, self._journal.events)
        self._progress = ProgressBar(self.evaluated, self.budget) if progress else None

    @property
    def trials(self) -> list[Trial]:
        """Every finished trial, in the order told."""
        with self._lock:
            return list(map(_copy, self._search.finished))

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been asked for and not told."""
        with self._lock:
            return [_copy(pending.trial) for pending in self._search.pending.values()]

    @property
    def remaining(self) -> int:
        """How many more times `ask` can be called."""
        return max(self.budget - self._asked, 0) + len(self._unfinished)

    @property
    def evaluated(self) -> int:
        """How many of the trials asked for have been told."""
        return self._asked - len(self._search.pending)

    @property
    def rules(self) -> Rules:
        return self._search.rules

    def ask(self) -> Trial:
        """The next trial. After a resume, those left unfinished come first."""
        with self._lock:
            if not self.remaining:
                raise BudgetExhaustedError(
                    f"all {self.budget} trials of the budget have been asked for; "
                    "loop `while opt.remaining`"
                )
            if not self._unfinished:
                self._open_next()
            if self._journal:
                self._record()  # if this fails, the same trial is handed out next time
            return _copy(self._search.pending[self._unfinished.pop(0)].trial)

    def tell(self, trial: Trial | int, value: Any, time: Any = None) -> None:
        """Give the value of a trial, or of a trial's number. NaN marks a failure.

        `time` is a number or a datetime; by default, the order in which results are told.
        If this raises, the trial is still pending.
        """
        number = trial.number if isinstance(trial, Trial) else whole_number("trial", trial)
        value, time = real_number("value", value), as_time(time)
        with self._lock:
            if number not in self._search.pending:
                known = 0 <= number < self._search.count
                cause = "has been told already" if known else "was never asked for"
                raise ValueError(f"trial {number} {cause}")
            asked = self._search.pending[number].trial.params
            if isinstance(trial, Trial) and not self.space.same(trial.params, asked):
                raise ValueError(
                    f"trial {number} was asked for with {asked}, not {trial.params}; "
                    "give a result for other parameters to `add`"
                )
            self._search.check_time(time)
            if self._journal:
                self._record(events.told(number, value, time))
            if number in self._unfinished:
                self._unfinished.remove(number)
            self._search.close(number, value, time)
            if self._progress:
                self._progress.show(self.evaluated, value)

    def add(self, params: Mapping[str, Any], value: Any, time: Any = None) -> None:
        """Bring in a result from elsewhere. It shortens the first design, and costs no budget."""
        admitted = self.space.admit(params)
        value, time = real_number("value", value), as_time(time)
        with self._lock:
            self._search.check_time(time)
            supplied = self._search.foreign(self._search.count, admitted, events.SUPPLIED)
            if self._journal:
                self._record(events.added(supplied.trial, self.space, value, time))
            self._search.open(supplied)
            self._search.close(supplied.trial.number, value, time)

    def run(
        self,
        objective: Callable[[Params], Any],
        *,
        catch: bool = True,
        after: Callable[[], bool] = lambda: False,
    ) -> None:
        """Ask, call `objective(params)` and tell, until the budget is spent or `after()` is true.

        With `catch`, an exception is logged and makes a failed trial, unless it is one of BUGS.
        One that gets out leaves its trial to be asked for again.
        """
        while self.remaining:
            trial = self.ask()
            try:
                self.tell(trial.number, _evaluate(objective, trial, catch))
            except BaseException:
                if trial.number in self._search.pending:
                    self._unfinished.insert(0, trial.number)
                raise
            if after():
                return

    @property
    def has_value(self) -> bool:
        """Whether any trial has finished without failing, so that there is a recommendation."""
        return self._search.has_value

    def recommend(self) -> Params:
        """The best parameters, with drift and noise taken out."""
        return self.summary().params

    def summary(self) -> Summary:
        """The recommendation, the drift, and the trials corrected for it. Print it or plot it."""
        with self._lock:
            return self._search.summary()

    def close(self) -> None:
        """Let another process write the journal. Nothing is lost if this is never called."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self._journal:
            raise TypeError("an optimizer with a journal cannot be copied; open the journal again")
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _resume(self, plan: Plan, recorded: list[events.Event]) -> None:
        search = events.replay(plan, recorded)
        if search is None:
            search, self._unwritten = events.restart(plan, recorded), [events.RESTART]
            logger.warning(
                "The seed, budget, settings or code differ from those that wrote the journal. "
                "All its %d trials are used, but new ones will differ from an unbroken run's.",
                search.count,
            )
        self._search, self._asked = search, events.count_asked(recorded)
        self._unfinished = list(search.pending)

    def _open_next(self) -> None:
        if not self._asked:
            self._warn_of_small_budget()
        pending = self._search.propose(self._search.count)
        self._search.open(pending)
        self._asked += 1
        self._unfinished.append(pending.trial.number)
        if self._journal:
            self._unwritten.append(events.asked(pending.trial, self.space))

    def _record(self, *new: events.Event) -> None:
        assert self._journal is not None
        self._journal.append(*self._unwritten, *new)
        self._unwritten = []

    def _warn_of_small_budget(self) -> None:
        needed = self.rules.design_size - self._search.count
        if self.budget <= needed:
            warnings.warn(
                f"a budget of {self.budget} ends within the first design of {needed} trials, so no "
                "model step will be taken; raise it, pin some parameters or add earlier results",
                stacklevel=4,
            )


def _copy(trial: Trial) -> Trial:
    """What a caller does to its dict must not change our record."""
    return replace(trial, params=dict(trial.params), constraints=dict(trial.constraints))


def _evaluate(objective: Callable[[Params], Any], trial: Trial, catch: bool) -> Any:
    try:
        return objective(trial.params)
    except Exception as error:
        if not catch or isinstance(error, BUGS):
            raise
        logger.warning("Trial %d failed: %r", trial.number, error)
        return math.nan
