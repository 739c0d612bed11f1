"""One Mamba block (Gu and Dao, 2023): a norm, the selective mixer, and a residual around them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qmamba.compiled import block
from qmamba.compiled.acting import Stepper
from qmamba.compiled.block import NORM_EPSILON, STATE_SIZE, WINDOW
from qmamba.offline.scan import selective_scan

FIRST_STEPS = (1e-3, 1e-1)  # Δ starts log-uniform in this range


class Mamba(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        channels = 2 * width
        self.norm = nn.RMSNorm(width, eps=NORM_EPSILON)
        self.widen = nn.Linear(width, channels, bias=False)
        self.gate = nn.Linear(width, channels, bias=False)
        self.taps = nn.Parameter(torch.empty(WINDOW, channels).uniform_(-0.5, 0.5))
        self.offset = nn.Parameter(torch.empty(channels).uniform_(-0.5, 0.5))
        self.to_b = nn.Linear(channels, STATE_SIZE, bias=False)
        self.to_c = nn.Linear(channels, STATE_SIZE, bias=False)
        self.to_delta = nn.Linear(channels, 1, bias=False)
        self.delta_slope = nn.Parameter(torch.empty(channels).uniform_(-1, 1))
        steps = torch.empty(channels).uniform_(*map(math.log, FIRST_STEPS)).exp()
        self.delta_offset = nn.Parameter(steps.expm1().log())  # the inverse of softplus
        self.log_rates = nn.Parameter(torch.arange(1.0, STATE_SIZE + 1).log().repeat(channels, 1))
        self.skip = nn.Parameter(torch.ones(channels))
        self.narrow = nn.Linear(channels, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, length, width) to the same shape."""
        if not tokens.is_cpu:
            return self.in_torch(tokens)
        names, weights = zip(*self.named_parameters(), strict=True)
        return _Compiled.apply(names, tokens, *weights)

    def in_torch(self, tokens: Tensor) -> Tensor:
        """The block's definition, which a GPU runs. Tests hold the compiled kernels to it."""
        normed = self.norm(tokens)
        padded = functional.pad(self.widen(normed), (0, 0, WINDOW - 1, 0))
        mixed: Tensor = self.offset
        for lag, tap in enumerate(self.taps):
            mixed = torch.addcmul(mixed, padded[:, lag : lag + tokens.shape[1]], tap)
        x = functional.silu(mixed)
        delta = functional.softplus(self.delta_offset + self.to_delta(x) * self.delta_slope)
        y = selective_scan(x, delta, -self.log_rates.exp(), self.to_b(x), self.to_c(x))
        return tokens + self.narrow((y + x * self.skip) * functional.silu(self.gate(normed)))

    def stepper(self, batch: int, length: int) -> Callable[[Tensor], Tensor]:
        step = Stepper({name: w.cpu().numpy() for name, w in self.state_dict().items()}, batch)
        return lambda token: torch.from_numpy(step(token.numpy(force=True))).to(token.device)


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, names: tuple[str, ...], tokens: Tensor, *weights: Tensor) -> Tensor:
        given = np.ascontiguousarray(tokens.detach().numpy(), np.float32)
        arrays = {name: w.detach().numpy() for name, w in zip(names, weights, strict=True)}
        w, out = block.packed(arrays, given.shape[2]), np.empty_like(given)
        activations, hidden = block.workspace(*given.shape[:2])
        for n in range(len(given)):
            block.forward(given[n], w, activations[n], hidden[n], out[n])
        context.kept = names, w, activations, hidden
        return torch.from_numpy(out)

    @staticmethod
    def backward(context: Any, *grad_out: Tensor) -> tuple[Tensor | None, ...]:
        names, w, activations, hidden = context.kept
        by_out = np.ascontiguousarray(grad_out[0].numpy())
        by_w, by_tokens = block.zero_rows(len(w)), np.empty_like(by_out)
        flipped, room = block.flip(w), block.workspace(1, by_out.shape[1])[0][0]
        for n in range(len(by_out)):
            block.backward(
                by_out[n], w, flipped, activations[n], hidden[n], room, by_w, by_tokens[n]
            )
        by_name = block.unpacked(by_w, by_out.shape[2])
        return None, *map(torch.from_numpy, (by_tokens, *(by_name[name] for name in names)))
