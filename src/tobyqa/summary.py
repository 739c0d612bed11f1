"""The result of a run, for a person to read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.errors import InfeasibleError
from tobyqa.insight import Insight, Prediction
from tobyqa.space import Params
from tobyqa.trial import Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHOWN_TRIALS, SHOWN_PARAMETERS = 40, 8
LONG_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Values are in the user's own sign, and "now" is the time of the latest result."""

    params: Params  # the recommendation
    value: float  # what it is expected to give now
    drift: float  # the change of the objective per `time_unit`
    drift_error: float  # its standard error; inf if the trials cannot tell
    time_unit: str
    trials: Sequence[Trial]
    offsets: Array  # for each trial, the drift then less the drift now
    value_error: float = math.inf  # the standard error of `value`; inf if it is not known
    feasible: bool = True  # False if nothing met the constraints; `params` then comes nearest
    insight: Insight | None = None  # None if the rules have no model

    def recommendation(self) -> Params:
        """`params`, if they meet the constraints."""
        if not self.feasible:
            raise InfeasibleError(
                f"none of the {len(self.trials)} trials was found to meet the constraints; "
                "`summary().params` comes nearest"
            )
        return self.params

    @property
    def has_model(self) -> bool:
        """Whether `predict`, `gain` and `importance` can answer."""
        try:
            self._insight().model.predict(self._insight().space.start_point[None])
        except RuntimeError:  # some rules fit their model only now
            return False
        return True

    def predict(self, params: Mapping[str, Any]) -> Prediction:
        """What these parameters are expected to give now."""
        return self._insight().predict(params)

    @cached_property
    def gain(self) -> Prediction:
        """By how much `params` is better than the start. Positive is better in either sign."""
        return self._insight().gain()

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each parameter's share of the model's variation over the space."""
        return self._insight().importance()

    @property
    def corrected(self) -> Array:
        """What each trial would have given now; NaN for a failed one."""
        return np.array([math.nan if t.failed else t.value for t in self.trials]) - self.offsets

    def table(self) -> list[dict[str, Any]]:
        """A row for each trial, ready for `pandas.DataFrame` or `csv.DictWriter`.

        An inactive parameter is None.
        """
        names = dict.fromkeys(name for trial in self.trials for name in trial.params)
        limits = dict.fromkeys(name for trial in self.trials for name in trial.constraints)
        rows, controlled = [], any(trial.control is not None for trial in self.trials)
        for trial, corrected in zip(self.trials, self.corrected.tolist(), strict=True):
            row = {"number": trial.number, "kind": trial.kind, "time": trial.time}
            row |= {"value": trial.value, "corrected": corrected}
            row |= {"control": trial.control} if controlled else {}
            row |= {f"params.{k}" if k in row else k: trial.params.get(k) for k in names}
            rows.append(row | {f"constraints.{k}": trial.constraints.get(k) for k in limits})
        return rows

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Observed and corrected values against time. Needs matplotlib."""
        from tobyqa.plots import plot_trials

        return plot_trials(self, axes)

    def plot_model(self, figure: "Figure | None" = None) -> "Figure":
        """The model along each parameter, the most important first. Needs matplotlib."""
        from tobyqa.plots import plot_model

        return plot_model(self._insight(), self.importance, figure)

    def __repr__(self) -> str:
        rows = self.table()
        names, shown = list(rows[0]), [list(map(_text, r.values())) for r in rows[-SHOWN_TRIALS:]]
        widths = [max(map(len, column)) for column in zip(names, *shown, strict=True)]
        failed = sum(trial.failed for trial in self.trials)
        cut = f"; the last {SHOWN_TRIALS} are below" if len(rows) > SHOWN_TRIALS else ""
        title = "Recommended" if self.feasible else "Nothing feasible was found. The nearest"
        error = f" ± {self.value_error:.2g}" if math.isfinite(self.value_error) else ""
        return "\n".join(
            [
                f"{title}: "
                + ", ".join(f"{k}={v if v is None else _text(v)}" for k, v in self.params.items()),
                f"Expected value now: {self.value:.6g}{error}",
                *self._model_lines(),
                f"Drift: {self.drift_text()}",
                f"Trials: {len(rows)}, of which {failed} failed{cut}",
                "",
                *("  ".join(map(str.rjust, line, widths)) for line in (names, *shown)),
            ]
        )

    def _model_lines(self) -> list[str]:
        if not self.has_model or not len(self._insight().space.lower):
            return []
        low, high = self.gain.interval
        ranked = sorted(self.importance.items(), key=lambda pair: -pair[1])[:SHOWN_PARAMETERS]
        return [
            f"Gain over the start: {self.gain.value:.3g} (95% interval {low:.3g} to {high:.3g})",
            "Importance: " + ", ".join(f"{name} {share:.0%}" for name, share in ranked),
        ]

    def _insight(self) -> Insight:
        if self.insight is None:
            raise RuntimeError(
                "there is no model of the whole space: the default rules need a few trials and "
                "bounds on every coordinate for one, and the published rules keep none"
            )
        return self.insight

    def drift_text(self) -> str:
        if math.isinf(self.drift_error):
            return "these trials cannot tell"
        unit, size = self.time_unit, 1
        if unit == "second":  # but nobody reads a week's drift by the second
            times: list[Any] = [trial.time for trial in self.trials]
            span = (max(times) - min(times)).total_seconds()
            unit, size = next((pair for pair in LONG_UNITS if span >= 2 * pair[1]), (unit, 1))
        return f"{self.drift * size:+.3g} ± {self.drift_error * size:.2g} per {unit}"


def _text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, threshold=8, max_line_width=10**4)
    return f"{value:.6g}" if isinstance(value, float) else str(getattr(value, "__name__", value))
