"""What a rule set is given and what it must answer.

Rules always minimise, in working coordinates: the unit cube where there are bounds, and units of
the first radius where there are none. They are deterministic given their generator and the order
of `propose` and `observe` calls, which is what lets a journal be replayed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from tobyqa.arrays import Array

INACTIVE = 0.5  # where `snap` puts every coordinate of a parameter whose condition does not hold


@dataclass(frozen=True)
class Domain:
    """The search space as rules see it."""

    start: Array
    lower: Array  # 0, or −inf where a coordinate has no lower bound
    upper: Array  # 1, or +inf where a coordinate has no upper bound
    snap: Callable[[Array], Array]  # rows → the nearest points that can really be evaluated
    parameter: tuple[int, ...]  # which parameter each coordinate encodes; a Choice has several
    budget: int

    @property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.lower).all() and np.isfinite(self.upper).all())


@dataclass(frozen=True, eq=False)
class Proposal:
    """A point to evaluate. Rules may subclass it to remember why they wanted it."""

    point: Array
    kind: str  # "design", "step", "geometry", "repeat", ...


@dataclass(frozen=True)
class Observation:
    """A finished evaluation."""

    point: Array  # where it was really taken, after snapping
    time: float  # relative to the first observation, in the user's units; ties and gaps occur
    value: float  # NaN if the evaluation failed
    proposal: Proposal | None  # None for a result that the user brought along
    constraints: Mapping[str, float] = field(default_factory=dict)  # met where ≤ 0; NaN if unknown
    error: float = 0.0  # standard error of a value that was inferred, as a pruned trial's is
    eligible: bool = True  # False if it lies outside today's space: data, but never the answer


class Model(Protocol):
    """A fit that later observations do not change. It can be pickled."""

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The rows' expected values at the latest observation's time, and their standard errors."""

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        """The rows' values less that at `reference`, and the standard errors of the differences."""


@dataclass(frozen=True)
class Estimate:
    """What the rules believe now."""

    point: Array  # the recommendation
    value: float  # its expected value at the time of the latest observation
    drift: float  # change of the objective per unit of time; 0 where the times cannot tell
    drift_error: float  # standard error of `drift`; inf where it is not known
    offsets: Array  # per observation, in order: the drift then, less the drift at the latest one
    value_error: float = np.inf  # standard error of `value`; inf where it is not known
    feasible: bool = True  # False if no trial met the constraints; `point` then comes nearest
    model: Model | None = None


class Rules(ABC):
    """Decides where to evaluate next. Subclasses take their own settings as keywords."""

    converged = False  # set by `propose` if more evaluations would not help; `minimize` then ends
    takes_constraints = False

    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        self.domain = domain
        self.rng = rng
        self.design_size = len(domain.start) + 2  # trials before the first that a model chooses

    @staticmethod
    def default_scale(start: Array) -> Array:
        """The first radius along each coordinate that lacks a bound, in the user's units."""
        return np.maximum(np.abs(start), 1.0) / 2

    def replan(self, budget: int) -> None:
        """Change how many proposals are planned in all, those already made included."""
        self.domain = replace(self.domain, budget=budget)

    @abstractmethod
    def propose(self, pending: Array) -> Proposal:
        """The next point, apart from the rows of `pending`, which are still being evaluated."""

    @abstractmethod
    def observe(self, observation: Observation) -> None:
        """Take in a result. Results come in any order."""

    @abstractmethod
    def estimate(self) -> Estimate:
        """The current answer, once a finite value is known. Changes nothing that comes later."""
