"""What the training of every network shares: batches, schedule and scoring."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

WARM_UP = 0.2  # the share of steps over which the learning rate rises; then it falls to zero
SCORING_VALUES = {"cpu": 2**17, "cuda": 2**23}  # pixel values per forward pass when scoring


def learning_rate_shape(steps: int) -> np.ndarray:
    return np.interp((np.arange(steps) + 0.5) / steps, [0, WARM_UP, 1], [0, 1, 0])


class TrainingLoop(ABC):
    """Loads `chunk` steps at a time into fixed buffers, on a CUDA stream of its own."""

    network: nn.Module

    def __init__(self, images: DeviceImages, settings: TrainingSettings, chunk: int) -> None:
        self.images, self.settings, self.chunk = images, settings, chunk
        device = images.device
        self.cuda = device.type == "cuda"
        self.dtype = torch.bfloat16 if self.cuda else torch.float32
        self.stream = torch.cuda.Stream(device) if self.cuda else None
        self.generator = torch.Generator(device)
        self.schedule = torch.from_numpy(learning_rate_shape(settings.steps)).float().to(device)
        shape = (chunk, settings.batch_size)
        self.inputs = torch.zeros(*shape, *images.pixels.shape[1:], device=device, dtype=self.dtype)
        self.targets = torch.zeros(*shape, images.classes, device=device)
        self.rates = torch.zeros(chunk, device=device)

    def train(self, indices: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> None:
        """Train from fresh weights on these rows of the data set."""
        with torch.cuda.stream(self.stream):
            self.generator.manual_seed(seed)
            self._reset(hyperparameters)
            rows = torch.from_numpy(indices).to(self.images.device)
            needed = self.settings.steps * self.settings.batch_size
            epochs = [
                torch.randperm(len(rows), device=rows.device, generator=self.generator)
                for _ in range(-(-needed // len(rows)))
            ]
            order = rows[torch.cat(epochs)[:needed]].view(self.settings.steps, -1)
            rates = self.schedule * hyperparameters.learning_rate
            for first in range(0, self.settings.steps, self.chunk):
                self._load(order[first : first + self.chunk].flatten(), hyperparameters)
                self.rates.copy_(rates[first : first + self.chunk])
                self._advance()

    @torch.no_grad()
    def score(
        self, indices: np.ndarray, grain: Tensor, noise: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each image's loss, and whether it is classed rightly, with `noise` × `grain` added."""
        with torch.cuda.stream(self.stream):
            self.network.eval()
            rows = torch.from_numpy(indices).to(self.images.device)
            batch = max(1, SCORING_VALUES[rows.device.type] // grain[0].numel())
            outputs = []
            for part, added in zip(rows.split(batch), grain.split(batch), strict=True):
                inputs = self.images.standardised(self.images.pixels[part]).add_(added, alpha=noise)
                outputs.append(self._logits(inputs))
            logits, labels = torch.cat(outputs), self.images.labels[rows]
            losses = functional.cross_entropy(logits, labels, reduction="none")
            return losses.cpu().numpy(), (logits.argmax(1) == labels).cpu().numpy()

    def _logits(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.network(inputs.to(self.dtype).movedim(3, 1))
        return logits

    @abstractmethod
    def _reset(self, hyperparameters: Hyperparameters) -> None:
        """Make the network and its optimizer as new."""

    @abstractmethod
    def _advance(self) -> None:
        """Take the steps that are loaded."""

    def _load(self, rows: Tensor, hyperparameters: Hyperparameters) -> None:
        flip, shift = self.settings.flip, self.settings.shift
        batch = self.images.augmented(
            rows, hyperparameters.augmentation, flip, shift, self.generator
        )
        self.inputs.flatten(0, 1).copy_(batch)
        smoothing = hyperparameters.label_smoothing
        targets = self.targets.flatten(0, 1).zero_()
        targets.scatter_(1, self.images.labels[rows, None], 1 - smoothing)
        targets.add_(smoothing / self.images.classes)
