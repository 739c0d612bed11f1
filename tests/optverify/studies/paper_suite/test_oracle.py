import numpy as np
import pytest
from scipy.integrate import solve_ivp

from optverify.studies.paper_suite.channels import CHANNELS, lorenz_x
from optverify.studies.paper_suite.oracle import BudgetSpentError, Instance, Oracle
from optverify.studies.paper_suite.settings import PaperSuiteSettings

T = np.arange(200)
WAVE = 0.05 * np.sin(2 * np.pi * T / 50)
F, S0 = 1.0, 20.0  # tridia at n = 6: its value at zero, and at its start of all ones
EXPECTED = {
    "Static": F + 0 * T,
    "Linear": F + 0.01 * S0 * T,
    "PeriodicAdd": F + S0 * WAVE,
    "Chaotic": F + 0.03 * S0 * np.array([lorenz_x(t) for t in T]),
    "Hetero": F + 0.01 * S0 * T * (1 + np.tanh(np.sqrt(6))),
    "MultCoupling": F * (1 + 1e-4 * T),
    "PeriodicMult": F * (1 + WAVE),
}


@pytest.mark.parametrize("channel", PaperSuiteSettings().channels)
def test_channel_is_its_formula_plus_noise_of_the_stated_size(channel):
    oracle = Oracle(Instance("tridia", channel, 6, 0), len(T))
    errors = np.array([oracle(np.zeros(6)) for _ in T]) - EXPECTED[channel]
    assert oracle.noise == 1e-3 * S0
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(oracle.noise, rel=0.15)
    assert oracle.truths == [F] * len(T)
    with pytest.raises(BudgetSpentError):
        oracle(np.zeros(6))


def test_the_config_offers_every_channel():
    assert set(PaperSuiteSettings().channels) == set(CHANNELS)


def test_lorenz_follows_the_differential_equation_at_first():
    def slope(_, s):
        return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    exact = solve_ivp(slope, (0, 0.1), [1, 1, 1], rtol=1e-9).y[0, -1]
    assert [lorenz_x(t) for t in range(3)] == pytest.approx([1, 1, 1.026])
    assert lorenz_x(10) == pytest.approx(exact, rel=0.1)  # Euler's error


def test_noise_depends_on_the_seed_and_not_on_the_budget():
    def first_values(seed, budget):
        oracle = Oracle(Instance("tridia", "Static", 6, seed), budget)
        return [oracle(oracle.start) for _ in range(10)]

    assert first_values(0, 10) == first_values(0, 500) != first_values(1, 10)
