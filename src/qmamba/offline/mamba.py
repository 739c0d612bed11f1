"""One Mamba block (Gu and Dao, 2023): a norm, the selective mixer, and a residual around them."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from qmamba.offline.scan import discretise, readout, selective_scan

STATE_SIZE = 32
WINDOW = 4  # of the causal convolution
FIRST_STEPS = (1e-3, 1e-1)  # Δ starts log-uniform in this range


class Mamba(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        channels = 2 * width
        self.norm = nn.RMSNorm(width, eps=1e-5)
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
        normed = self.norm(tokens)
        wide = self.widen(normed)
        padded = functional.pad(wide, (0, 0, WINDOW - 1, 0))
        window = [padded[:, lag : lag + wide.shape[1]] for lag in range(WINDOW)]
        x, delta, b, c = self._selection(window)
        y = selective_scan(x, delta, -self.log_rates.exp(), b, c)
        return tokens + self._output(normed, x, y)

    def stepper(self, batch: int, length: int) -> Callable[[Tensor], Tensor]:
        """Takes the tokens one at a time, each at the same cost whatever the length."""
        a = -self.log_rates.exp()
        window = [a.new_zeros(batch, len(a))] * WINDOW
        hidden = a.new_zeros(batch, *a.shape)

        def step(token: Tensor) -> Tensor:
            normed = self.norm(token)
            window[:] = [*window[1:], self.widen(normed)]
            x, delta, b, c = self._selection(window)
            decay, drive = discretise(x, delta, a, b)
            return token + self._output(normed, x, readout(hidden.mul_(decay).add_(drive), c))

        return step

    def _selection(self, window: list[Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The scan's input, and the Δ, B and C that this input selects."""
        mixed: Tensor = self.offset
        for lagged, tap in zip(window, self.taps, strict=True):
            mixed = torch.addcmul(mixed, lagged, tap)
        x = functional.silu(mixed)
        delta = torch.addcmul(self.delta_offset, self.to_delta(x), self.delta_slope)
        return x, functional.softplus(delta), self.to_b(x), self.to_c(x)

    def _output(self, normed: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return self.narrow(torch.addcmul(y, x, self.skip) * functional.silu(self.gate(normed)))
