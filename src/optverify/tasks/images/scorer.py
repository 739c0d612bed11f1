"""Trains and scores networks. This is the only part of Stage 2 that loads torch."""

import math
import time
from collections.abc import Iterable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch

from optverify.errors import InputError
from optverify.tasks.images.condition import Condition, Rows
from optverify.tasks.images.data.dataset import load_dataset
from optverify.tasks.images.training.compiled_trainer import CompiledTrainer
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.loop import TrainingLoop
from optverify.tasks.images.training.settings import OUR_NETWORK, Hyperparameters, TrainingSettings
from optverify.tasks.images.training.torchvision_models import TorchvisionTrainer
from optverify.tasks.images.training.trainer import Trainer

DIVERGED = 5.0  # times the loss of guessing; a network past that has blown up


def _trainer(
    images: DeviceImages, settings: TrainingSettings
) -> type[Trainer | TorchvisionTrainer]:
    if settings.network != OUR_NETWORK:
        return TorchvisionTrainer
    return CompiledTrainer if CompiledTrainer.suits(images, settings) else Trainer


class Scorer:
    """Safe to call from many threads; `lanes` trainings run at once, each on its own stream."""

    def __init__(self, data: Path, settings: TrainingSettings, device: str, lanes: int) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError(
                f"The config asks for device=cuda, but torch {torch.__version__} finds no usable "
                "GPU. Use `--config preset=cpu` (digits) or `preset=cifar-cpu` instead."
            )
        torch.set_num_threads(1)  # more threads would change the rounding, and so the tables
        torch.backends.cudnn.deterministic = True
        dataset = load_dataset(data)
        self.labels = dataset.labels
        self.images = DeviceImages(dataset, torch.device(device))
        self.device_name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
        self.grains: dict[tuple[int, int], torch.Tensor] = {}
        self.idle: SimpleQueue[TrainingLoop] = SimpleQueue()
        kind = _trainer(self.images, settings)
        for _ in range(lanes):
            self.idle.put(kind(self.images, settings))

    def run(
        self, rows: Rows, values: Hyperparameters, seed: int, conditions: Iterable[Condition]
    ) -> dict[str, Any]:
        """Train once, and give the loss and accuracy under each condition's key."""
        trainer = self.idle.get()
        try:
            began = time.perf_counter()
            trainer.train(rows, values, seed)
            per_image: dict[tuple[bytes, int, float], tuple[np.ndarray, np.ndarray]] = {}
            scores = {}
            for condition in conditions:
                images = (condition.rows.tobytes(), condition.grain_seed, condition.noise)
                if images not in per_image:
                    grain = self._grain(condition)
                    per_image[images] = trainer.score(condition.rows, grain, condition.noise)
                scores[condition.key] = self._averaged(condition, *per_image[images])
            seconds = time.perf_counter() - began
            return {"scores": scores, "seconds": seconds, "device": self.device_name}
        finally:
            self.idle.put(trainer)

    def _grain(self, condition: Condition) -> torch.Tensor:
        """Drawn on the CPU, so that every device sees the same corrupted images."""
        key = (condition.grain_seed, len(condition.rows))
        if key not in self.grains:
            shape = (len(condition.rows), *self.images.pixels.shape[1:])
            drawn = torch.randn(shape, generator=torch.Generator().manual_seed(key[0]))
            self.grains.setdefault(key, drawn.to(self.images.device))
        return self.grains[key]

    def _averaged(self, condition: Condition, losses: np.ndarray, right: np.ndarray) -> list[float]:
        weights = np.ones(len(losses))
        if condition.class_weights is not None:
            weights = np.array(condition.class_weights)[self.labels[condition.rows]] + 1e-12
        loss = float(np.average(losses, weights=weights)) if np.isfinite(losses).all() else math.nan
        failed = not loss <= DIVERGED * math.log(self.images.classes)
        return [math.nan if failed else loss, float(np.average(right, weights=weights))]
