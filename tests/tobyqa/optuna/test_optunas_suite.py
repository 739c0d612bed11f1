"""The tests that Optuna ships for every sampler."""

import pytest

from tobyqa.optuna import TobyqaSampler

suite = pytest.importorskip("optuna.testing.pytest_samplers", reason="it came with a later Optuna")


class TestContract(
    suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return TobyqaSampler
