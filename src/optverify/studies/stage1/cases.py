"""Random fitting problems, and a solver for them that shares no code with the optimizer."""

from dataclasses import dataclass, replace

import numpy as np

from tobyqa.arrays import Array
from tobyqa.quadratic import Quadratic, fit_quadratic


@dataclass(frozen=True)
class Case:
    """Points and times, and the true slope and curvature of the function at the centre."""

    offsets: Array  # the first row is the centre
    lags: Array
    gradient: Array
    hessian: Array
    noise: Array  # standard normal, one for each point

    def truth(self, offsets: Array) -> Array:
        return offsets @ self.gradient + 0.5 * (offsets @ self.hessian * offsets).sum(axis=-1)

    def values(self, noise: float) -> Array:
        return self.truth(self.offsets) + noise * self.noise

    def fit(self, values: Array, ridge: float, timed: bool = True) -> Quadratic:
        return fit_quadratic(self.offsets, self.lags if timed else None, values, ridge)

    def with_repeats(self, count: int, rng: np.random.Generator) -> "Case":
        """The same case, with `count` more evaluations at points that it already has."""
        again = self.offsets[rng.integers(len(self.offsets), size=count)]
        return replace(
            self,
            offsets=np.vstack([self.offsets, again]),
            lags=np.append(self.lags, self.lags[-1] + 1 + np.arange(count)),
            noise=np.append(self.noise, rng.normal(size=count)),
        )


def coefficient_count(dimension: int) -> int:
    """Of a full quadratic with a drift."""
    return (dimension + 1) * (dimension + 2) // 2 + 1


def random_case(rng: np.random.Generator, dimension: int = 0, count: int = 0) -> Case:
    """By default in 2 to 8 dimensions, with few enough points that a quadratic can fit them all."""
    dimension = dimension or int(rng.integers(2, 9))
    count = count or int(rng.integers(dimension + 3, coefficient_count(dimension)))
    offsets = rng.normal(size=(count, dimension)) / np.sqrt(dimension)
    times = np.cumsum(rng.uniform(0.5, 1.5, count))
    square = rng.normal(size=(dimension, dimension))
    return Case(
        offsets - offsets[0],
        times - times[0],
        rng.normal(size=dimension),
        (square + square.T) / 2,
        rng.normal(size=count),
    )


def random_ridge(rng: np.random.Generator) -> float:
    return float(10 ** rng.uniform(-4, -1))


def primal_solve(
    case: Case, values: Array, curvature_weight: float, residual_weight: float
) -> tuple[Array, Array]:
    """Minimise a‖G‖²_F + b‖ξ‖² by plain least squares. Returns (c, g, γ, G) flat, and ξ."""
    count, dimension = case.offsets.shape
    products = 0.5 * np.einsum("ij,ik->ijk", case.offsets, case.offsets).reshape(count, -1)
    features = np.column_stack([np.ones(count), case.offsets, case.lags, products])
    penalty = np.sqrt(curvature_weight / residual_weight) * np.eye(features.shape[1])
    stacked = np.vstack([features, penalty[dimension + 2 :]])
    solution = np.linalg.lstsq(stacked, np.append(values, np.zeros(dimension**2)))[0]
    return solution, values - features @ solution


def flat(model: Quadratic) -> Array:
    """(c, g, γ, G), as `primal_solve` gives them."""
    return np.concatenate([[model.constant], model.gradient, [model.drift], model.hessian.ravel()])


def relative_error(found: Array, right: Array) -> float:
    return float(np.linalg.norm(found - right) / np.linalg.norm(right))
