"""The claims of Stage 1, each with its measure, its threshold and its control."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from optverify.stats.paired import paired_test
from optverify.studies.stage1.fit_experiments import MATCHED_RIDGE, RIDGES

Statistic = Callable[[pd.DataFrame], float]


@dataclass(frozen=True)
class Criterion:
    """It is met if `statistic` of the table's rows is below `threshold`."""

    table: str
    measure: str
    statistic: Statistic
    threshold: float
    subject: str  # the `variant` under test
    control: str  # a `variant` that must come out the other way

    def swapped(self) -> "Criterion":
        return replace(self, subject=self.control, control=self.subject)


def worst(column: str) -> Statistic:
    return lambda rows: float(rows[column].max(skipna=False))


def _worst_condition(rows: pd.DataFrame) -> float:
    return 1 / max(float(rows.reciprocal_condition.min(skipna=False)), 1e-20)


def _residual_in_the_limit(rows: pd.DataFrame) -> float:
    return worst("residual")(rows[rows.ridge == RIDGES[0]])


def _error_ratio(rows: pd.DataFrame) -> float:
    matched = rows[rows.ridge == MATCHED_RIDGE][["gradient_error_ratio", "hessian_error_ratio"]]
    return float(np.exp(np.log(matched).mean()).max())


def _wrong_share(rows: pd.DataFrame) -> float:
    return float((rows.wrong_accept + rows.wrong_reject).groupby(rows.drift).mean().max())


def _slope_miss(column: str, power: int) -> Statistic:
    def statistic(rows: pd.DataFrame) -> float:
        biases = rows.pivot(index="span", columns="case", values=column)
        return float(np.abs(np.polyfit(np.log(biases.index), np.log(biases), 1)[0] - power).max())

    return statistic


def _regret_spread(rows: pd.DataFrame) -> float:
    typical = np.log(rows.regret).groupby(rows.rate).mean()
    return float(np.exp(typical.max() - typical.min()))


def _extra_bad_steps(rows: pd.DataFrame) -> float:
    return paired_test(rows.groupby("case").extra_bad_steps.mean()).high


_RATIO = Criterion(
    "ratio", "share of wrong decisions at the worst β", _wrong_share, 0.05, "corrected", "plain"
)
_RESIDUAL = Criterion(
    "residual", "worst relative error of ξ", worst("error"), 1e-6, "corrected", "as-written"
)
_OBJECTIVE = replace(_RESIDUAL, table="objective", measure="worst relative error of (c, g, γ, G)")

CLAIMS: dict[str, tuple[str, list[Criterion]]] = {
    "affine-invariance": (
        "Linear drift cancels exactly in the fitted model",
        [
            Criterion(
                "invariance",
                "worst error over max(1, |β|), up to β = 1e6",
                worst("error"),
                1e-9,
                "with-time",
                "no-time",
            )
        ],
    ),
    "well-posed": (
        "With a ridge the system has one solution, even when points repeat",
        [
            Criterion(
                "well_posed", "worst condition number", _worst_condition, 1e12, "ridge", "no-ridge"
            ),
            Criterion(
                "well_posed",
                "worst relative distance from a direct solve",
                worst("error"),
                1e-6,
                "ridge",
                "no-ridge",
            ),
        ],
    ),
    "interpolation-limit": (
        "As the ridge vanishes the model interpolates; under noise a ridge improves g and G",
        [
            Criterion(
                "interpolation",
                "worst relative residual at ridge 1e-14",
                _residual_in_the_limit,
                1e-6,
                "distinct",
                "repeated",
            ),
            Criterion(
                "ridge_benefit",
                "error of g or G with the ridge over that without",
                _error_ratio,
                1.0,
                "noisy",
                "noise-free",
            ),
        ],
    ),
    "residual-as-written": ("The residuals are λ/ρ, as the proposal says", [_RESIDUAL.swapped()]),
    "residual-corrected": ("The residuals are ρλ", [_RESIDUAL]),
    "objective-as-written": (
        "The system minimises ½‖G‖² + ‖λ‖²/(2ρ), as the proposal says",
        [_OBJECTIVE.swapped()],
    ),
    "objective-corrected": ("The system minimises ¼‖G‖² + ‖ξ‖²/(2ρ)", [_OBJECTIVE]),
    "ratio-as-written": (
        "The ratio as the proposal writes it judges steps rightly under linear drift",
        [replace(_RATIO, subject="as-written", control="corrected")],
    ),
    "ratio-corrected": ("The corrected ratio judges steps rightly under linear drift", [_RATIO]),
    "nonlinear-bias": (
        "Under drift ½Lt² over a span τ, the bias of γ grows as τ and that of g as τ²",
        [
            Criterion(
                "nonlinear",
                f"worst miss of {name}'s exponent from {power}",
                _slope_miss(column, power),
                0.05,
                "quadratic",
                "jump",
            )
            for name, column, power in (("γ", "drift_bias", 1), ("g", "gradient_bias", 2))
        ],
    ),
    "kernel-covariance": (
        "Φ is, up to a factor, the covariance that a random symmetric Hessian gives the values",
        [
            Criterion(
                "kernel",
                "worst relative misfit",
                worst("misfit"),
                0.1,
                "symmetrised",
                "multiple-of-identity",
            )
        ],
    ),
    "closed-loop": (
        "Linear drift leaves regret unchanged; pooled over its signs, fewer bad steps are accepted",
        [
            Criterion(
                "closed_loop",
                "largest ratio of typical regrets across β",
                _regret_spread,
                1.15,
                "tobyqa-trust-region",
                "no-time",
            ),
            Criterion(
                "bad_steps",
                "bad steps a run less those of no-time, upper 95% bound",
                _extra_bad_steps,
                0.0,
                "drift",
                "no-drift",
            ),
        ],
    ),
}
