"""The seven ways in which the manuscript lets an objective drift, before noise is added."""

import math
from collections.abc import Callable

from tobyqa.arrays import Array

NOISE = 1e-3  # standard deviation, in units of s0 = max(|f(x0)|, 1)

# (f(x), t, s0, x − x0) → the observed value
Channel = Callable[[float, int, float, Array], float]

_lorenz_states = [(1.0, 1.0, 1.0)]


def lorenz_x(t: int) -> float:
    """The first coordinate of Lorenz's system after t Euler steps of 0.01."""
    while len(_lorenz_states) <= t:
        x, y, z = _lorenz_states[-1]
        dx, dy, dz = 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z
        _lorenz_states.append((x + 0.01 * dx, y + 0.01 * dy, z + 0.01 * dz))
    return _lorenz_states[t][0]


def _wave(t: int) -> float:
    return 0.05 * math.sin(2 * math.pi * t / 50)


CHANNELS: dict[str, Channel] = {
    "Static": lambda f, t, s0, d: f,
    "Linear": lambda f, t, s0, d: f + 0.01 * s0 * t,
    "PeriodicAdd": lambda f, t, s0, d: f + s0 * _wave(t),
    "Chaotic": lambda f, t, s0, d: f + 0.03 * s0 * lorenz_x(t),
    "Hetero": lambda f, t, s0, d: f + 0.01 * s0 * t * (1 + math.tanh(math.sqrt(d.dot(d)))),
    "MultCoupling": lambda f, t, s0, d: f * (1 + 1e-4 * t),
    "PeriodicMult": lambda f, t, s0, d: f * (1 + _wave(t)),
}
