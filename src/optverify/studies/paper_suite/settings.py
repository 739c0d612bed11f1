"""The `paper_suite` part of the config. The defaults are the whole published grid."""

from typing import Annotated, Literal, Self, get_args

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


class Subset(Settings):
    """Keeps costly runs to a part of the grid. They are compared with others only there."""

    solvers: Solvers
    from_budget: Budget = 10  # runs with a smaller budget still cover the whole grid
    problem_stride: Stride = 1  # every k-th of the grid's problems
    dimensions: Dimensions


class PaperSuiteSettings(Settings):
    solvers: Solvers = tuple(SOLVERS)
    problem_stride: Stride = 1  # every k-th problem, in alphabetical order
    channels: Annotated[tuple[Channel, ...], Some, Distinct] = get_args(Channel)
    dimensions: Dimensions = (6, 10, 20)
    seeds: Annotated[int, Field(ge=1, le=100)] = 5
    # The ablations get only the largest.
    budgets: Annotated[tuple[Budget, ...], Some, Distinct] = (300, 1500)
    subsets: tuple[Subset, ...] = ()

    @model_validator(mode="after")
    def _subsets_lie_in_the_grid(self) -> Self:
        narrowed = [solver for subset in self.subsets for solver in subset.solvers]
        if len(set(narrowed)) < len(narrowed):
            raise ValueError("a solver may be in one subset only")
        if any(not set(subset.dimensions) & set(self.dimensions) for subset in self.subsets):
            raise ValueError(f"each subset needs one of the dimensions {self.dimensions}")
        return self

    def strides(self, solver: str, n: int) -> dict[int, int]:
        """For each budget at which the solver runs in dimension n, the stride of its problems."""
        subset = next((subset for subset in self.subsets if solver in subset.solvers), None)
        strides = {}
        for budget in [max(self.budgets)] if solver in ABLATIONS else self.budgets:
            if subset is None or budget < subset.from_budget:
                strides[budget] = self.problem_stride
            elif n in subset.dimensions:
                strides[budget] = self.problem_stride * subset.problem_stride
        return strides

    def jobs(self) -> list[tuple[str, int]]:
        """Each solver with each dimension in which it runs."""
        return [(s, n) for s in self.solvers for n in self.dimensions if self.strides(s, n)]


# The run kept in results/recorded/paper-suite. Its subsets were fixed before it began.
RECORDED = PaperSuiteSettings(
    seeds=1,
    subsets=(
        Subset(solvers=("py-bobyqa", "cobyqa"), problem_stride=3, dimensions=(6,)),
        Subset(solvers=("adaptive",), from_budget=1500, problem_stride=3, dimensions=(6,)),
    ),
)
