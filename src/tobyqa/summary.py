"""The result of a run, for a person to read."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from tobyqa.arrays import Array
from tobyqa.space import Params
from tobyqa.trial import Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN_TRIALS = 40
LONG_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))
FAR = 200  # a value this many times worse than usual would flatten the rest of a plot


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Values are in the user's own sign, and "now" is the time of the latest result."""

    params: Params  # the recommendation
    value: float  # what it is expected to give now
    drift: float  # the change of the objective per `time_unit`
    drift_error: float  # its standard error; inf if the trials cannot tell
    time_unit: str
    trials: tuple[Trial, ...]
    offsets: Array  # for each trial, the drift then less the drift now
    value_error: float = math.inf  # the standard error of `value`; inf if it is not known
    feasible: bool = True  # False if nothing met the constraints; `params` then comes nearest

    @property
    def corrected(self) -> Array:
        """What each trial would have given now; NaN for a failed one."""
        return np.array([math.nan if t.failed else t.value for t in self.trials]) - self.offsets

    def table(self) -> list[dict[str, Any]]:
        """A row for each trial, ready for `pandas.DataFrame` or `csv.DictWriter`."""
        rows = []
        for trial, corrected in zip(self.trials, self.corrected.tolist(), strict=True):
            row = {"number": trial.number, "kind": trial.kind, "time": trial.time}
            row |= {"value": trial.value, "corrected": corrected}
            params = trial.params.items()
            rows.append(row | {f"params.{k}" if k in row else k: value for k, value in params})
        return rows

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Observed and corrected values against time. Needs matplotlib."""
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(layout="constrained")[1]
        times, corrected = np.array([trial.time for trial in self.trials]), self.corrected
        # The first trials are spread out, so they show how far apart honest values lie.
        distances = np.abs(corrected - self.value)
        usual = np.median(distances[np.isfinite(distances)][:10])
        shown = distances <= (FAR * usual or np.inf)
        observed = corrected + self.offsets
        axes.plot(times[shown], observed[shown], "o", c="#888888", mfc="none", label="observed")
        axes.plot(times[shown], corrected[shown], ".", c="#0072B2", label="corrected for drift")
        axes.axhline(self.value, c="#009E73", lw=1, label="recommendation")
        if not shown.all():
            on_top, edge = np.ones((~shown).sum()), axes.get_xaxis_transform()
            label = "failed or off the scale"
            axes.plot(
                times[~shown], on_top, "x", c="#D55E00", transform=edge, clip_on=False, label=label
            )
        axes.set(xlabel="trial" if self.time_unit == "trial" else "time", ylabel="objective")
        if self.time_unit == "second":
            from matplotlib.dates import ConciseDateFormatter

            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
        axes.set_title(f"Drift: {self._drift_text()}")
        axes.legend()
        return axes

    def __repr__(self) -> str:
        rows = self.table()
        cells = [list(rows[0])] + [list(map(_text, row.values())) for row in rows[-SHOWN_TRIALS:]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        failed = sum(trial.failed for trial in self.trials)
        cut = f"; the last {SHOWN_TRIALS} are below" if len(rows) > SHOWN_TRIALS else ""
        return "\n".join(
            [
                "Recommended: " + ", ".join(f"{k}={_text(v)}" for k, v in self.params.items()),
                f"Expected value now: {self.value:.6g}",
                f"Drift: {self._drift_text()}",
                f"Trials: {len(rows)}, of which {failed} failed{cut}",
                "",
                *("  ".join(map(str.rjust, line, widths)) for line in cells),
            ]
        )

    def _drift_text(self) -> str:
        if math.isinf(self.drift_error):
            return "these trials cannot tell"
        unit, size = self.time_unit, 1
        if unit == "second":  # but nobody reads a week's drift by the second
            times: list[Any] = [trial.time for trial in self.trials]
            span = (max(times) - min(times)).total_seconds()
            unit, size = next((pair for pair in LONG_UNITS if span >= 2 * pair[1]), (unit, 1))
        return f"{self.drift * size:+.3g} ± {self.drift_error * size:.2g} per {unit}"


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, threshold=8, max_line_width=10**4)
    return f"{value:.6g}" if isinstance(value, float) else str(getattr(value, "__name__", value))
