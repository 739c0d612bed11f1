"""The ask/tell optimizer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.checks import real_number, whole_number
from tobyqa.parameters import Parameter
from tobyqa.rules.base import Estimate, Observation, Proposal, Rules
from tobyqa.rules.registry import rules_class
from tobyqa.space import NamedSpace, Params, Space
from tobyqa.trial import Trial


class Optimizer:
    def __init__(
        self,
        space: Mapping[str, Parameter] | Space,
        budget: int,
        seed: int = 0,
        *,
        start: Mapping[str, Any] | None = None,
        rules: str | type[Rules] = "adaptive",
        **options: Any,
    ) -> None:
        self.space = space if isinstance(space, Space) else NamedSpace(space, start)
        self.budget = whole_number("budget", budget, least=1)
        domain = self.space.domain(self.budget)
        self.rules = rules_class(rules, options)(domain, np.random.default_rng(seed), **options)
        self.trials: list[Trial] = []
        self._pending: dict[int, tuple[Array, Proposal]] = {}
        self._origin: float | None = None

    def ask(self) -> Trial:
        rows = [point for point, _ in self._pending.values()]
        proposal = self.rules.propose(np.array(rows).reshape(-1, len(self.space.lower)))
        point = self.space.snap(proposal.point)
        number = len(self.trials) + len(self._pending)
        self._pending[number] = point, proposal
        return Trial(number, self._decode(point), proposal.kind)

    def tell(self, trial: Trial, value: float, time: float | None = None) -> None:
        time = len(self.trials) if time is None else time
        done = Trial(trial.number, trial.params, trial.kind, real_number("value", value), time)
        self._origin = time if self._origin is None else self._origin
        point, proposal = self._pending.pop(trial.number)
        self.trials.append(done)
        seen = np.nan if done.failed else float(value)
        self.rules.observe(Observation(point, time - self._origin, seen, proposal))

    def estimate(self) -> Estimate:
        return self.rules.estimate()

    def recommend(self) -> Params:
        return self._decode(self.estimate().point)

    def _decode(self, point: Array) -> Params:
        if point.tobytes() == self.space.start_point.tobytes():
            return dict(self.space.start)
        return self.space.decode(point)
