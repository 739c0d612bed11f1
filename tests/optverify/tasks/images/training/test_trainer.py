import numpy as np
import pytest
import torch
from torch.nn import functional

from optverify.tasks.images.data.dataset import Dataset
from optverify.tasks.images.data.sources import read_digits
from optverify.tasks.images.training.flat_sgd import NORM_GAIN
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.loop import learning_rate_shape
from optverify.tasks.images.training.network import ResNet, convolve_on_cpu
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings
from optverify.tasks.images.training.trainer import Trainer

VALUES = Hyperparameters(0.2, 0.15, 1e-2, 0.25, 0.3, 0.2)
ROWS = np.arange(600)
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def settings(**changes):
    usual = {"blocks": [1, 1], "width": 8, "stem_stride": 1, "steps": 40, "batch_size": 32}
    return TrainingSettings(**usual | {"flip": False, "shift": 0} | changes)


@pytest.fixture(scope="module", params=DEVICES)
def images(request):
    return DeviceImages(read_digits(8), torch.device(request.param))


def scores(trainer, noise=0.0):
    grain = torch.randn(300, 8, 8, 1, generator=torch.Generator().manual_seed(0))
    return trainer.score(np.arange(1000, 1300), grain.to(trainer.images.device), noise)


def test_steps_equal_those_of_torchs_own_sgd_and_loss(images):
    small = settings(blocks=[1, 1, 1], steps=6)
    trainer = Trainer(images, small)
    trainer.train(ROWS, Hyperparameters(**vars(VALUES) | {"learning_rate": 0.0}), seed=3)
    scores(trainer)  # waits for the device
    plain = ResNet(small, images).to(images.device)
    plain.load_state_dict(trainer.network.state_dict())
    before = torch.cat([p.flatten() for p in plain.parameters()])
    trainer.train(ROWS, VALUES, seed=3)
    scores(trainer)

    norms = [p for layer in plain.norms() for p in (layer.scale, layer.bias)]
    rest = [layer.kernel for layer in plain.norms()] + list(plain.head.parameters())
    groups = [{"params": rest}, {"params": norms, "weight_decay": 1e-2 / NORM_GAIN}]
    sgd = torch.optim.SGD(groups, momentum=0.85, weight_decay=1e-2, nesterov=True)
    for step, rate in enumerate(0.2 * learning_rate_shape(6)):
        sgd.param_groups[0]["lr"], sgd.param_groups[1]["lr"] = rate, rate * NORM_GAIN
        logits = plain(trainer.inputs[step].float().movedim(3, 1), trainer.masks[step])
        labels = trainer.targets[step].argmax(1)
        sgd.zero_grad()
        functional.cross_entropy(logits, labels, label_smoothing=0.2).backward()
        sgd.step()

    ours, theirs = (
        torch.cat([p.flatten() for p in n.parameters()]) for n in (trainer.network, plain)
    )
    tolerance = 1e-3 if images.device.type == "cpu" else 0.3  # bf16 against float32
    assert (ours - theirs).norm() < tolerance * (theirs - before).norm()


def test_a_reused_trainer_forgets_even_a_diverged_training(images):
    fresh, used = Trainer(images, settings()), Trainer(images, settings())
    used.train(ROWS, Hyperparameters(**vars(VALUES) | {"learning_rate": 1e20}), seed=1)
    assert not np.isfinite(scores(used)[0]).any()
    fresh.train(ROWS, VALUES, seed=2)
    used.train(ROWS, VALUES, seed=2)
    np.testing.assert_array_equal(scores(fresh)[0], scores(used)[0])
    assert scores(fresh)[1].mean() > 0.7 > scores(fresh, noise=2.0)[1].mean()


def test_the_seed_and_every_hyperparameter_change_the_result(images):
    trainer = Trainer(images, settings(steps=4))
    halved = [vars(VALUES) | {name: value / 2} for name, value in vars(VALUES).items()]
    losses = set()
    for values, seed in [(vars(VALUES), 0), (vars(VALUES), 1), *((v, 0) for v in halved)]:
        trainer.train(ROWS, Hyperparameters(**values), seed)
        losses.add(scores(trainer)[0].tobytes())
    assert len(losses) == 8


def test_the_matrix_form_equals_the_convolution():
    generator = torch.Generator().manual_seed(0)
    x, kernel = (torch.randn(s, generator=generator) for s in [(5, 3, 2, 2), (4, 3, 3, 3)])
    torch.testing.assert_close(convolve_on_cpu(x, kernel), functional.conv2d(x, kernel, padding=1))


def test_augmentation_gives_every_shift_and_flip_and_nothing_else():
    pixels = np.random.default_rng(0).integers(256, size=(2, 5, 5, 3), dtype=np.uint8)
    images = DeviceImages(Dataset(pixels, np.arange(2), 2, ["a", "b"], ""), torch.device("cpu"))
    batch = images.augmented(torch.ones(400, dtype=int), 0.0, True, 1, torch.Generator())
    drawn = (batch * images.deviation + images.mean).round().byte().numpy()
    padded = np.pad(pixels[1], [(1, 1), (1, 1), (0, 0)], "edge")
    crops = [padded[y : y + 5, x : x + 5] for y in range(3) for x in range(3)]
    expected = {image.tobytes() for crop in crops for image in (crop, crop[:, ::-1])}
    assert {image.tobytes() for image in drawn} == expected


def test_whitened_patches_are_uncorrelated(images):
    patches = images.standardised(images.pixels[:1300]).movedim(3, 1).cpu()
    outputs = functional.conv2d(patches, images.whitening(6, 3), stride=2).movedim(1, 3)
    rows = outputs.reshape(-1, 6)
    torch.testing.assert_close(rows.T @ rows / len(rows), torch.eye(6), atol=0.1, rtol=0)
