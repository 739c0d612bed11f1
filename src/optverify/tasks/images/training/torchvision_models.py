"""Any of torchvision's classifiers, trained from random weights by torch's own SGD."""

import threading
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from optverify.config.messages import did_you_mean
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.loop import TrainingLoop
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

NORM_MOMENTUM = 0.1  # torch's default; some models' own would need thousands of steps to settle
GLOBAL_GENERATOR = threading.Lock()  # torchvision draws weights and stochastic depth from it


class Classifier(nn.Module):
    """The stock network, with `dropout` before its last layer in place of its own."""

    def __init__(self, name: str, classes: int, image_size: int, dropout: float) -> None:
        from torchvision import models  # takes as long to import as torch itself

        super().__init__()
        self.stock = models.get_model(name, num_classes=classes, **_options(name, image_size))
        for layer in self.stock.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0.0
            elif isinstance(layer, nn.BatchNorm2d):
                layer.momentum = NORM_MOMENTUM
        *_, last = (m for m in self.stock.modules() if isinstance(m, nn.Linear | nn.Conv2d))
        last.register_forward_pre_hook(
            lambda layer, inputs: functional.dropout(inputs[0], dropout, layer.training)
        )

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=images.is_cuda):
            logits: Tensor = self.stock(images.expand(-1, 3, -1, -1))  # grey becomes colour
        return logits.float()


def _options(name: str, image_size: int) -> dict[str, Any]:
    if name in ("googlenet", "inception_v3"):
        return {"aux_logits": False, "init_weights": True}
    return {"image_size": image_size} if name.startswith("vit_") else {}


def network_problem(name: str, image_size: int) -> str:
    """Empty if there is such a classifier, and it takes images of this size."""
    from torchvision import models

    names = models.list_models(models)
    if name not in names:
        others = "; torchvision.models.list_models() has the names"
        return f"torchvision has no classifier {name!r}{did_you_mean(name, names) or others}"
    if name.startswith("regnet") or _fits(name, image_size):  # a RegNet takes any size
        return ""
    larger = (size for size in (32, 64, 96, 224) if size > image_size and _fits(name, size))
    return f"{name} cannot take image_size={image_size}; {next(larger, 224)} would do"


def _fits(name: str, image_size: int) -> bool:
    """Tried on shapes alone, with no weights."""
    try:
        with torch.device("meta"):
            Classifier(name, 2, image_size, 0.0).eval()(torch.empty(2, 3, image_size, image_size))
    except (RuntimeError, AssertionError):
        return False
    return True


class TorchvisionTrainer(TrainingLoop):
    def __init__(self, images: DeviceImages, settings: TrainingSettings) -> None:
        super().__init__(images, settings, chunk=1)

    def train(self, indices: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> None:
        devices = [self.images.device] if self.cuda else []
        with GLOBAL_GENERATOR, torch.random.fork_rng(devices):
            torch.manual_seed(seed + 1)  # not the stream that draws the batches
            super().train(indices, hyperparameters, seed)

    def _reset(self, hyperparameters: Hyperparameters) -> None:
        size = self.images.pixels.shape[1]
        with self.images.device:
            self.network = Classifier(
                self.settings.network, self.images.classes, size, hyperparameters.dropout
            )
        self.sgd = torch.optim.SGD(
            self.network.parameters(),
            momentum=1 - hyperparameters.one_minus_momentum,
            weight_decay=hyperparameters.weight_decay,
            nesterov=True,
            fused=True,
        )

    def _advance(self) -> None:
        self.sgd.param_groups[0]["lr"] = self.rates[0]
        self.sgd.zero_grad()
        logits = self.network(self.inputs[0].movedim(3, 1))
        functional.cross_entropy(logits, self.targets[0]).backward()
        self.sgd.step()
