import numpy as np
import pytest
import torch

from optverify.tasks.images.data.sources import read_digits
from optverify.tasks.images.training.compiled_trainer import CompiledTrainer
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings
from optverify.tasks.images.training.trainer import Trainer

USUAL = {"blocks": [1, 1], "width": 8, "stem_stride": 1, "steps": 3, "batch_size": 32}
USUAL |= {"flip": False, "shift": 0}


def trained(kind, size, changes, rate=0.05, noise=0.3):
    trainer = kind(
        DeviceImages(read_digits(size), torch.device("cpu")), TrainingSettings(**USUAL | changes)
    )
    trainer.train(np.arange(600), Hyperparameters(rate, 0.15, 1e-2, 0.25, noise, 0.2), seed=3)
    grain = torch.randn(75, size, size, 1, generator=torch.Generator().manual_seed(0))
    return trainer, trainer.score(np.arange(1000, 1075), grain, 0.2)[0]


@pytest.mark.parametrize(
    ("size", "changes", "noise"),
    [
        (8, {}, 0.3),
        (8, {}, 0.0),  # a blank background gives pooling its ties
        (8, {"blocks": [2, 1, 1, 1], "batch_size": 64}, 0.3),  # down to one pixel
        (13, {"blocks": [1, 2, 1], "stem_stride": 2, "width": 16}, 0.3),  # odd sides
    ],
)
def test_it_equals_torchs_autograd(size, changes, noise):
    (ours, losses), (theirs, expected) = (
        trained(kind, size, changes, noise=noise) for kind in (CompiledTrainer, Trainer)
    )
    error = (ours.sgd.velocity - theirs.sgd.velocity).norm() / theirs.sgd.velocity.norm()
    assert error < 1e-3
    for name, value in theirs.network.state_dict().items():
        torch.testing.assert_close(ours.network.state_dict()[name], value, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(losses, expected, rtol=1e-3)


def test_a_divergence_stays_visible_and_spoils_no_later_training():
    trainer, losses = trained(CompiledTrainer, 8, {"steps": 20}, rate=1e12)
    assert not np.isfinite(losses).any()
    trainer.train(np.arange(600), Hyperparameters(0.05, 0.15, 1e-2, 0.25, 0.3, 0.2), seed=3)
    assert torch.equal(
        trainer.sgd.weights, trained(CompiledTrainer, 8, {"steps": 20})[0].sgd.weights
    )


@pytest.mark.parametrize("changes", [{"batch_size": 48}, {"width": 12}, {"batch_size": 2048}])
def test_shapes_that_the_kernels_cannot_take_are_left_to_torch(changes):
    images = DeviceImages(read_digits(8), torch.device("cpu"))
    assert CompiledTrainer.suits(images, TrainingSettings(**USUAL))
    assert not CompiledTrainer.suits(images, TrainingSettings(**USUAL | changes))
