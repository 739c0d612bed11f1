"""Any methods on any task, seed by seed."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import ceil, inf
from pathlib import Path
from typing import Any, ClassVar, Self

from optverify.config.user_code import module_of
from optverify.studies.base import Job, Study
from optverify.studies.stage1.study import TOBYQA
from optverify.studies.stage2.plan import Plan, Run, TaskPlan
from optverify.studies.stage2.settings import IMAGES, Stage2Settings
from optverify.tasks.base import Needs
from optverify.tasks.streams.public import EMBEDDED

RIVALS = {"random": "random search", "gp-bo": "GP-BO", "quadratic-dfo": "quadratic DFO"}
USUAL_JOBS = 16  # a job takes seconds to start, which a cheap task's seeds should share
MOST_PROBED = 128  # seeds; more would describe the drift no better
TABLES = ("tests", "measures", "differences", "nulls", "means")
IMAGE_TABLES = (
    *("budget_means", "progress", "optimizer_seconds"),
    *("drift_curves", "drift_changes", "drift_summary", "power"),
)


class Stage2(Study):
    settings: Stage2Settings
    settings_type = Stage2Settings
    paper = TOBYQA
    inner = "stage2"
    # The primary scenario goes first, since the claims need only that.
    job_rules: ClassVar = {"search_primary": ("primary-", 10), "search_others": ("others-", 0)}
    main_claims: ClassVar[tuple[str, ...]] = (
        *(f"{family}-beats-{rival}" for family in ("proposal", "default") for rival in RIVALS),
        "higher-final-accuracy",
    )

    @classmethod
    def configured(cls, config: Any) -> Self:
        gated = "stage1" in config.studies and config.task == IMAGES and not config.compare
        gate = config.out / "gate.json" if gated else None
        return cls(config, config.out, config.cache, config.device, gate=gate)

    @property
    def on_images(self) -> bool:
        return self.settings.task == IMAGES

    @property
    def is_own(self) -> bool:
        return not self.on_images or bool(self.settings.compare)

    @property
    def raw_tables(self) -> tuple[str, ...]:
        return ("trials", "scores", "budgets", "probe" if self.on_images else "first_trials")

    @property
    def analysis_tables(self) -> tuple[str, ...]:
        return TABLES + IMAGE_TABLES * self.on_images

    @property
    def float_format(self) -> str | None:
        return "%.7g" if self.on_images else None

    def path(self, table: str) -> Path:
        compressed = table == "trials" and self.settings.compress_trials
        return super().path(table + ".csv.gz" * compressed)

    def scale(self) -> tuple[str, float]:
        config, seeds = self.settings, len(self.settings.seeds)
        if not self.on_images:
            return f"{config.task}, {seeds:,} seeds", seeds
        name = re.sub(r"\.(tar|tgz|zip).*", "", Path(config.data).name)
        where = {"cpu": "", "cuda": " (GPU)"}[config.device]
        # Whoever brings images wants the verdict on those, however small the run.
        is_users = self.analysed_in is None and config.data not in ("digits", "cifar10")
        steps = config.training.steps * config.training.batch_size
        return f"{name}{where}, our drift, {seeds:,} seeds", inf if is_users else seeds - 1 / steps

    def code(self) -> list[str]:
        config = self.settings
        methods = map(config.module_of, config.methods_in(config.primary))
        return [module_of(config.task_reference), *methods]

    def table_needs(self) -> tuple[float, float]:
        seeds = len(self.settings.seeds)
        return 5 + seeds / 10, 1000 + seeds * self.settings.trials / 10

    def to_record(self, results: Path) -> tuple[Self, str]:
        return self, self.root.name

    def kept(self) -> list[Path]:
        """Only the analysis of images needs every trial. A replay needs a few."""
        names = [name for name in self.raw_tables if self.on_images or name != "trials"]
        return [self.path(name) for name in (*names, "tests")]

    def replay_inputs(self) -> list[str]:
        return [str(self.cache / name) for name in self.needs.inputs] if self.is_at_hand else []

    @property
    def is_at_hand(self) -> bool:
        """Whether any machine can run this task: it needs no GPU and no download."""
        config = self.settings
        if config.task == "stream":
            return config.task_settings["table"] == EMBEDDED
        return config.device == "cpu" and (config.data == "digits" or not self.on_images)

    @cached_property
    def needs(self) -> Needs:
        task = TaskPlan.of(self.settings)
        return self.settings.task_class().job_needs(task.context(self.cache), task.settings)

    def task_plan(self) -> TaskPlan:
        return TaskPlan.of(self.settings).fingerprinted(self.cache, self.needs.inputs)

    def plan(self) -> dict[str, Job]:
        config, jobs = self.settings, {}
        for part, scenarios in {
            "primary": [config.primary],
            "others": [scenario for scenario in config.scenarios if scenario != config.primary],
        }.items():
            runs = [Run.of(config, s, method) for s in scenarios for method in config.methods_in(s)]
            seeds = [set(config.seeds_of(run.scenario, run.method)) for run in runs]
            for first, job in self.batches(config.seeds, runs, seeds, part):
                jobs[f"{part}-{first}"] = job
        return jobs

    def batches(
        self, seeds: list[int], runs: list[Run], seeds_of: list[set[int]], part: str
    ) -> Iterator[tuple[int, Job]]:
        """Jobs of a few seeds each, by their first. Images share trainings across scenarios."""
        config, needs = self.settings, self.needs
        task = self.task_plan()
        runs = [run.fingerprinted(self.cache) for run in runs]
        size = config.seeds_per_job or (1 if self.on_images else ceil(len(seeds) / USUAL_JOBS))
        for batch in (seeds[start : start + size] for start in range(0, len(seeds), size)):
            places = {
                seed: [place for place, theirs in enumerate(seeds_of) if seed in theirs]
                for seed in batch
            }
            if searches := sum(map(len, places.values())):
                probe = self.on_images and part == "primary" and batch[0] in seeds[:MOST_PROBED]
                plan = Plan(task=task, runs=runs, seeds=places, probe=probe, threads=needs.threads)
                job = Job(
                    plan.model_dump(),
                    after=(f"primary-{batch[0]}",) * (self.on_images and part == "others"),
                    inputs=tuple(str(self.cache / name) for name in needs.inputs),
                    minutes=10 + searches * config.trials * needs.trial_seconds / 60,
                    megabytes=needs.megabytes,
                    gpu=config.device == "cuda",
                )
                yield batch[0], job
