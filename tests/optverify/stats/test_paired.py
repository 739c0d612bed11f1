import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy import stats

from optverify.stats.paired import holm, paired_test, power, seeds_to_settle


def enumerated_p(differences):
    sums = [abs(np.dot(signs, differences)) for signs in product((1, -1), repeat=len(differences))]
    return np.mean(np.array(sums) >= abs(sum(differences)) - 1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_p_value_equals_plain_enumeration_and_scipy(seed):
    rng = np.random.default_rng(seed)
    differences = rng.normal(0.5, 1, rng.integers(2, 10)).round(seed % 3)  # rounding makes ties
    p_value = paired_test(differences).p_value
    assert p_value == pytest.approx(enumerated_p(differences))
    scipy_test = stats.permutation_test((differences,), np.mean, permutation_type="samples")
    assert p_value == pytest.approx(scipy_test.pvalue)


@pytest.mark.parametrize("pairs", [6, 7, 8, 9])
def test_interval_holds_exactly_the_shifts_that_are_not_rejected(pairs):
    differences = np.random.default_rng(pairs).normal(size=pairs)
    test = paired_test(differences)
    for end, outward in ((test.low, -1e-7), (test.high, 1e-7)):
        assert enumerated_p(differences - end - outward) <= 0.05
        assert enumerated_p(differences - end + outward) > 0.05


def test_five_pairs_bound_nothing():
    test = paired_test([1, 2, 3, 4, 5])
    assert (test.low, test.high, test.p_value) == (-np.inf, np.inf, 1 / 16)


def test_a_family_on_null_data_is_rejected_at_most_five_per_cent_of_the_time():
    # Given their sizes, all signs of null differences are equally likely: this rate is exact.
    rng = np.random.default_rng(0)
    sizes = np.abs(rng.standard_t(3, size=(3, 8)))
    p_values = np.array(
        [
            [paired_test(row * signs).p_value for row in sizes]
            for signs in product((1, -1), repeat=8)
        ]
    )
    assert 0.03 < (p_values <= 0.05).mean(axis=0).max() <= 0.05
    simulated = [
        holm([paired_test(d).p_value for d in rng.normal(size=(3, 8))]) for _ in range(1500)
    ]
    assert np.mean(np.min(simulated, axis=1) <= 0.05) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 1500)


def test_many_pairs_are_sampled_repeatably_and_agree_with_the_t_test():
    differences = np.random.default_rng(1).normal(0.2, 1, 100)
    test, reference = paired_test(differences), stats.ttest_1samp(differences, 0)
    assert test.p_value == paired_test(differences).p_value
    assert test.p_value == pytest.approx(reference.pvalue, abs=0.01)
    assert (test.low, test.high) == pytest.approx(reference.confidence_interval(), abs=0.01)


def test_a_missing_pair_is_an_error():
    with pytest.raises(ValueError, match="every pair"):
        paired_test([1.0, np.nan, 2.0])


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_power_is_close_to_that_of_the_simulated_test():
    samples = np.random.default_rng(2).normal(1, 1, (1500, 8))
    simulated = np.mean([paired_test(sample).p_value <= 0.05 / 3 for sample in samples])
    assert power(1.0, 8, 0.05 / 3) == pytest.approx(simulated, abs=0.08)
    assert power(9.0, 6, 0.05 / 3) == 0


def test_seeds_to_settle_matches_the_textbook_sample_size():
    unit = stats.zscore(np.arange(8.0), ddof=1)
    assert seeds_to_settle(unit + 0.5, 0.05) == 34
    assert seeds_to_settle(unit + 0.001, 0.05) is None


@pytest.mark.parametrize("pairs", [100, 1000])
def test_many_pairs_agree_with_the_t_test_in_little_memory(pairs):
    differences = np.random.default_rng(pairs).normal(1.5 / np.sqrt(pairs), size=pairs)
    tracemalloc.start()
    test = paired_test(differences)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    student = stats.ttest_1samp(differences, 0)
    assert test.p_value == pytest.approx(student.pvalue, abs=0.01)
    assert (test.low, test.high) == pytest.approx(student.confidence_interval(), abs=0.005)


def test_untested_members_of_a_family_still_count():
    assert holm([0.02, 0.01], family_size=4) == pytest.approx(holm([0.02, 0.01, 1, 1])[:2])
