"""The ask/tell optimizer."""

import logging
import math
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from tobyqa.checks import real_number, whole_number
from tobyqa.insight import Prediction
from tobyqa.parameters import Parameter
from tobyqa.progress import ProgressBar
from tobyqa.rules.base import Rules
from tobyqa.rules.registry import goal_option, rules_class
from tobyqa.running import Runner
from tobyqa.search import Plan, check_constraints
from tobyqa.space import NamedSpace, Params, Space
from tobyqa.study import MemoryStudy, Study, horizon
from tobyqa.summary import Summary
from tobyqa.tables import read_table
from tobyqa.trial import Result, Trial, as_result

logger = logging.getLogger("tobyqa")


class Optimizer:
    """Finds good parameters for an objective that is noisy and drifts over time.

    >>> opt = Optimizer({"lr": Float(1e-4, 1.0, log=True)}, budget=30)
    >>> while opt.remaining:
    ...     trial = opt.ask()
    ...     opt.tell(trial, validation_loss(**trial.params))
    >>> opt.recommend()

    budget: how many trials may be asked for, over all sessions of a journal; None for no end.
    start: values for the first trial; a parameter left out starts in the middle of its range.
    goal: "final" if only the answer counts; "track" if each trial's own result does.
    journal: a file that records every trial. Opening it again resumes the run.
    assume: what earlier trials used for parameters that they do not give.
    rules: "adaptive", "trust-region", "cubic" or a Rules subclass, which gets the `options`.

    Threads may share one optimizer, and processes one journal.
    """

    def __init__(
        self,
        space: Mapping[str, Parameter] | Space,
        budget: int | None,
        seed: int | None = 0,
        *,
        start: Mapping[str, Any] | None = None,
        maximize: bool = False,
        goal: str = "final",
        journal: str | os.PathLike[str] | None = None,
        assume: Mapping[str, Any] | None = None,
        progress: bool = False,
        rules: str | type[Rules] = "adaptive",
        **options: Any,
    ) -> None:
        space = space if isinstance(space, Space) else NamedSpace(space, start)
        self.budget = None if budget is None else whole_number("budget", budget, least=1)
        seed = None if seed is None else whole_number("seed", seed, least=0)
        options |= goal_option(goal, rules)
        kind, assumed = rules_class(rules, options), _assumed(space, assume)
        plan = Plan(space, kind, options, horizon(self.budget, 0), seed, bool(maximize))
        self._study: Study
        if journal is None:
            self._study = MemoryStudy(plan, assumed)
        else:
            from tobyqa.journal.shared_study import SharedStudy  # needs POSIX; nothing else does

            self._study = SharedStudy(journal, plan, self.budget, assumed)
        search = self._study.search
        self.space, self._rules_class = search.space, type(search.rules)
        self._lock = threading.RLock()
        self._has_asked = False
        self._outside: set[str] = set()  # parameters of which the user has been told
        self._progress = ProgressBar(self.evaluated, self.budget) if progress else None

    @property
    def trials(self) -> list[Trial]:
        """Every finished trial, in the order told."""
        with self._lock:
            return list(map(_copy, self._study.search.finished))

    @property
    def log(self) -> Sequence[Trial]:
        """The same, not to be changed, at a cost that hardly grows with their number."""
        with self._lock:
            return self._study.search.finished.snapshot()

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been asked for and not told."""
        with self._lock:
            return [_copy(pending.trial) for pending in self._study.search.pending.values()]

    @property
    def remaining(self) -> Any:
        """How many more times `ask` can be called: an int, or infinity without a budget."""
        with self._lock:
            asked, _, free = self._study.counts()
        return math.inf if self.budget is None else max(self.budget - asked, 0) + free

    @property
    def evaluated(self) -> int:
        """How many of the trials asked for have been told."""
        with self._lock:
            asked, pending, _ = self._study.counts()
        return asked - pending

    @property
    def rules(self) -> Rules:
        with self._lock:
            return self._study.search.rules

    def ask(self, params: Mapping[str, Any] | None = None, *, lease: float | None = None) -> Trial:
        """The next trial, or one with the given `params`. Those that lost their worker come first.

        A trial belongs to this optimizer until it is closed or its process ends. With a `lease`,
        it is taken for that many seconds whatever becomes of them; `math.inf` is for good.
        """
        given = None if params is None else self.space.admit(params)
        if lease is not None and not (lease := real_number("lease", lease)) > 0:
            raise ValueError(f"lease must be a positive number of seconds, not {lease}")
        with self._lock:
            if not self._has_asked:
                self._has_asked = True
                self._warn_of_small_budget()
            return _copy(self._study.ask(self.budget, lease, given))

    def tell(
        self,
        trial: Trial | int,
        value: Any,
        time: Any = None,
        *,
        constraints: Mapping[str, Any] | None = None,
        control: Any = None,
    ) -> None:
        """Give the value of a trial, or of a trial's number. NaN marks a failure.

        `time` is a number or a datetime; by default, the order in which results are told.
        `constraints` are measurements by name, and the trial is feasible if all are ≤ 0.
        `control` is the value of one fixed configuration on the same data; its changes cancel.
        If this raises, the trial is still pending.
        """
        number, result = _number(trial), as_result(value, time, constraints, control)
        check_constraints(self._rules_class, result.constraints)
        with self._lock:
            if isinstance(trial, Trial):
                asked = self._study.params(number)
                if not self.space.same(trial.params, asked):
                    raise ValueError(
                        f"trial {number} was asked for with {asked}, not {trial.params}; "
                        "give a result for other parameters to `add`"
                    )
            self._study.tell(number, result)
            if self._progress:
                self._progress.show(self.evaluated, result.value)

    def release(self, trial: Trial | int) -> None:
        """Give up a pending trial without a result, so that `ask` hands it out again."""
        with self._lock:
            self._study.release(_number(trial))

    def add(
        self,
        params: Mapping[str, Any],
        value: Any,
        time: Any = None,
        *,
        constraints: Mapping[str, Any] | None = None,
        control: Any = None,
    ) -> None:
        """Bring in a result from elsewhere. It shortens the first design, and costs no budget.

        It may lie outside the space, and is then never the answer.
        """
        accepted = self.space.accept(params, self._study.assume)
        self._add([(accepted, as_result(value, time, constraints, control))])

    def add_table(
        self,
        rows: Any,
        value: str = "value",
        time: str | None = None,
        *,
        constraints: Sequence[str] = (),
        control: str | None = None,
    ) -> None:
        """`add` all rows of a DataFrame or a list of dicts, or none. Arguments name columns."""
        columns = value, time, constraints, control
        self._add(read_table(rows, self.space, self._study.assume, *columns))

    def run(
        self,
        objective: Callable[[Params], Any],
        *,
        catch: bool = True,
        patience: int | None = None,
        fatal: type[Exception] = Exception,
        after: Callable[[], bool] = lambda: False,
    ) -> None:
        """Ask, call `objective(params)` and tell, until the budget is spent or `after()` is true.

        The objective returns its value, or its value and a dict of constraints. With `catch`, an
        exception is logged and makes a failed trial, unless it points to a bug, or is of the
        kind `fatal` and comes `patience` times in a row. One that gets out leaves its trial to be
        asked for again.
        """
        patience = None if patience is None else whole_number("patience", patience, least=1)
        runner = Runner(self, lambda trial: objective(trial.params), catch, patience, fatal)
        runner.work(after)
        runner.finish()

    @property
    def has_value(self) -> bool:
        """Whether any trial in the space has finished without failing, so there is a summary."""
        with self._lock:
            return self._study.search.has_value

    def recommend(self) -> Params:
        """The best parameters, with drift and noise taken out, that meet the constraints."""
        return self.summary().recommendation()

    def predict(self, params: Mapping[str, Any]) -> Prediction:
        """What these parameters are expected to give now, and the standard error of that."""
        return self.summary().predict(params)

    def summary(self) -> Summary:
        """The recommendation, the drift, and the trials corrected for it. Print it or plot it."""
        with self._lock:
            return self._study.search.summary()

    def close(self) -> None:
        """Let others have its pending trials. Nothing is lost if this is never called."""
        with self._lock:
            self._study.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _add(self, results: list[tuple[Params, Result]]) -> None:
        with self._lock:
            self._study.add(results)
            for params, _ in results:
                for name, value in params.items():
                    if name not in self._outside and not self.space.holds({name: value}):
                        self._outside.add(name)
                        logger.warning(
                            "%r = %r is outside the search space. Such results are kept, "
                            "but never recommended.",
                            name,
                            value,
                        )

    def _warn_of_small_budget(self) -> None:
        if self._study.counts()[0] or self.budget is None:
            return
        search = self._study.search
        needed = search.rules.design_size - search.count
        if self.budget <= needed:
            warnings.warn(
                f"a budget of {self.budget} ends within the first design of {needed} trials, so no "
                "model step will be taken; raise it, pin some parameters or add earlier results",
                stacklevel=3,
            )


def _number(trial: Trial | int) -> int:
    return trial.number if isinstance(trial, Trial) else whole_number("trial", trial)


def _assumed(space: Space, assume: Mapping[str, Any] | None) -> Params:
    if assume is not None and not isinstance(assume, Mapping):
        raise TypeError(f"assume must be a dict of parameter values, not {assume!r:.80}")
    kinds = getattr(space, "parameters", {})
    if unknown := [name for name in assume or {} if name not in kinds]:
        raise ValueError(f"assume gives {unknown}, which is not in the space {list(kinds)}")
    return {name: kinds[name].accept(name, value) for name, value in (assume or {}).items()}


def _copy(trial: Trial) -> Trial:
    """What a caller does to its dicts must not change our record."""
    params, measured = dict(trial.params), (dict(trial.constraints), trial.control)
    return Trial(trial.number, params, trial.kind, trial.value, trial.time, *measured)
