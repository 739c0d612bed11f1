"""What the completed trials show about the way from a report to the final value."""

import math
from bisect import bisect, insort
from dataclasses import dataclass

import numpy as np
from optuna.trial import FrozenTrial

from tobyqa.arrays import Array
from tobyqa.outliers import credible

NEIGHBOURS = 60  # the completed trials nearest in time, which keeps the cost flat
NOISE_LEVELS = np.geomspace(1e-6, 2, 48)  # in spreads of the data
CURVATURE = 0.5  # the misfit grows by this share for each spread beyond the completed reports


@dataclass(frozen=True, eq=False)
class Curve:
    number: int
    time: float
    steps: Array
    reports: Array
    final: float

    def at(self, step: int) -> float:
        return float(np.interp(step, self.steps, self.reports))


class Curves:
    def __init__(self) -> None:
        self._curves: list[Curve] = []

    def __len__(self) -> int:
        return len(self._curves)

    def add(self, trial: FrozenTrial, time: float) -> None:
        reports = sorted(p for p in trial.intermediate_values.items() if math.isfinite(p[1]))
        if reports and trial.value is not None and math.isfinite(trial.value):
            steps, values = np.array(reports).T
            curve = Curve(trial.number, time, steps, values, trial.value)
            insort(self._curves, curve, key=lambda each: each.number)

    def near(self, number: int, step: int, sign: float) -> tuple[list[Curve], Array, Array]:
        """Some curves, with their reports at this step and final values. Huge ones are left out."""
        middle = bisect(self._curves, number, key=lambda each: each.number)
        start = max(min(middle - NEIGHBOURS // 2, len(self._curves) - NEIGHBOURS), 0)
        curves = self._curves[start : start + NEIGHBOURS]
        reports = np.array([curve.at(step) for curve in curves])
        finals = np.array([curve.final for curve in curves])
        kept = credible(sign * reports, gap=100) & credible(sign * finals, gap=100)
        return (
            [c for c, keep in zip(curves, kept, strict=True) if keep],
            reports[kept],
            finals[kept],
        )

    def final_value(self, trial: FrozenTrial, time: float, sign: float) -> tuple[float, float]:
        """What a pruned trial would have ended at, and its standard error; NaN if nothing tells.

        The final value is a line in the report and in time, and until the trials show otherwise it
        moves one for one with the report. `sign` turns values into losses.
        """
        step = trial.last_step
        if step is None or not math.isfinite(report := trial.intermediate_values[step]):
            return math.nan, 0.0
        curves, reports, finals = self.near(trial.number, step, sign)
        if len(curves) < 2:
            return math.nan, 0.0
        times = np.array([curve.time for curve in curves])
        spread = max(finals.std(), (finals - reports).std()) or abs(report - reports[0]) or 1.0
        slopes = [max(1.0, finals.std() / (reports.std() or np.inf)), spread / (times.std() or 1)]
        fit = regress(np.column_stack([reports, times]), finals - reports, slopes, spread)
        # No worse report promises a better end, whatever a few trials suggest.
        shift = np.array([report - reports.mean(), time - times.mean()])
        value = finals.mean() + np.maximum(fit.slopes + np.array([1, 0]), [0, -np.inf]) @ shift
        beyond = max(report - reports.max(), reports.min() - report, 0) / (reports.std() or np.inf)
        misfit = fit.noise**2 * (1 + 1 / len(curves)) + shift @ fit.covariance @ shift
        return float(value), math.sqrt(misfit) * (1 + CURVATURE * beyond)


@dataclass(frozen=True)
class Fit:
    slopes: Array
    covariance: Array
    noise: float


def regress(inputs: Array, targets: Array, slopes: list[float], spread: float) -> Fit:
    """Bayesian linear regression with a free level, averaged over the unknown size of the noise.

    `slopes` are their prior standard deviations, and `spread` is the scale of the targets.
    """
    scales = np.array(slopes) / spread
    rows, values = (inputs - inputs.mean(axis=0)) * scales, (targets - targets.mean()) / spread
    squares, axes = np.linalg.eigh(rows.T @ rows)
    squares, along = squares.clip(min=0), axes.T @ rows.T @ values
    noises = NOISE_LEVELS[:, None] ** 2
    means, variances = along / (squares + noises), noises / (squares + noises)
    misfits = ((values - means @ (rows @ axes).T) ** 2).sum(axis=1) / noises[:, 0]
    costs = misfits + (means**2).sum(axis=1) - np.log(variances).sum(axis=1)
    # One degree of freedom goes to the level, and one to a prior that is even in the noise.
    costs += (len(values) - 2) * np.log(noises[:, 0])
    weights = np.exp((costs.min() - costs) / 2)
    weights /= weights.sum()
    mean = weights @ means
    covariance = np.diag(weights @ variances) + (means - mean).T * weights @ (means - mean)
    back = np.array(slopes)[:, None] * axes
    return Fit(back @ mean, back @ covariance @ back.T, spread * math.sqrt(weights @ noises[:, 0]))
