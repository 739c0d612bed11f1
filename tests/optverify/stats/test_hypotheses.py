import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optverify.stats.claims import signed
from optverify.stats.hypotheses import Hypothesis, compare, corrected, judge, outcome, tabulate

NOISE = np.array([1, -1, 0.5, -0.5, 0.8, -0.8, 0.2, -0.2, 0.6, -0.6])


def claim(*baselines, **rest):
    return Hypothesis("h", "", "user", "family", "ours", baselines, "score", "main", **rest)


def judged(h, lower_is_better=(), **differences):
    rows = [("main", "score", "ours", name, d) for name, ds in differences.items() for d in ds]
    pairs = pd.DataFrame(rows, columns=["scope", "measure", "method", "baseline", "difference"])
    return judge(h, tabulate(pairs, "scope", [h], lower_is_better))


@pytest.mark.parametrize(
    ("gain", "options", "verdict"),
    [
        (3, {}, "supported"),
        (-3, {}, "refuted"),
        (0, {}, "inconclusive"),
        (0, {"margin": 2}, "refuted"),
        (0, {"margin": 0.1}, "inconclusive"),
        (3, {"margin": 2}, "supported"),
        (3, {"margin": 6}, "refuted"),  # real, but not worth having
        (3, {"lead": 3}, "inconclusive"),
        (3, {"lead": 6}, "refuted"),
        (-1, {"lead": 3, "within": True}, "supported"),
        (-6, {"lead": 3, "within": True}, "refuted"),
    ],
)
def test_verdicts_in_both_directions(gain, options, verdict):
    h = claim("a", **options)
    assert judged(h, a=gain + NOISE) == judged(h, ["score"], a=-gain - NOISE) == verdict


def test_every_comparison_must_be_run_and_won():
    h, won = claim("a", "b"), 3 + NOISE
    assert judged(h, a=won, b=won) == "supported"
    assert judged(h, a=won) == judged(h, a=won, b=NOISE) == "inconclusive"
    assert judged(h, a=won, b=-won) == "refuted"
    assert judged(h, c=won) == "not run"


def test_the_one_sided_test_is_scipys_and_one_seed_does_not_move_the_median():
    differences = np.array([0.3, -0.2, 0.1, 0.4, -0.1, 0.2, 0.5, 30])
    test = compare(differences, claim("a", margin=9))
    scipy = stats.permutation_test(
        (differences - 9,), np.mean, permutation_type="samples", alternative="less"
    )
    assert test["p_least_gain"] == pytest.approx(scipy.pvalue)
    assert (test["median_difference"], test["share_won"]) == (0.25, 0.75)


@pytest.mark.parametrize(("gain", "wrong"), [(0, "supported"), (0.5, "refuted")])
def test_each_error_stays_under_five_per_cent_in_a_family(gain, wrong):
    """Each at its worst case: no gain at all, and a gain of just the margin."""
    h, rng, runs = claim("a", "b", "c", margin=0.5), np.random.default_rng(0), 1000
    tests = pd.DataFrame(
        compare(gain + shared + rng.standard_t(3, 8), h) | {"family": f"run {run}"}
        for run, shared in enumerate(rng.standard_t(3, (runs, 8)))  # the method's own luck
        for _ in h.baselines
    )
    errors = 0
    for _, family in tests.groupby("family"):
        if min(family.p_value.min(), family.p_least_gain.min()) <= 0.05:  # or Holm finds nothing
            rows = corrected(family.assign(family=h.family), [h]).itertuples()
            errors += wrong in map(outcome, rows)
    assert 0 < errors / runs < 0.05


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert [signed(x, 1) for x in (-0.02, 0.02, -0.06, 0.06)] == ["0.0", "0.0", "-0.1", "+0.1"]
