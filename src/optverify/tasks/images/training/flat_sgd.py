"""Nesterov SGD fused over one flat vector, with every hyperparameter a tensor.

torch's own fused SGD takes momentum and weight decay as numbers, which a CUDA graph would freeze.
"""

import torch
from torch import Tensor

from optverify.tasks.images.training.network import ResNet

NORM_GAIN = 8.0  # batch norm's scales and biases learn this much faster than the rest


class FlatSGD:
    """Owns the network's weights in float32. Convolutions compute on a copy in `dtype`."""

    def __init__(self, network: ResNet, device: torch.device, dtype: torch.dtype) -> None:
        distribution = network.initial_distribution()
        self.parameters = list(distribution)
        self.kernel_count = len(network.norms())
        sizes = [p.numel() for p in self.parameters]
        moments = torch.tensor([distribution[p] for p in self.parameters])
        self.mean, self.deviation = moments.repeat_interleave(torch.tensor(sizes), 0).T.to(device)
        self.weights, self.velocity, self.gradient = (
            torch.zeros(sum(sizes), device=device) for _ in range(3)
        )
        self.momentum, self.weight_decay = (torch.zeros((), device=device) for _ in range(2))

        self.border = sum(sizes[: self.kernel_count])
        self.norms = slice(self.border, sum(sizes[: 3 * self.kernel_count]))
        self.kernels = self.weights[: self.border].to(dtype, copy=True)
        network.to(device)
        network.whitening = network.whitening.to(dtype)
        pieces = self.kernels.split(sizes[: self.kernel_count])
        pieces += self.weights[self.border :].split(sizes[self.kernel_count :])
        for parameter, piece in zip(self.parameters, pieces, strict=True):
            if parameter.dim() == 4:  # stored channels-last
                parameter.data = piece.view(parameter.movedim(1, 3).shape).movedim(3, 1)
            else:
                parameter.data = piece.view(parameter.shape)

    def reset(self, generator: torch.Generator, momentum: float, weight_decay: float) -> None:
        self.weights.normal_(generator=generator).mul_(self.deviation).add_(self.mean)
        self.kernels.copy_(self.weights[: self.border])
        self.velocity.zero_()
        self.momentum.fill_(momentum)
        self.weight_decay.fill_(weight_decay)

    def step(self, loss: Tensor, learning_rate: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters)
        of_kernels = torch.cat([g.movedim(1, 3).flatten() for g in gradients[: self.kernel_count]])
        self.gradient[: self.border] = of_kernels
        others = [g.flatten() for g in gradients[self.kernel_count :]]
        torch.cat(others, out=self.gradient[self.border :])
        self.update(learning_rate)

    def update(self, learning_rate: Tensor) -> None:
        """With `gradient` filled in."""
        self.gradient[self.norms].mul_(NORM_GAIN)
        self.gradient.addcmul_(self.weights, self.weight_decay)
        torch.addcmul(self.gradient, self.velocity, self.momentum, out=self.velocity)
        self.gradient.addcmul_(self.velocity, self.momentum)
        self.weights.addcmul_(self.gradient, learning_rate, value=-1)
        self.kernels.copy_(self.weights[: self.border])
