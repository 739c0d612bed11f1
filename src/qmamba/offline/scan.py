"""Mamba's selective scan: h_t = exp(Δ_t A) h_(t-1) + Δ_t x_t B_t, and y_t = C_t · h_t.

x and Δ are (batch, length, channels), A is (channels, size) and negative, and B and C are
(batch, length, size).
"""

from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qmamba.offline import scan_kernels

STATES_AT_ONCE = 2**27  # bounds the parallel scan's memory at a few GB


def selective_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return (CompiledScan.apply if x.is_cpu else parallel_scan)(x, delta, a, b, c)


class CompiledScan(torch.autograd.Function):
    """Sequential, since one core gains nothing from a parallel scan's extra work and memory."""

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        inputs = tuple(tensor.contiguous() for tensor in inputs)
        context.save_for_backward(*inputs)
        y = torch.empty_like(inputs[0])
        scan_kernels.forward(*_arrays(*inputs, y))
        return y

    @staticmethod
    def backward(context: Any, *grad_y: Tensor) -> tuple[Tensor, ...]:
        inputs = context.saved_tensors
        grads = tuple(torch.zeros_like(tensor) for tensor in inputs)
        scan_kernels.backward(*_arrays(*inputs, grad_y[0].contiguous(), *grads))
        return grads


def parallel_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """In torch's own operations, at logarithmic depth, for a GPU."""

    def scan(x: Tensor, delta: Tensor, b: Tensor, c: Tensor) -> Tensor:
        return readout(_recurrence(*discretise(x, delta, a, b)), c)

    rows = max(1, STATES_AT_ONCE // (x.shape[1] * a.numel()))
    parts = zip(*(tensor.split(rows) for tensor in (x, delta, b, c)), strict=True)
    return torch.cat([checkpoint(scan, *part, use_reentrant=False) for part in parts])


def discretise(x: Tensor, delta: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The decay and the drive of the recurrence h_t = decay_t h_(t-1) + drive_t."""
    return torch.exp(delta[..., None] * a), (delta * x)[..., None] * b[..., None, :]


def readout(hidden: Tensor, c: Tensor) -> Tensor:
    return (hidden @ c[..., None]).squeeze(-1)


def _recurrence(decay: Tensor, drive: Tensor) -> Tensor:
    """Two steps make one step of the same form, so solve for the odd times and fill in the rest."""
    if decay.shape[1] == 1:
        return drive
    odd_decay = decay[:, 1::2]
    odd = _recurrence(odd_decay * decay[:, :-1:2], odd_decay * drive[:, :-1:2] + drive[:, 1::2])
    hidden = drive.clone()
    hidden[:, 1::2] = odd
    hidden[:, 2::2] += decay[:, 2::2] * odd[:, : (decay.shape[1] - 1) // 2]
    return hidden


def _arrays(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(tensor.detach().numpy() for tensor in tensors)
