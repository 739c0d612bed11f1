"""Handing trials out and taking their results, within a budget."""

import time
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence

from tobyqa.errors import AlreadyToldError, BudgetExhaustedError
from tobyqa.search import Pending, Plan, Search
from tobyqa.space import Params
from tobyqa.trial import SUPPLIED, Result, Trial

FIRST_HORIZON = 30


def horizon(budget: int | None, asked: int) -> int:
    """How many trials to plan for. Without a budget, the plan doubles whenever it runs out."""
    return FIRST_HORIZON << (asked // FIRST_HORIZON).bit_length() if budget is None else budget


def next_trial(
    search: Search, number: int, asked: int, budget: int | None, given: Params | None
) -> Pending:
    """Opens the trial that the rules propose, or one with the `given` parameters."""
    if search.plan.budget != horizon(budget, asked):
        search.replan(horizon(budget, asked))
    pending = search.given(number, given) if given else search.propose(number)
    search.open(pending)
    return pending


def check_budget(budget: int | None, asked: int) -> None:
    if budget is not None and asked >= budget:
        raise BudgetExhaustedError(
            f"all {budget} trials of the budget have been asked for; loop `while opt.remaining`"
        )


def check_pending(number: int, pending: Container[int], count: int) -> None:
    if number not in pending:
        if 0 <= number < count:
            raise AlreadyToldError(f"trial {number} has been told already")
        raise ValueError(f"trial {number} was never asked for")


class Study(ABC):
    """Where an optimizer keeps its trials. One thread at a time may use it."""

    @property
    @abstractmethod
    def search(self) -> Search:
        """With every trial so far."""

    @property
    @abstractmethod
    def assume(self) -> Params:
        """The values of the parameters that an earlier result does not give."""

    @abstractmethod
    def counts(self) -> tuple[int, int, int]:
        """How many trials have been asked for, are pending, and wait to be handed out again."""

    @abstractmethod
    def params(self, number: int) -> Params:
        """Of a pending trial."""

    @abstractmethod
    def ask(self, budget: int | None, lease: float | None, given: Params | None = None) -> Trial:
        """A trial that has lost its worker, or else a new one."""

    @abstractmethod
    def tell(self, number: int, result: Result) -> None: ...

    @abstractmethod
    def add(self, results: Sequence[tuple[Params, Result]]) -> None:
        """All of them, or none."""

    @abstractmethod
    def release(self, number: int) -> None:
        """Let a trial be handed out again."""

    @abstractmethod
    def close(self) -> None: ...


class MemoryStudy(Study):
    def __init__(self, plan: Plan, assume: Params) -> None:
        self._search, self._assume = Search(plan), assume
        self._asked = 0
        self._until: dict[int, float] = {}  # when pending trials are to be handed out again

    @property
    def search(self) -> Search:
        return self._search

    @property
    def assume(self) -> Params:
        return self._assume

    def counts(self) -> tuple[int, int, int]:
        return self._asked, len(self._search.pending), len(self._free())

    def params(self, number: int) -> Params:
        check_pending(number, self._search.pending, self._search.count)
        return self._search.pending[number].trial.params

    def ask(self, budget: int | None, lease: float | None, given: Params | None = None) -> Trial:
        search = self._search
        if not given and (free := self._free()):
            trial = search.pending[free[0]].trial
            del self._until[trial.number]
        else:
            check_budget(budget, self._asked)
            trial = next_trial(search, search.count, self._asked, budget, given).trial
            self._asked += 1
        if lease is not None:
            self._until[trial.number] = time.time() + lease
        return trial

    def tell(self, number: int, result: Result) -> None:
        check_pending(number, self._search.pending, self._search.count)
        self._search.close(number, *result)
        self._until.pop(number, None)

    def add(self, results: Sequence[tuple[Params, Result]]) -> None:
        search = self._search
        search.check_results([result for _, result in results])
        for number, (params, result) in enumerate(results, start=search.count):
            search.open(search.foreign(number, params, SUPPLIED))
            search.close(number, *result)

    def release(self, number: int) -> None:
        if number in self._search.pending:
            self._until[number] = 0.0

    def close(self) -> None:
        """It holds nothing but memory."""

    def _free(self) -> list[int]:
        return sorted(number for number, until in self._until.items() if until <= time.time())
