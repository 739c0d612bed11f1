"""The selective scan and its gradient on the CPU, in float32, without storing hidden states."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
f32 = np.float32
compiled = njit(cache=True, fastmath=True, error_model="numpy")


@njit(inline="always", fastmath=True)
def _exp(power: np.float32) -> np.float32:
    """For powers up to 0, to float32's precision. Unlike the C library's, it vectorises."""
    twos = max(power * f32(1.4426950408889634), f32(-60))  # no slow subnormal numbers
    whole = np.rint(twos)
    x = twos - whole
    series = f32(1.3400432e-3) * x + f32(9.6760367e-3)  # 2**x on [-1/2, 1/2]
    series = ((series * x + f32(5.5503272e-2)) * x + f32(0.24022107)) * x + f32(0.69314719)
    return (series * x + f32(1)) * np.int32((np.int32(whole) + np.int32(127)) << 23).view(f32)


@compiled
def forward(x: Floats, delta: Floats, a: Floats, b: Floats, c: Floats, y: Floats) -> None:
    batch, length, channels = x.shape
    size = a.shape[1]
    hidden = np.empty((channels, size), f32)
    for row in range(batch):
        hidden[:] = 0
        for t in range(length):
            for d in range(channels):
                step = delta[row, t, d]
                drive = step * x[row, t, d]
                total = f32(0)
                for n in range(size):
                    state = _exp(step * a[d, n]) * hidden[d, n] + drive * b[row, t, n]
                    hidden[d, n] = state
                    total += state * c[row, t, n]
                y[row, t, d] = total


@compiled
def backward(
    x: Floats,
    delta: Floats,
    a: Floats,
    b: Floats,
    c: Floats,
    grad_y: Floats,
    grad_x: Floats,
    grad_delta: Floats,
    grad_a: Floats,
    grad_b: Floats,
    grad_c: Floats,
) -> None:
    """The last five start at 0. States are recomputed a channel at a time, to stay in cache."""
    batch, length, channels = x.shape
    size = a.shape[1]
    decays = np.empty((length, size), f32)
    kept = np.empty((length, size), f32)  # what is left of the previous state
    carried = np.empty(size, f32)
    # Over a falling range, LLVM's overlap check fails at run time and the loops stay scalar.
    backwards = np.arange(length - 1, -1, -1)
    for row in range(batch):
        for d in range(channels):
            carried[:] = 0
            for t in range(length):
                step = delta[row, t, d]
                drive = step * x[row, t, d]
                upstream = grad_y[row, t, d]
                for n in range(size):
                    decay = _exp(step * a[d, n])
                    left = decay * carried[n]
                    state = left + drive * b[row, t, n]
                    decays[t, n], kept[t, n], carried[n] = decay, left, state
                    grad_c[row, t, n] += upstream * state
            carried[:] = 0
            for t in backwards:
                step = delta[row, t, d]
                drive = step * x[row, t, d]
                upstream = grad_y[row, t, d]
                by_drive = by_step = f32(0)
                for n in range(size):
                    by_state = carried[n] + upstream * c[row, t, n]
                    carried[n] = by_state
                    grad_b[row, t, n] += by_state * drive
                    by_drive += by_state * b[row, t, n]
                for n in range(size):
                    by_power = carried[n] * kept[t, n]
                    carried[n] *= decays[t, n]
                    grad_a[d, n] += by_power * step
                    by_step += by_power * a[d, n]
                grad_x[row, t, d] = by_drive * step
                grad_delta[row, t, d] = by_step + by_drive * x[row, t, d]
