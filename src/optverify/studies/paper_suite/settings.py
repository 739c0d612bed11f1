"""The `paper_suite` part of the config. The defaults are the whole published grid."""

from itertools import product
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from optverify.config.settings import Distinct, Settings
from optverify.studies.paper_suite.registry import ABLATIONS, SOLVERS

Channel = Literal[
    "Static", "Linear", "PeriodicAdd", "Chaotic", "Hetero", "MultCoupling", "PeriodicMult"
]


def _known(solver: str) -> str:
    if solver not in SOLVERS:
        raise ValueError(f"unknown solver {solver!r}; choose from {', '.join(SOLVERS)}")
    return solver


Some = Field(min_length=1)
Solvers = Annotated[tuple[Annotated[str, AfterValidator(_known)], ...], Some, Distinct]
# bdqrtic needs five coordinates, and chnrosnb has weights for fifty.
Dimensions = Annotated[tuple[Annotated[int, Field(ge=5, le=50)], ...], Some, Distinct]
Budget = Annotated[int, Field(ge=10, le=100_000)]
Stride = Annotated[int, Field(ge=1, le=65)]
Channels = Annotated[tuple[Channel, ...], Some, Distinct]
SeedCount = Annotated[int, Field(ge=1, le=100)]


class Block(NamedTuple):
    """A solver's runs in one dimension on every `stride`-th problem."""

    budget: int
    stride: int
    channel: str
    seed: int


class Subset(Settings):
    """Keeps costly runs to a part of the grid. They are compared with others only there."""

    solvers: Solvers
    from_budget: Budget = 10  # runs with a smaller budget still cover the whole grid
    problem_stride: Stride = 1  # every k-th of the grid's problems
    dimensions: Dimensions


class Addition(Settings):
    """Runs beyond the grid, at the largest budget. They enter the tests, and no pooled rate."""

    solvers: Solvers
    channels: Channels
    seeds: SeedCount


class PaperSuiteSettings(Settings):
    solvers: Solvers = tuple(SOLVERS)
    problem_stride: Stride = 1  # every k-th problem, in alphabetical order
    channels: Channels = get_args(Channel)
    dimensions: Dimensions = (6, 10, 20)
    seeds: SeedCount = 5
    first_seed: int = Field(0, ge=0)
    # The ablations get only the largest.
    budgets: Annotated[tuple[Budget, ...], Some, Distinct] = (300, 1500)
    subsets: tuple[Subset, ...] = ()
    additions: tuple[Addition, ...] = ()

    @model_validator(mode="after")
    def _subsets_lie_in_the_grid(self) -> Self:
        narrowed = [solver for subset in self.subsets for solver in subset.solvers]
        if len(set(narrowed)) < len(narrowed):
            raise ValueError("a solver may be in one subset only")
        if any(not set(subset.dimensions) & set(self.dimensions) for subset in self.subsets):
            raise ValueError(f"each subset needs one of the dimensions {self.dimensions}")
        return self

    def _strides(self, solver: str, n: int) -> dict[int, int]:
        """For each budget at which the solver runs in dimension n, the stride of its problems."""
        subset = next((subset for subset in self.subsets if solver in subset.solvers), None)
        strides = {}
        for budget in [max(self.budgets)] if solver in ABLATIONS else self.budgets:
            if subset is None or budget < subset.from_budget:
                strides[budget] = self.problem_stride
            elif n in subset.dimensions:
                strides[budget] = self.problem_stride * subset.problem_stride
        return strides

    def blocks(self, solver: str, n: int, added: bool = True) -> list[Block]:
        def seeds(count: int) -> range:
            return range(self.first_seed, self.first_seed + count)

        strides = {
            (budget, *cell): stride
            for budget, stride in self._strides(solver, n).items()
            for cell in product(self.channels, seeds(self.seeds))
        }
        for more in self.additions:
            if added and solver in more.solvers:
                for cell in product(more.channels, seeds(more.seeds)):
                    strides[max(self.budgets), *cell] = self.problem_stride
        return [Block(b, stride, channel, seed) for (b, channel, seed), stride in strides.items()]

    def jobs(self) -> list[tuple[str, int]]:
        """Each solver with each dimension in which it runs."""
        return [(s, n) for s in self.solvers for n in self.dimensions if self.blocks(s, n)]


# The run kept in results/recorded/paper-suite, fixed before it began, on noise never used before.
RECORDED = PaperSuiteSettings(
    seeds=1,
    first_seed=100,
    subsets=(
        Subset(solvers=("py-bobyqa",), dimensions=(6,)),
        Subset(solvers=("cobyqa",), problem_stride=3, dimensions=(6,)),
        Subset(solvers=("adaptive",), from_budget=1500, problem_stride=3, dimensions=(6,)),
    ),
    additions=(
        Addition(solvers=("py-bobyqa",), channels=("Static",), seeds=1),
        # With all the cheap solvers that set f_L, so that the bar is the same on every seed.
        Addition(
            solvers=("cubic", *ABLATIONS, "newuoa", "bobyqa", "nelder-mead", "bfgs"),
            channels=("Linear",),
            seeds=8,
        ),
    ),
)
