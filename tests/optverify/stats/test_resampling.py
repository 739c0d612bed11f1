import numpy as np
import pytest
from scipy import stats

from optverify.stats.resampling import ratio_interval


def test_the_interval_is_scipys_paired_percentile_bootstrap():
    ours, theirs = np.random.default_rng(1).exponential(0.01, size=(2, 24))
    expected = stats.bootstrap(
        (ours, theirs),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    assert ratio_interval(ours, theirs) == pytest.approx(tuple(expected), rel=0.04)
