"""The one view of the state that every learned controller gets."""

import torch
from torch import Tensor, nn

from qmamba.actions import FEATURES
from qmamba.scaling import FLOOR, LEAST_VARIANCE, LIMIT, LOGGED


class Standardiser(nn.Module):
    seen: Tensor
    moments: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seen", torch.zeros((), dtype=torch.int64))
        self.register_buffer("moments", torch.tensor([[0.0] * FEATURES, [1.0] * FEATURES]))
        self.register_buffer("spreads", torch.tensor(LOGGED), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        mean, square = self.moments
        deviation = (square - mean**2).clamp(min=LEAST_VARIANCE).sqrt()
        return ((self._logged(states) - mean) / deviation).clamp(-LIMIT, LIMIT)

    def observe(self, states: Tensor) -> None:
        """Adds these states to the moments."""
        rows = self._logged(states).reshape(-1, FEATURES)
        self.seen += len(rows)
        moments = torch.stack([rows.mean(dim=0), rows.square().mean(dim=0)])
        self.moments += (moments - self.moments) * (len(rows) / self.seen)

    def _logged(self, states: Tensor) -> Tensor:
        return torch.where(self.spreads, (states + FLOOR).log(), states)
