"""The tests that Optuna ships for every sampler."""

import pytest

from tobyqa.optuna import TobyqaSampler

suite = pytest.importorskip("optuna.testing.pytest_samplers", reason="Optuna 4.0 has none")


class TestContract(
    suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return TobyqaSampler
