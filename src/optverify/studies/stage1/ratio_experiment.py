"""How often each form of the ratio decides wrongly about a step, as drift grows."""

from dataclasses import replace

import numpy as np

from optverify.methods.variants import RatioAsWritten
from optverify.studies.stage1.cases import coefficient_count, random_case
from optverify.studies.stage1.fit_experiments import Rows
from tobyqa.rules.trust_region import ACCEPT_ABOVE, TrustRegion
from tobyqa.step import ball_step

STEPS_PER_CASE = 3
DRIFTS = (-100, -10, -3, -1.5, -0.7, -0.2, 0, 0.2, 0.7, 1.5, 3, 10, 100)  # βΔt / predicted gain
NOISE, RIDGE = 1e-3, 1e-6


def ratio_decisions(rng: np.random.Generator) -> Rows:
    """One model and one step for all three ratios. The right decision knows the true gain.

    The points lie near the centre. A wall beyond them spoils about half of the steps.
    """
    for number in range(STEPS_PER_CASE):
        dimension = int(rng.integers(2, 6))
        case = random_case(rng, dimension, coefficient_count(dimension) + dimension)
        case = replace(case, offsets=case.offsets / 4, lags=case.lags - case.lags[-1])
        values, elapsed = case.values(NOISE), 1 - case.lags[0]
        still = case.fit(values, RIDGE)
        step = ball_step(still.gradient, still.hessian, 1.0)
        expected = -float(still.change(step))
        true_gain = -float(case.truth(step)) - rng.uniform(0, 1.8) * expected
        good = true_gain / expected > ACCEPT_ABOVE
        noisy_gain = true_gain + values[0] - NOISE * rng.normal()
        for drift in DRIFTS:
            rate = drift * expected / elapsed
            model = case.fit(values + rate * case.lags, RIDGE)
            gain, predicted = noisy_gain - rate * elapsed, -float(model.change(step))
            ratios = {
                "corrected": TrustRegion.ratio(gain, predicted, model.drift * elapsed),
                "as-written": RatioAsWritten.ratio(gain, predicted, model.drift * elapsed),
                "plain": TrustRegion.ratio(gain, predicted, 0.0),
            }
            for variant, ratio in ratios.items():
                accepted = ratio > ACCEPT_ABOVE
                yield {
                    "variant": variant,
                    "step": number,
                    "drift": drift,
                    "wrong_accept": int(accepted and not good),
                    "wrong_reject": int(good and not accepted),
                }
