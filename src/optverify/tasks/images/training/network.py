"""A ResNet of basic blocks, made to learn in few steps. Blocks [2, 2, 2, 2] give ResNet-18.

It differs from the textbook one in two ways: the first layer is a fixed whitening of image
patches, and a stage halves the resolution by max pooling instead of by strides.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.settings import TrainingSettings


def convolve(x: Tensor, kernel: Tensor) -> Tensor:
    return functional.conv2d(x, kernel, padding=kernel.shape[2] // 2)


def convolve_on_cpu(x: Tensor, kernel: Tensor) -> Tensor:
    """The same result. On a 2×2 map, one matrix product is three times as fast as the library."""
    if x.shape[2:] != (2, 2) or kernel.shape[2] != 3:
        return convolve(x, kernel)
    taps = kernel.movedim(1, 3)
    dense = torch.cat([taps[:, y : y + 2, z : z + 2] for y in (1, 0) for z in (1, 0)]).flatten(1)
    return functional.linear(x.movedim(1, 3).flatten(1), dense).view(len(x), 2, 2, -1).movedim(3, 1)


class ConvNorm(nn.Module):
    """A convolution and batch normalisation, without nn.BatchNorm2d's per-step counter."""

    mean: Tensor
    variance: Tensor

    def __init__(self, inputs: int, outputs: int, size: int, gain: float = 1) -> None:
        super().__init__()
        self.gain = gain
        self.convolve = convolve
        self.kernel = nn.Parameter(torch.empty(outputs, inputs, size, size))
        self.scale = nn.Parameter(torch.empty(outputs))
        self.bias = nn.Parameter(torch.empty(outputs))
        self.register_buffer("mean", torch.zeros(outputs))
        self.register_buffer("variance", torch.ones(outputs))

    def forward(self, x: Tensor) -> Tensor:
        x = self.convolve(x, self.kernel)
        return functional.batch_norm(
            x, self.mean, self.variance, self.scale, self.bias, self.training
        )


class Block(nn.Module):
    """A block that widens also halves the resolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        widens = outputs > inputs
        self.pool = nn.MaxPool2d(2, ceil_mode=True) if widens else nn.Identity()
        self.shortcut = ConvNorm(inputs, outputs, 1) if widens else nn.Identity()
        self.first = ConvNorm(inputs, outputs, 3)
        self.second = ConvNorm(outputs, outputs, 3, gain=0.25)  # start close to the identity

    def forward(self, x: Tensor) -> Tensor:
        x = self.pool(x)
        out: Tensor = self.second(self.first(x).relu_()).add_(self.shortcut(x))
        return out.relu_()


class ResNet(nn.Module):
    whitening: Tensor

    def __init__(self, settings: TrainingSettings, images: DeviceImages) -> None:
        super().__init__()
        self.stride, self.features = settings.stem_stride, settings.width
        self.register_buffer("whitening", images.whitening(self.features, self.stride + 2))
        self.body = nn.Sequential()
        for stage, count in enumerate(settings.blocks):
            for _ in range(count):
                self.body.append(Block(self.features, settings.width * 2**stage))
                self.features = settings.width * 2**stage
        self.head = nn.Linear(self.features, images.classes)

    def forward(self, images: Tensor, dropout_mask: Tensor | None = None) -> Tensor:
        features = self.body(self.whitened(images)).mean((2, 3), dtype=torch.float32)
        logits: Tensor = self.head(features if dropout_mask is None else features * dropout_mask)
        return logits

    def whitened(self, images: Tensor) -> Tensor:
        return functional.conv2d(images, self.whitening, stride=self.stride, padding=1)

    def norms(self) -> list[ConvNorm]:
        return [layer for layer in self.modules() if isinstance(layer, ConvNorm)]

    def initial_distribution(self) -> dict[nn.Parameter | Tensor, tuple[float, float]]:
        """Each parameter's mean and standard deviation: kernels, then norms, then the head."""
        norms = self.norms()
        return {
            **{layer.kernel: (0.0, (3 * layer.kernel[0].numel()) ** -0.5) for layer in norms},
            **{layer.scale: (layer.gain, 0.0) for layer in norms},
            **{layer.bias: (0.0, 0.0) for layer in norms},
            self.head.weight: (0.0, (3 * self.features) ** -0.5),
            self.head.bias: (0.0, 0.0),
        }
