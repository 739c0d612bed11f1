"""`offline.mamba.Mamba` and its gradient for one sequence, in one pass over cached memory.

The weights are packed as rows of 32. So are the activations: each kind has a row for each token.
"""

from collections.abc import Mapping

import numpy as np

from qmamba.compiled.vectors import (
    LANES,
    LOG2_E,
    Floats,
    Vector,
    accumulate,
    empty_rows,
    exp2,
    full,
    inlined,
    kernel,
    load,
    load_lane,
    product,
    sigmoid,
    softplus,
    store,
    store_sum,
    total,
)

STATE_SIZE = LANES
WINDOW = 4  # of the causal convolution
NORM_EPSILON = 1e-5
CHUNK = 32  # tokens between the hidden states that are kept; a chunk's data fit the fastest cache
_KINDS = 11  # of activations

# The first row of each weight.
WIDEN, GATE, TO_B, TO_C, NARROW, RATES, TAPS = range(0, 7 * LANES, LANES)
NORM, OFFSET, TO_DELTA, SLOPE, DELTA_OFFSET, SKIP, ROWS = range(TAPS + WINDOW, TAPS + WINDOW + 7)


def unpacked(rows: Floats, width: int) -> dict[str, Floats]:
    """Views of the packed weights, with the names and shapes that torch gives them."""
    channels = 2 * width
    return {
        "widen.weight": rows[WIDEN : WIDEN + width, :channels].T,
        "gate.weight": rows[GATE : GATE + width, :channels].T,
        "to_b.weight": rows[TO_B : TO_B + channels].T,
        "to_c.weight": rows[TO_C : TO_C + channels].T,
        "narrow.weight": rows[NARROW : NARROW + channels, :width].T,
        "log_rates": rows[RATES : RATES + channels],
        "taps": rows[TAPS : TAPS + WINDOW, :channels],
        "norm.weight": rows[NORM, :width],
        "offset": rows[OFFSET, :channels],
        "to_delta.weight": rows[TO_DELTA : TO_DELTA + 1, :channels],
        "delta_slope": rows[SLOPE, :channels],
        "delta_offset": rows[DELTA_OFFSET, :channels],
        "skip": rows[SKIP, :channels],
    }


def zero_rows(count: int) -> Floats:
    rows = empty_rows(count)
    rows[:] = 0
    return rows


def packed(weights: Mapping[str, Floats], width: int) -> Floats:
    """In place of `log_rates` it holds the scan's A."""
    if 2 * width > LANES:
        raise ValueError(f"the compiled block is at most {LANES // 2} wide, not {width}")
    rows = zero_rows(ROWS)
    for name, view in unpacked(rows, width).items():
        view[...] = -np.exp(weights[name]) if name == "log_rates" else weights[name]
    return rows


def workspace(sequences: int, length: int) -> tuple[Floats, Floats]:
    """For each sequence, room for the activations and for the hidden states between chunks.

    Both begin with the past, which is 0: `WINDOW` − 1 inputs of the convolution, and a state.
    """
    rows, kept = length + WINDOW - 1, (-(-length // CHUNK) + 1) * LANES
    activations = empty_rows(sequences * _KINDS * rows).reshape(sequences, _KINDS, rows, LANES)
    hidden = empty_rows(sequences * kept).reshape(sequences, kept, LANES)
    activations[:, 0, : WINDOW - 1] = hidden[:, :LANES] = 0
    return activations, hidden


@inlined
def _kinds(a: Floats) -> tuple[Floats, ...]:
    return a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]


@kernel
def forward(tokens: Floats, w: Floats, activations: Floats, hidden: Floats, out: Floats) -> None:
    """`tokens` and `out` are (length, width)."""
    length, width = tokens.shape
    channels = 2 * width
    wide, padded, normed, gate, mixed, x, b, c, delta, y, gated = _kinds(activations)
    for t in range(length):
        store(padded, t, 0.0)
        for i in range(width):
            padded[t, i] = tokens[t, i]
    for t in range(length):
        token = load(padded, t)
        store(normed, t, token * _inverse_rms(token, width) * load(w, NORM))
    for t in range(length):
        store(wide, t + WINDOW - 1, product(normed, t, width, w, WIDEN))
        store(gate, t, product(normed, t, width, w, GATE))
        z = load(w, OFFSET)
        for lag in range(WINDOW):
            z = z + load(wide, t + lag) * load(w, TAPS + lag)
        store(x, t, store(mixed, t, z) * sigmoid(z))
    for t in range(length):
        store(b, t, product(x, t, channels, w, TO_B))
        store(c, t, product(x, t, channels, w, TO_C))
        step = total(load(x, t) * load(w, TO_DELTA))
        store(delta, t, softplus(load(w, DELTA_OFFSET) + step * load(w, SLOPE)))
        store(y, t, 0.0)
    for first in range(0, length, CHUNK):
        kept = first // CHUNK * LANES
        for d in range(channels):
            rates, h = load(w, RATES + d) * LOG2_E, load(hidden, kept + d)
            for t in range(first, min(first + CHUNK, length)):
                step = load_lane(delta, t, d)
                h = exp2(rates * step) * h + step * load_lane(x, t, d) * load(b, t)
                store_sum(y, t, d, h * load(c, t))
            store(hidden, kept + LANES + d, h)
    for t in range(length):
        z = load(gate, t)
        store(gated, t, (load(y, t) + load(x, t) * load(w, SKIP)) * z * sigmoid(z))
    result = np.empty((1, LANES), np.float32)
    for t in range(length):
        store(result, 0, load(padded, t) + product(gated, t, channels, w, NARROW))
        for i in range(width):
            out[t, i] = result[0, i]


@kernel
def backward(
    grad_out: Floats,
    w: Floats,
    flipped: Floats,
    activations: Floats,
    hidden: Floats,
    grads: Floats,
    grad_w: Floats,
    grad_tokens: Floats,
) -> None:
    """Adds to `grad_w`. `flipped` is `w` with each matrix transposed.

    `grads` is room for the gradient by each activation.
    """
    length, width = grad_out.shape
    channels = 2 * width
    wide, padded, normed, gate, mixed, x, _, _, delta, y, gated = _kinds(activations)
    by_wide, by_out, _, by_gate, by_mixed, by_x, by_b, by_c, by_delta, by_y, _ = _kinds(grads)
    for t in range(length):
        store(by_out, t, 0.0)
        for i in range(width):
            by_out[t, i] = grad_out[t, i]
    for t in range(length):
        _add_outer(grad_w, NARROW, gated, t, channels, load(by_out, t))
        by_gated, z = product(by_out, t, width, flipped, NARROW), load(gate, t)
        ungated = load(y, t) + load(x, t) * load(w, SKIP)
        store(by_gate, t, by_gated * ungated * _silu_slope(z))
        accumulate(grad_w, SKIP, store(by_y, t, by_gated * z * sigmoid(z)) * load(x, t))
        store(by_delta, t, store(by_x, t, store(by_b, t, store(by_c, t, 0.0))))
    _scan_backward(length, channels, w, activations, hidden, grads, grad_w)
    for t in range(length):
        # The scan left the gradient by the drive Δx in `by_x`.
        value, by_drive = load(x, t), load(by_x, t)
        step = total(value * load(w, TO_DELTA))
        by_z = (load(by_delta, t) + by_drive * value) * sigmoid(
            load(w, DELTA_OFFSET) + step * load(w, SLOPE)
        )
        by_step = total(by_z * load(w, SLOPE))
        accumulate(grad_w, DELTA_OFFSET, by_z)
        accumulate(grad_w, SLOPE, by_z * step)
        accumulate(grad_w, TO_DELTA, value * by_step)
        _add_outer(grad_w, TO_B, x, t, channels, load(by_b, t))
        _add_outer(grad_w, TO_C, x, t, channels, load(by_c, t))
        by_value = by_drive * load(delta, t) + load(by_y, t) * load(w, SKIP)
        by_value = by_value + by_step * load(w, TO_DELTA) + product(by_b, t, LANES, flipped, TO_B)
        by_value = by_value + product(by_c, t, LANES, flipped, TO_C)
        by_z = store(by_mixed, t, by_value * _silu_slope(load(mixed, t)))
        accumulate(grad_w, OFFSET, by_z)
        for lag in range(WINDOW):
            accumulate(grad_w, TAPS + lag, by_z * load(wide, t + lag))
    for t in range(length):
        by_z = full(0.0)
        for later in range(min(WINDOW, length - t)):
            by_z = by_z + load(by_mixed, t + later) * load(w, TAPS + WINDOW - 1 - later)
        _add_outer(grad_w, WIDEN, normed, t, width, store(by_wide, t, by_z))
        _add_outer(grad_w, GATE, normed, t, width, load(by_gate, t))
        by_normed = product(by_wide, t, channels, flipped, WIDEN)
        by_normed = by_normed + product(by_gate, t, channels, flipped, GATE)
        scale = _inverse_rms(load(padded, t), width)
        unit, by_unit = load(padded, t) * scale, by_normed * load(w, NORM)
        accumulate(grad_w, NORM, by_normed * unit)
        accumulate(by_out, t, (by_unit - unit * (total(by_unit * unit) / width)) * scale)
    for t in range(length):
        for i in range(width):
            grad_tokens[t, i] = by_out[t, i]


@inlined
def _scan_backward(
    length: int,
    channels: int,
    w: Floats,
    activations: Floats,
    hidden: Floats,
    grads: Floats,
    grad_w: Floats,
) -> None:
    """A chunk's hidden states are computed again from those that were kept."""
    x, b, c, delta = _kinds(activations)[5:9]
    by_drive, by_b, by_c, by_delta, by_y = _kinds(grads)[5:10]
    decays = empty_rows(CHUNK)
    lefts = empty_rows(CHUNK)  # what is left of the previous state
    from_later = np.zeros((channels, LANES), np.float32)
    for chunk in range((length - 1) // CHUNK, -1, -1):
        first, end = chunk * CHUNK, min((chunk + 1) * CHUNK, length)
        for d in range(channels):
            rates, h = load(w, RATES + d), load(hidden, chunk * LANES + d)
            for t in range(first, end):
                step = load_lane(delta, t, d)
                decay = store(decays, t - first, exp2(rates * LOG2_E * step))
                h = store(lefts, t - first, decay * h) + step * load_lane(x, t, d) * load(b, t)
                accumulate(by_c, t, h * load_lane(by_y, t, d))
            carried, by_rates = load(from_later, d), full(0.0)
            for t in range(end - 1, first - 1, -1):
                step = load_lane(delta, t, d)
                by_h = carried + load(c, t) * load_lane(by_y, t, d)
                by_power = by_h * load(lefts, t - first)
                accumulate(by_b, t, by_h * (step * load_lane(x, t, d)))
                store_sum(by_drive, t, d, by_h * load(b, t))
                store_sum(by_delta, t, d, by_power * rates)
                carried, by_rates = by_h * load(decays, t - first), by_rates + by_power * step
            store(from_later, d, carried)
            accumulate(grad_w, RATES + d, by_rates * rates)  # by their logarithms


@inlined
def _inverse_rms(token: Vector, width: int) -> float:
    return 1 / np.sqrt(total(token * token) / width + NORM_EPSILON)


@inlined
def _silu_slope(z: Vector) -> Vector:
    s = sigmoid(z)
    return s * (1.0 + z * (1.0 - s))


@inlined
def _add_outer(grad_w: Floats, first: int, array: Floats, row: int, count: int, by: Vector) -> None:
    for lane in range(count):
        store(grad_w, first + lane, load(grad_w, first + lane) + load_lane(array, row, lane) * by)


def flip(w: Floats) -> Floats:
    flipped = empty_rows(RATES)
    flipped.reshape(-1, LANES, LANES)[:] = w[:RATES].reshape(-1, LANES, LANES).transpose(0, 2, 1)
    return flipped
