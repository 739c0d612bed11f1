"""Trains one network again and again, with nothing rebuilt between trainings.

Steps run in chunks that read all that varies, hyperparameters included, from fixed buffers. The
CPU calls that chunk directly; CUDA replays it as a graph, captured once, on a stream of its own.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from optverify.tasks.images.training.flat_sgd import FlatSGD
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.network import ResNet, convolve, convolve_on_cpu
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

LONGEST_CHUNK = 10
WARM_UP = 0.2  # the share of steps over which the learning rate rises; then it falls to zero
SCORING_VALUES = {"cpu": 2**17, "cuda": 2**23}  # pixel values per forward pass when scoring


def learning_rate_shape(steps: int) -> np.ndarray:
    return np.interp((np.arange(steps) + 0.5) / steps, [0, WARM_UP, 1], [0, 1, 0])


class Trainer:
    def __init__(self, images: DeviceImages, settings: TrainingSettings) -> None:
        self.images, self.settings = images, settings
        device = images.device
        cuda = device.type == "cuda"
        self.dtype = torch.bfloat16 if cuda else torch.float32
        self.stream = torch.cuda.Stream(device) if cuda else None
        self.generator = torch.Generator(device)
        self.network = ResNet(settings, images)
        for layer in self.network.norms():
            layer.convolve = convolve if cuda else convolve_on_cpu
        self.sgd = FlatSGD(self.network, device, self.dtype)
        self.schedule = torch.from_numpy(learning_rate_shape(settings.steps)).float().to(device)

        self.chunk = max(n for n in range(1, LONGEST_CHUNK + 1) if settings.steps % n == 0)
        shape = (self.chunk, settings.batch_size)
        self.inputs = torch.zeros(*shape, *images.pixels.shape[1:], device=device, dtype=self.dtype)
        self.targets = torch.zeros(*shape, images.classes, device=device)
        self.masks = torch.zeros(*shape, self.network.features, device=device)
        self.rates = torch.zeros(self.chunk, device=device)
        self.advance = self._captured() if cuda else self._run_chunk

    def train(self, indices: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> None:
        """Train from fresh weights on these rows of the data set."""
        with torch.cuda.stream(self.stream):
            self._reset(hyperparameters, seed)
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
                self.advance()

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
                outputs.append(self.network(inputs.to(self.dtype).movedim(3, 1)))
            logits, labels = torch.cat(outputs), self.images.labels[rows]
            losses = functional.cross_entropy(logits, labels, reduction="none")
            return losses.cpu().numpy(), (logits.argmax(1) == labels).cpu().numpy()

    def _reset(self, hyperparameters: Hyperparameters, seed: int) -> None:
        self.generator.manual_seed(seed)
        self.network.train()
        momentum = 1 - hyperparameters.one_minus_momentum
        self.sgd.reset(self.generator, momentum, hyperparameters.weight_decay)
        for layer in self.network.norms():
            layer.mean.zero_()
            layer.variance.fill_(1.0)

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
        dropout = hyperparameters.dropout
        self.masks.uniform_(generator=self.generator).ge_(dropout).div_(1 - dropout)

    def _run_chunk(self) -> None:
        for step in range(self.chunk):
            logits = self.network(self.inputs[step].movedim(3, 1), self.masks[step])
            self.sgd.step(functional.cross_entropy(logits, self.targets[step]), self.rates[step])

    def _captured(self) -> Callable[[], None]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            self._run_chunk()  # the libraries must choose kernels and allocate before a capture
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):
            self._run_chunk()
        return graph.replay
