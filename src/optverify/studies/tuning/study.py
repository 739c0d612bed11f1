"""The target `tune`. It makes no claims, so it has no analysis and is in no report."""

from typing import Any, ClassVar, Self

from optverify.studies.base import Job
from optverify.studies.stage2.checks import grid_points
from optverify.studies.stage2.plan import Run
from optverify.studies.stage2.study import Stage2


class Tuning(Stage2):
    inner = ""
    job_rules: ClassVar = {"search_grid": ("", 10)}
    other_outputs = ("chosen.yaml",)

    @classmethod
    def configured(cls, config: Any) -> Self:
        settings = config.model_copy(update={"checkpoints": []})
        return cls(settings, config.out / cls.name, config.cache, config.device)

    @property
    def raw_tables(self) -> tuple[str, ...]:
        return ("grid",)

    def plan(self) -> dict[str, Job]:
        """For the methods that the benchmark runs."""
        config, seeds = self.settings, self.settings.tuning.seeds
        tuned = {config.settings_owner(method) for method in config.methods_in(config.primary)}
        runs = [
            Run.of(config, config.primary, method, **point)
            for method, grid in config.tuning.grids.items()
            if method in tuned
            for point in grid_points(grid)
        ]
        jobs = self.batches(seeds, runs, [set(seeds)] * len(runs), "grid")
        return {str(first): job for first, job in jobs}
