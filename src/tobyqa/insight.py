"""What the rules' model says about the objective, in the user's parameters and sign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.base import Model
from tobyqa.space import NamedSpace, Params, Space
from tobyqa.trial import Trial

Z95 = 1.96
SAMPLES, LEAST_SAMPLES = 16_384, 128  # predictions for all importances; and for each at least
BATCH = 1024  # rows predicted at once, which bounds the memory of a kernel matrix
CURVE_POINTS = 81


@dataclass(frozen=True)
class Prediction:
    """An expected value and its standard error, which leaves out the noise of one more trial."""

    value: float
    error: float

    @property
    def interval(self) -> tuple[float, float]:
        """It holds the truth 95% of the time."""
        return self.value - Z95 * self.error, self.value + Z95 * self.error


@dataclass(frozen=True)
class Curve:
    """The model along one parameter, with the others as recommended."""

    settings: list[Any]
    values: Array
    errors: Array
    recommended: Any


@dataclass(frozen=True, eq=False)
class Insight:
    space: Space
    model: Model
    sign: float  # from losses to the user's values
    answer: Params
    trials: Sequence[Trial]

    def predict(self, params: Mapping[str, Any]) -> Prediction:
        accepted = self.space.accept(params)
        point = self.space.locate(accepted)
        if point is None:
            self.space.admit(accepted)  # which names what is too far outside
        values, errors = self.model.predict(np.array([point]))
        return Prediction(self.sign * float(values[0]), float(errors[0]))

    def gain(self) -> Prediction:
        start, answer = self.space.start_point, self.space.snap(self.space.encode(self.answer))
        if np.array_equal(start, answer):
            return Prediction(0.0, 0.0)
        gains, errors = self.model.compare(start[None], answer)
        return Prediction(float(gains[0]), float(errors[0]))

    def importance(self) -> dict[str, float]:
        """Shares of Sobol's total effects: the mean square change when one parameter is redrawn."""
        kinds = self.axes.parameters
        count = max(SAMPLES // (len(kinds) + 1), LEAST_SAMPLES)
        rng = np.random.default_rng(0)
        strata = rng.permuted(np.tile(np.arange(count), (2, len(kinds), 1)), axis=2)
        units, redrawn = ((strata + rng.random(strata.shape)) / count).transpose(0, 2, 1)
        values, changes = self._at_units(units)[0], np.zeros((len(kinds), count))
        for i, kind in enumerate(kinds.values()):
            if kind.width:
                others = np.where(np.arange(len(kinds)) == i, redrawn, units)
                changes[i] = self._at_units(others)[0] - values
        changes[np.abs(changes) <= 1e-13 * np.abs(values)] = 0  # rounding, on a flat model
        effects = ((changes / (np.abs(changes).max() or 1)) ** 2).sum(axis=1)
        return dict(zip(kinds, (effects / (effects.sum() or 1)).tolist(), strict=True))

    def curves(self) -> dict[str, Curve]:
        """For each parameter that is searched, and active in the answer."""
        axes, answer, curves = self.axes, self.space.by_axis(self.answer), {}
        for i, (name, kind) in enumerate(axes.parameters.items()):
            if not kind.width or name not in answer:
                continue
            steps = np.linspace(0, 1, CURVE_POINTS)
            if kind.count and (kind.count <= CURVE_POINTS or kind.width > 1):
                steps = np.array([kind.to_unit(kind.value(k)) for k in range(kind.count)])
            units = np.tile(axes.to_unit(answer), (len(steps), 1))
            units[:, i] = steps
            values, errors = self._at_units(units)
            settings = [axes.from_unit(row)[name] for row in units]
            curves[name] = Curve(settings, self.sign * values, errors, answer[name])
        return curves

    @property
    def axes(self) -> NamedSpace:
        return self._box[0]

    @cached_property
    def _box(self) -> tuple[NamedSpace, Array]:
        return self.space.box(chain([self.answer], (trial.params for trial in self.trials)))

    def _at_units(self, units: Array) -> tuple[Array, Array]:
        axes, (low, high) = self._box
        points = low + axes.snap(axes.spread(units)) * (high - low)
        parts = [self.model.predict(points[i : i + BATCH]) for i in range(0, len(points), BATCH)]
        values, errors = map(np.concatenate, zip(*parts, strict=True))
        return values, errors
