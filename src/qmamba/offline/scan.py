"""Mamba's selective scan: h_t = exp(Δ_t A) h_(t-1) + Δ_t x_t B_t, and y_t = C_t · h_t.

x and Δ are (batch, length, channels), A is (channels, size) and negative, and B and C are
(batch, length, size).
"""

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

STATES_AT_ONCE = 2**27  # bounds the memory at a few GB


def selective_scan(x: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """In torch's own operations, at logarithmic depth, for a GPU."""

    def scan(x: Tensor, delta: Tensor, b: Tensor, c: Tensor) -> Tensor:
        hidden = _recurrence(
            torch.exp(delta[..., None] * a), (delta * x)[..., None] * b[..., None, :]
        )
        return (hidden @ c[..., None]).squeeze(-1)

    rows = max(1, STATES_AT_ONCE // (x.shape[1] * a.numel()))
    parts = zip(*(tensor.split(rows) for tensor in (x, delta, b, c)), strict=True)
    return torch.cat([checkpoint(scan, *part, use_reentrant=False) for part in parts])


def _recurrence(decay: Tensor, drive: Tensor) -> Tensor:
    """h_t = decay_t h_(t-1) + drive_t.

    Two steps make one step of the same form, so solve for the odd times and fill in the rest.
    """
    if decay.shape[1] == 1:
        return drive
    odd_decay = decay[:, 1::2]
    odd = _recurrence(odd_decay * decay[:, :-1:2], odd_decay * drive[:, :-1:2] + drive[:, 1::2])
    hidden = drive.clone()
    hidden[:, 1::2] = odd
    hidden[:, 2::2] += decay[:, 2::2] * odd[:, : (decay.shape[1] - 1) // 2]
    return hidden
