"""Trains our ResNet again and again, with nothing rebuilt between trainings.

Steps run in chunks that read all that varies, hyperparameters included, from fixed buffers. The
CPU calls that chunk directly; CUDA replays it as a graph, captured once, on a stream of its own.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from optverify.tasks.images.training.flat_sgd import FlatSGD
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.loop import TrainingLoop
from optverify.tasks.images.training.network import ResNet, convolve, convolve_on_cpu
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

LONGEST_CHUNK = 10


class Trainer(TrainingLoop):
    network: ResNet

    def __init__(self, images: DeviceImages, settings: TrainingSettings) -> None:
        chunk = max(n for n in range(1, LONGEST_CHUNK + 1) if settings.steps % n == 0)
        super().__init__(images, settings, chunk)
        self.network = ResNet(settings, images)
        for layer in self.network.norms():
            layer.convolve = convolve if self.cuda else convolve_on_cpu
        self.sgd = FlatSGD(self.network, images.device, self.dtype)
        shape = (chunk, settings.batch_size, self.network.features)
        self.masks = torch.zeros(shape, device=images.device)
        self.steps = self._captured() if self.cuda else self._run_chunk

    def _advance(self) -> None:
        self.steps()

    def _reset(self, hyperparameters: Hyperparameters) -> None:
        self.network.train()
        momentum = 1 - hyperparameters.one_minus_momentum
        self.sgd.reset(self.generator, momentum, hyperparameters.weight_decay)
        for layer in self.network.norms():
            layer.mean.zero_()
            layer.variance.fill_(1.0)

    def _load(self, rows: Tensor, hyperparameters: Hyperparameters) -> None:
        super()._load(rows, hyperparameters)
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
