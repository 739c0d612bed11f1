"""One causal Transformer layer, with Mamba's interface and about as many parameters."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 16
HEADS = 2
HIDDEN = 80


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """(batch, length, width) to the same shape."""
        attended = functional.scaled_dot_product_attention(*self._heads(tokens), is_causal=True)
        return self._output(tokens, attended)

    def stepper(self, batch: int, length: int) -> Callable[[Tensor], Tensor]:
        """Takes up to `length` tokens one at a time, and keeps their keys and values."""
        weight = self.merge.weight
        keys, values = weight.new_empty(2, batch, HEADS, length, len(weight) // HEADS)
        seen = 0

        def step(token: Tensor) -> Tensor:
            nonlocal seen
            new = slice(seen, seen := seen + 1)
            query, keys[:, :, new], values[:, :, new] = self._heads(token[:, None])
            past = keys[:, :, :seen], values[:, :, :seen]
            attended = functional.scaled_dot_product_attention(query, *past)
            return self._output(token[:, None], attended)[:, 0]

        return step

    def _heads(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each (batch, heads, length, width / heads)."""
        split = self.project(tokens).unflatten(-1, (3, HEADS, -1))
        query, key, value = torch.permute(split, (2, 0, 3, 1, 4))
        return query, key, value

    def _output(self, tokens: Tensor, attended: Tensor) -> Tensor:
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(tokens)
