"""The same training on compiled layers, since on the CPU torch's overhead outweighs a small net."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from optverify.tasks.images.training import kernels
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.network import Block, ConvNorm
from optverify.tasks.images.training.settings import TrainingSettings
from optverify.tasks.images.training.trainer import Trainer
from qmamba.compiled.vectors import LANES, Floats, empty_rows

Gradients = Mapping[Tensor, Floats]  # each parameter's part of the optimizer's flat vector
NOTHING = np.empty((0, 0, 0, 0, LANES), np.float32)
LARGEST_MAP = 2**17  # values; the gain fades once a map outgrows the processor's cache


def new_map(groups: int, side: int, channels: int) -> Floats:
    return empty_rows(groups * side * side * channels).reshape(groups, side, side, channels, LANES)


class Layer:
    """A ConvNorm, with the maps of its latest batch. Weights are shared with the module."""

    def __init__(
        self, module: ConvNorm, gradients: Gradients, groups: int, side: int, floor: float = 0.0
    ) -> None:
        self.module, self.floor = module, floor
        self.weights = module.kernel.data.movedim(1, 3).numpy()
        self.scale, self.bias = module.scale.data.numpy(), module.bias.data.numpy()
        self.running = module.mean.numpy(), module.variance.numpy()
        self.of_weights = gradients[module.kernel].reshape(self.weights.shape)
        self.of_norm = gradients[module.scale], gradients[module.bias]
        outputs, inputs = module.kernel.shape[:2]
        self.raw, self.output = new_map(groups, side, outputs), new_map(groups, side, outputs)
        self.of_source = new_map(groups, side, inputs)
        self.moments = np.empty((2, outputs), np.float32)

    def forward(self, source: Floats, added: Floats = NOTHING) -> Floats:
        self.source = source
        kernels.convolve(source, self.weights, self.raw, False)
        if self.module.training:
            kernels.measure(self.raw, self.moments, *self.running)
        else:
            self.moments[:] = self.running
        norm = self.raw, self.moments, self.scale
        kernels.normalise(*norm, self.bias, added, self.floor, self.output)
        return self.output

    def backward(self, gradient: Floats, further: bool) -> Floats:
        """`gradient` becomes that of what was added. The result is void unless `further`."""
        norm = self.raw, self.moments, self.scale
        kernels.normalise_back(*norm, self.output, self.floor, gradient, *self.of_norm)
        kernels.weight_gradient(self.source, self.raw, self.of_weights)
        if further:
            kernels.convolve(self.raw, self.weights, self.of_source, True)
        return self.of_source


class CompiledBlock:
    def __init__(self, block: Block, gradients: Gradients, groups: int, side: int) -> None:
        self.side, self.shortcut, inputs = side, None, block.first.kernel.shape[1]
        if isinstance(block.shortcut, ConvNorm):
            self.side = (side + 1) // 2
            self.shortcut = Layer(block.shortcut, gradients, groups, self.side, floor=-np.inf)
            self.pooled, self.of_source = (new_map(groups, n, inputs) for n in (self.side, side))
        self.first = Layer(block.first, gradients, groups, self.side)
        self.second = Layer(block.second, gradients, groups, self.side)

    def forward(self, source: Floats) -> Floats:
        self.source = source
        if self.shortcut is None:
            return self.second.forward(self.first.forward(source), source)
        kernels.pool(source, self.pooled, NOTHING, NOTHING)
        added = self.shortcut.forward(self.pooled)
        return self.second.forward(self.first.forward(self.pooled), added)

    def backward(self, gradient: Floats, further: bool) -> Floats:
        found = self.first.backward(self.second.backward(gradient, True), further)
        if self.shortcut is None:
            return np.add(found, gradient, out=found) if further else found
        found += self.shortcut.backward(gradient, True)
        kernels.pool(self.source, self.pooled, found, self.of_source)
        return self.of_source


class CompiledTrainer(Trainer):
    @staticmethod
    def suits(images: DeviceImages, settings: TrainingSettings) -> bool:
        whole = not (settings.batch_size % LANES or settings.width % kernels.CHANNEL_BLOCK)
        side = images.pixels.shape[1] / settings.stem_stride
        is_small = settings.batch_size * settings.width * side**2 <= LARGEST_MAP
        return images.device.type == "cpu" and whole and is_small

    def __init__(self, images: DeviceImages, settings: TrainingSettings) -> None:
        super().__init__(images, settings)
        parameters = self.sgd.parameters
        pieces = self.sgd.gradient.split([p.numel() for p in parameters])
        gradients: Gradients = dict(zip(parameters, map(Tensor.numpy, pieces), strict=True))
        groups, side = self._maps(self.inputs[0]).shape[1:3]
        self.blocks = []
        for block in self.network.body:
            assert isinstance(block, Block)
            self.blocks.append(CompiledBlock(block, gradients, groups, side))
            side = self.blocks[-1].side
        head: nn.Linear = self.network.head
        self.head = head.weight.data.numpy(), head.bias.data.numpy()
        self.of_head = gradients[head.weight].reshape(head.weight.shape), gradients[head.bias]
        self.of_last = new_map(groups, side, self.network.features)

    def _run_chunk(self) -> None:
        weight, bias = self.head
        maps, (groups, side, _, channels, _) = (
            self._maps(self.inputs.flatten(0, 1)),
            self.of_last.shape,
        )
        batches = zip(maps, self.masks.numpy(), self.targets.numpy(), self.rates, strict=True)
        with np.errstate(all="ignore"):  # a training may diverge
            for source, mask, targets, rate in batches:
                features = self._features(source) * mask
                logits = features @ weight.T + bias
                odds = np.exp(logits - logits.max(axis=1, keepdims=True))
                errors = (odds / odds.sum(axis=1, keepdims=True) - targets) / len(targets)
                np.matmul(errors.T, features, out=self.of_head[0])
                errors.sum(axis=0, out=self.of_head[1])
                shared = (errors @ weight * mask / side**2).reshape(groups, 1, 1, LANES, channels)
                gradient = self.of_last
                gradient[:] = shared.mT.copy()
                for block in reversed(self.blocks):
                    gradient = block.backward(gradient, further=block is not self.blocks[0])
                self.sgd.update(rate)

    def _logits(self, inputs: Tensor) -> Tensor:
        count, spare = len(inputs), -len(inputs) % self.settings.batch_size
        maps = self._maps(torch.cat([inputs, inputs.new_zeros(spare, *inputs.shape[1:])]))
        with np.errstate(all="ignore"):
            features = np.vstack([self._features(source) for source in maps])
        logits: Tensor = self.network.head(torch.from_numpy(features[:count]))
        return logits

    def _maps(self, inputs: Tensor) -> Floats:
        """A map for each batch of (image, row, column, channel)."""
        whitened = self.network.whitened(inputs.movedim(3, 1)).movedim(1, 3)
        groups, (side, _, channels) = len(inputs) // LANES, whitened.shape[1:]
        maps = new_map(groups, side, channels)
        kernels.into_lanes(whitened.contiguous().numpy().reshape(groups, LANES, -1), maps)
        return maps.reshape(-1, self.settings.batch_size // LANES, *maps.shape[1:])

    def _features(self, source: Floats) -> Floats:
        for block in self.blocks:
            source = block.forward(source)
        sums = np.einsum("gyxcl->glc", source)
        return np.asarray(sums.reshape(-1, sums.shape[2]) / source.shape[1] ** 2)
