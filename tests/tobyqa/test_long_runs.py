"""What a run keeps of each trial."""

import math
import pickle
from datetime import datetime

import numpy as np
import pytest

from tobyqa import Float, Optimizer, Trial, search, trial_log
from tobyqa.rules.base import Estimate, Proposal, Rules


def test_the_log_gives_back_what_a_list_would(monkeypatch):
    monkeypatch.setattr(trial_log, "BLOCK", 4)
    rng, log, plain = np.random.default_rng(0), trial_log.TrialLog(), []
    values = [0.5, 1.0, 1, 2**70, True, None, math.inf, (1, 2), min, "a"]
    for number in range(99):
        kinds = 2 if number < 40 else len(values)
        params = {str(name): values[rng.integers(kinds)] for name in rng.permutation(3)[:2]}
        time = number if number < 60 else datetime(2025, 1, 1, minute=number - 60)
        trial = Trial(number, params, "step", rng.random(), time, {"c": 1.0} if number % 3 else {})
        log.append(trial)
        plain.append(trial)
        if number == 50:
            early = log.snapshot()
    assert repr(list(log)) == repr(plain) and early == plain[:51]
    assert list(reversed(log)) == plain[::-1] and [log[i] for i in range(-99, 99)] == plain * 2
    for part in (slice(-10, None), slice(3, 60, 7), slice(None, None, -5)):
        assert list(log[part]) == plain[part]


class Forgetful(Rules):
    def propose(self, pending):
        return Proposal(self.rng.random(2), "step")

    def observe(self, observation):
        pass

    def estimate(self):
        return Estimate(self.domain.start, 0.0, 2.0, 1.0, np.array([-4.0, -1.0, 0.0]))


def test_a_trial_costs_its_numbers_and_no_more(monkeypatch):
    monkeypatch.setattr(search, "REMEMBERED", 512)
    opt, sizes = Optimizer({"a": Float(0, 1), "b": Float(0, 1)}, None, rules=Forgetful), []
    for end in (2048, 4096):
        opt.run(lambda p: p["a"], after=lambda end=end: opt.evaluated == end)
        sizes.append(len(pickle.dumps(opt)))
    assert (sizes[1] - sizes[0]) / 2048 < 8 * 8
    assert opt.summary().offsets[-5:] == pytest.approx([-8, -6, -4, -1, 0])
    assert len(opt.summary().table()) == 4096
