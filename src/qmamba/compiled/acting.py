"""Stepping the block one token at a time, and Q-Mamba's greedy decisions on top of that."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmamba.actions import BINS, FEATURES, TOKEN_BITS, TOKEN_WIDTH, Actor
from qmamba.compiled import block
from qmamba.compiled.block import WINDOW
from qmamba.compiled.vectors import LANES, Floats, kernel, load, maximum, product, store
from qmamba.scaling import standardiser


class Stepper:
    """Takes a token of each sequence at a time, at the same cost whatever the length."""

    def __init__(self, weights: Mapping[str, Floats], sequences: int) -> None:
        self._shape = sequences, len(weights["norm.weight"])
        self.memory = block.packed(weights, self._shape[1]), *block.workspace(sequences, 1)

    def __call__(self, tokens: Floats) -> Floats:
        out = np.empty(self._shape, np.float32)
        _step(np.ascontiguousarray(tokens, np.float32).reshape(self._shape), *self.memory, out)
        return out


def q_mamba_actor(weights: Mapping[str, Any], choices: Sequence[int], episodes: int) -> Actor:
    """`weights` are those of a `QMamba`'s state_dict."""
    backbone = {name.removeprefix("backbone."): array for name, array in weights.items()}
    memory, standardised = (
        Stepper(backbone, episodes).memory,
        standardiser(weights["standardised.moments"]),
    )
    head = np.zeros((2, LANES + 1, LANES), np.float32)  # each layer's rows, then its bias
    head[0, :TOKEN_WIDTH], head[0, LANES] = weights["head.0.weight"].T, weights["head.0.bias"]
    head[1, :LANES, :BINS], head[1, LANES, :BINS] = (
        weights["head.2.weight"].T,
        weights["head.2.bias"],
    )
    places, counts = np.array(weights["places"], np.float32), np.array(choices)

    def act(states: Floats, rewards: Floats) -> NDArray[np.int64]:
        seen = standardised(states.reshape(episodes, FEATURES))
        return _decide(seen, places, counts, TOKEN_BITS, head, *memory)

    return act


@kernel
def _step(tokens: Floats, w: Floats, activations: Floats, hidden: Floats, out: Floats) -> None:
    for n in range(len(tokens)):
        block.forward(tokens[n : n + 1], w, activations[n], hidden[n], out[n : n + 1])
        wide, states = activations[n, 0], hidden[n]  # both become the past of the next token
        for lag in range(WINDOW - 1):
            store(wide, lag, load(wide, lag + 1))
        for d in range(2 * tokens.shape[1]):
            store(states, d, load(states, LANES + d))


@kernel
def _decide(
    seen: Floats,
    places: Floats,
    counts: NDArray[np.int64],
    bits: int,
    head: Floats,
    w: Floats,
    activations: Floats,
    hidden: Floats,
) -> NDArray[np.int64]:
    (episodes, features), width = seen.shape, places.shape[1]
    bins = np.empty((episodes, len(counts)), np.int64)
    token, layer = np.empty((1, width), np.float32), np.zeros((1, LANES), np.float32)
    out, first, second = np.empty_like(token), head[0], head[1]
    for n in range(episodes):
        chosen = 2**bits - 1  # the token that opens a generation
        for k in range(len(counts)):
            for i in range(width):
                value = seen[n, i] if i < features else (chosen >> (width - 1 - i)) & 1
                token[0, i] = value + places[k, i]
            _step(token, w, activations[n : n + 1], hidden[n : n + 1], out)
            z = product(out, 0, width, first, 0) + load(first, LANES)
            store(layer, 0, maximum(z, z * 0.01))  # LeakyReLU
            store(layer, 0, product(layer, 0, LANES, second, 0) + load(second, LANES))
            chosen = 0
            for j in range(counts[k]):
                if layer[0, j] > layer[0, chosen]:
                    chosen = j
            bins[n, k] = chosen
    return bins
