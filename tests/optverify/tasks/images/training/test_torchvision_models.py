from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision
from torch.nn import functional

from optverify.tasks.images.data.sources import read_digits
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings
from optverify.tasks.images.training.torchvision_models import (
    Classifier,
    TorchvisionTrainer,
    network_problem,
)

VALUES = Hyperparameters(0.03, 0.15, 1e-2, 0.25, 0.3, 0.2)
ROWS = np.arange(600)


def trainer_of(network, size=8, **changes):
    ours = {"blocks": [1], "width": 2, "stem_stride": 1, "flip": False, "shift": 0}
    settings = TrainingSettings(network=network, **ours, **{"steps": 2, "batch_size": 4} | changes)
    return TorchvisionTrainer(DeviceImages(read_digits(size), torch.device("cpu")), settings)


def scores(trainer, values=VALUES, seed=0, count=8):
    trainer.train(ROWS, values, seed)
    return trainer.score(np.arange(count) + 1000, torch.zeros(count, *trainer.inputs.shape[2:]), 0)


def test_resnet18_is_the_stock_network_under_plain_sgd():
    trainer = trainer_of("resnet18", steps=1, batch_size=8)
    trainer.train(ROWS, replace(VALUES, dropout=0.0), seed=3)
    with torch.random.fork_rng([]):
        torch.manual_seed(4)
        stock = torchvision.models.resnet18(num_classes=10)
    sgd = torch.optim.SGD(stock.parameters(), 0.03 * 0.625, 0.85, weight_decay=1e-2, nesterov=True)
    logits = stock(trainer.inputs[0].movedim(3, 1).repeat(1, 3, 1, 1))
    before = stock.fc.weight.clone()
    functional.cross_entropy(logits, trainer.targets[0].argmax(1), label_smoothing=0.2).backward()
    sgd.step()
    assert (stock.fc.weight - before).abs().max() > 1e-2
    ours = trainer.network.stock.state_dict()
    torch.testing.assert_close(ours, stock.state_dict(), atol=1e-3, rtol=1e-3)


def test_a_training_depends_on_its_seed_and_values_and_on_nothing_else():
    trainer, state = trainer_of("shufflenet_v2_x0_5"), torch.get_rng_state()
    first = scores(trainer)[0].tobytes()
    halved = [replace(VALUES, **{name: value / 2}) for name, value in vars(VALUES).items()]
    others = [scores(trainer, seed=1), *(scores(trainer, values) for values in halved)]
    assert len({first, *(losses.tobytes() for losses, _ in others)}) == 8
    assert scores(trainer)[0].tobytes() == first and torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("name", ["squeezenet1_1", "googlenet", "vit_b_32", "efficientnet_b0"])
def test_other_kinds_of_head_give_one_row_of_logits(name):
    with torch.device("meta"):
        logits = Classifier(name, 7, 32, 0.5)(torch.empty(2, 1, 32, 32))
    assert logits.shape == (2, 7)


@pytest.mark.parametrize(
    ("name", "size", "problem"),
    [
        ("ResNet-18", 32, "torchvision has no classifier 'ResNet-18'; did you mean resnet18?"),
        ("alexnet", 32, "alexnet cannot take image_size=32; 64 would do"),
        ("alexnet", 64, ""),
    ],
)
def test_a_network_that_cannot_be_trained_is_named(name, size, problem):
    assert network_problem(name, size) == problem
