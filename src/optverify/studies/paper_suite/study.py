"""One job for each solver and dimension."""

from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import ClassVar, Self

from optverify.storage.fingerprint import code_fingerprint
from optverify.studies.base import Job, Study
from optverify.studies.paper_suite.registry import solver_modules
from optverify.studies.paper_suite.settings import RECORDED, PaperSuiteSettings
from optverify.studies.stage1.study import TOBYQA

RUNS = "runs.csv.gz"


class PaperSuite(Study):
    settings: PaperSuiteSettings
    settings_type = PaperSuiteSettings
    paper = TOBYQA
    job_rules: ClassVar = {"run_suite_solver": ("", 0)}
    raw_tables = (RUNS, "seconds")
    analysis_tables = (
        *("solve_rates", "solve_rates_all_solvers", "pooled", "profiles", "endings", "tests"),
    )
    main_claims = ("suite-additive-drift",)

    def scale(self) -> tuple[str, float]:
        grid = self.settings
        blocks = [block for job in grid.jobs() for block in grid.blocks(*job)]
        problems = ceil(65 / grid.problem_stride)
        return f"its own suite, {problems} problems", sum(
            block.budget / block.stride for block in blocks
        )

    def plan(self) -> dict[str, Job]:
        return {f"{solver}-n{n}": self._job(solver, n) for solver, n in self.settings.jobs()}

    def code(self) -> list[str]:
        return [module for solver in self.settings.solvers for module in solver_modules(solver)]

    def to_record(self, results: Path) -> tuple[Self, str]:
        return replace(self, settings=RECORDED, root=results / "paper-suite"), "paper-suite"

    def kept(self) -> list[Path]:
        return [*super().kept(), *map(self.path, self.analysis_tables[:2])]

    def _job(self, solver: str, n: int) -> Job:
        blocks = self.settings.blocks(solver, n)
        # About three times the cost of an evaluation in the recorded run, for all 65 problems.
        seconds = 0.008 * n / 6 if solver in ("adaptive", "cobyqa", "py-bobyqa") else 0.001
        minutes = 3 + 65 * sum(block.budget / block.stride for block in blocks) * seconds / 60
        code = code_fingerprint(*solver_modules(solver))
        work = {"solver": solver, "n": n, "blocks": blocks, "code": code}
        return Job(work, minutes=minutes, short=minutes < 10)
