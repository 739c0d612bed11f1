"""The one view of the state that every learned controller gets."""

import torch
from torch import Tensor, nn

from qmamba.actions import FEATURES

_SPREADS = (True, True, True, False, False, True, True, True, False)
_FLOOR = 1e-6  # under the logarithm


class Standardiser(nn.Module):
    """The spreads, which shrink by orders of magnitude, become logarithms first."""

    seen: Tensor
    moments: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seen", torch.zeros((), dtype=torch.int64))
        self.register_buffer("moments", torch.tensor([[0.0] * FEATURES, [1.0] * FEATURES]))
        self.register_buffer("spreads", torch.tensor(_SPREADS), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        mean, square = self.moments
        deviation = (square - mean**2).clamp(min=1e-2).sqrt()
        return ((self._logged(states) - mean) / deviation).clamp(-5, 5)

    def observe(self, states: Tensor) -> None:
        """Adds these states to the moments."""
        rows = self._logged(states).reshape(-1, FEATURES)
        self.seen += len(rows)
        moments = torch.stack([rows.mean(dim=0), rows.square().mean(dim=0)])
        self.moments += (moments - self.moments) * (len(rows) / self.seen)

    def _logged(self, states: Tensor) -> Tensor:
        return torch.where(self.spreads, (states + _FLOOR).log(), states)
