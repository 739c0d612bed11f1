import re
from pathlib import Path

import pytest
import torch

import qmamba
from qmamba.controls import ConstantControl
from qmamba.dataset import collect, mixed

TINY = {"generations": 4, "teacher_episodes": 8, "trajectories": 12, "updates": 5}


def constant(*bins):
    controller = ConstantControl("alg0")
    controller.bins[:] = torch.tensor(bins)
    return controller


GOOD, IDLE = constant(10, 5, 15), constant(0, 0, 0)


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
