import re
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.optimize import Bounds

import qmamba
from qmamba.controls import ConstantControl
from qmamba.dataset import collect, mixed

TINY = {"generations": 4, "teacher_episodes": 8, "trajectories": 12, "updates": 5}


def constant(*bins):
    controller = ConstantControl("alg0")
    controller.bins[:] = torch.tensor(bins)
    return controller


GOOD, IDLE = constant(10, 5, 15), constant(0, 0, 0)


def bowl(x):
    return ((x - [300, -0.002, 7]) ** 2 / [1e6, 1e-4, 1]).sum(axis=-1) - 50


BOX = [(0, 1000), (-0.01, 0.0), (7, 7)]


def test_minimize_works_in_the_users_units():
    seen = []
    result = qmamba.minimize(lambda x: seen.append(x.copy()) or bowl(x), BOX, GOOD, generations=100)
    low, high = np.transpose(BOX)
    assert ((low <= seen) & (seen <= high)).all()
    assert result.nfev == len(seen)
    assert result.fun == bowl(result.x) == result.history[-1] == min(map(bowl, seen))
    np.testing.assert_allclose(result.x, [300, -0.002, 7], rtol=0.02)
    at_once = qmamba.minimize(bowl, Bounds(low, high), GOOD, generations=100, vectorized=True)
    assert np.array_equal(at_once.x, result.x)


def test_failed_evaluations_are_never_the_answer():
    result = qmamba.minimize(lambda x: np.nan if x[0] < 0 else x[0], [(-1, 1)], GOOD)
    assert result.success
    assert 0 <= result.fun < 0.01
    assert not qmamba.minimize(lambda x: np.nan, [(-1, 1)], GOOD, generations=3).success


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_value_is_a_failure_and_not_zero(vectorized):
    def root(x):
        return np.ma.sqrt(x[..., 0]) + 1

    assert qmamba.minimize(root, [(-1, 1)], GOOD, generations=3, vectorized=vectorized).fun >= 1


@pytest.mark.parametrize("algorithm", ["alg0", "alg1", "alg2"])
@pytest.mark.parametrize("unit", [2.0**-40, 2.0**-600, 2.0**600])
def test_the_costs_unit_does_not_matter(algorithm, unit):
    options = {"controller": ConstantControl(algorithm), "generations": 70, "vectorized": True}
    plain = qmamba.minimize(bowl, BOX, **options)
    scaled = qmamba.minimize(lambda x: unit * bowl(x), BOX, **options)
    assert (scaled.x.tolist(), scaled.nfev) == (plain.x.tolist(), plain.nfev)


def test_small_differences_on_a_large_offset_cause_no_restart():
    options = {"controller": ConstantControl("alg1"), "generations": 8, "vectorized": True}
    plain, offset = (
        qmamba.minimize(fun, [(-1, 2)] * 10, **options)
        for fun in (lambda x: (x**2).sum(1), lambda x: 1 + 1e-11 * (x**2).sum(1))
    )
    assert offset.nfev == plain.nfev


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bounds": (0, 1)}, "pair per variable"),
        ({"bounds": [(0, 1), (3, 2)]}, r"bounds\[1\]"),
        ({"bounds": [(0, None)]}, r"bounds\[0\] must be finite"),
        ({"fun": lambda x: None}, "one number"),
        ({"fun": lambda x: x}, "one number"),
        ({"controller": "alg0.safetensors"}, "qmamba.load"),
        ({"generations": 1e2}, "generations must be a whole number"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        qmamba.minimize(**{"fun": bowl, "bounds": BOX, "controller": GOOD} | changes)


def test_the_data_set_is_balanced_and_mixed_by_its_share():
    low = qmamba.Problem("low", 2, lambda x: (x**2).sum(1))
    high = qmamba.Problem("high", 2, lambda x: (x**2).sum(1) + 1000)
    taught = collect([GOOD, constant(3, 3, 3)], [low, high], 16, 2, seed=0)
    data = mixed(taught, collect([IDLE], [low], 16, 2, seed=1), 0.25, 16)
    pairs = list(zip(data.actions[:, 0, 0].tolist(), data.errors[:, 0] > 1000, strict=True))
    assert sorted(pairs) == [(0, False)] * 12 + [(3, False), (3, True), (10, False), (10, True)]
    assert len(set(data.errors[:, 0])) == 16
    with pytest.raises(ValueError, match="too few"):
        mixed(taught, taught, 1.0, 17)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    (tmp_path / "results").symlink_to(root / "results")
    monkeypatch.chdir(tmp_path)
    train = qmamba.train
    monkeypatch.setattr(qmamba, "train", lambda *a, **k: train(*a, **k | TINY))
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (root / "docs/qmamba.md").read_text(), re.S):
        exec(code, names)
    assert names["result"].fun < names["result"].history[0]
