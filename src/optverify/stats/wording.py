"""A corrected test in numbers and sentences for people."""

import math
from typing import Any, NamedTuple

import pandas as pd

from optverify.labels import label
from optverify.stats.claims import Effect, signed, with_unit
from optverify.stats.hypotheses import Hypothesis, outcome, too_small
from optverify.stats.paired import ALPHA, MOST_SEEDS, can_reject


class Scale(NamedTuple):
    """How a measure's differences are shown."""

    factor: float
    unit: str
    digits: int | None  # after the point; None for three significant ones
    sign: int = 1  # −1 where lower is better

    def __call__(self, difference: float) -> str:
        return signed(self.factor * difference, self.digits)


def deciding(tests: pd.DataFrame) -> Any:
    """Of a claim's comparisons, the one that stands most in its way."""
    order = ["refuted", "inconclusive", "supported"]
    return min(tests.itertuples(), key=lambda test: (order.index(outcome(test)), test.gain))


def effect(h: Hypothesis, test: Any, scale: Scale) -> Effect:
    value, low, high = (scale.factor * x for x in (test.mean_difference, test.ci_low, test.ci_high))
    edge = scale.sign * scale.factor * h.lead
    margin = [] if h.margin is None else [edge + scale.sign * scale.factor * h.margin]
    return Effect(
        value,
        (low, high) if math.isfinite(high) else None,
        (-edge, edge) if h.within else tuple(margin or [edge] * bool(edge)),
        scale.sign,
        scale.unit,
        scale.digits,
        label(test.baseline) if len(h.baselines) > 1 else "",
    )


def evidence(test: Any, family_size: int, scale: Scale, paired: str) -> str:
    """`test` is a row of corrected tests, and `paired` names its units."""
    interval = f"95%: {scale(test.ci_low)} to {scale(test.ci_high)}"
    said = [
        f"{with_unit(scale(test.mean_difference), scale.unit)} "
        f"({interval if math.isfinite(test.ci_high) else 'no finite interval'}), "
        f"Holm p = {test.p_holm:.2g}. Median {scale(test.median_difference)}; better on "
        f"{test.share_won * test.pairs:.0f} of {test.pairs} {paired}."
    ]
    if test.gain < 0 and test.p_holm <= ALPHA:
        said.append("The difference is in the rival's favour.")
    elif too_small(test):
        said.append(
            f"A gain as large as the margin, {scale(test.least_gain)[1:]}, is ruled out "
            f"(one-sided Holm p = {test.p_least_gain:.2g})."
        )
    elif outcome(test) == "inconclusive":
        if not can_reject(test.pairs, ALPHA / family_size):
            said.append(f"With so few {paired} no test can reject.")
        said.append(
            f"About {test.seeds_to_settle:.0f} {paired} would probably settle it."
            if test.seeds_to_settle > 0
            else f"At this size of effect, {MOST_SEEDS} {paired} would not settle it."
        )
    return " ".join(said)
