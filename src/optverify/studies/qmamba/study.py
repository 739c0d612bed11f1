"""Jobs that train, score and transfer the controllers of one algorithm and seed."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from optverify.studies.base import Job, Paper, Study
from optverify.studies.qmamba import requests
from optverify.studies.qmamba.plan import Plan
from optverify.studies.qmamba.settings import CONTROLLER_FILE, RECORDED, QMambaSettings


class QMamba(Study):
    settings: QMambaSettings
    settings_type = QMambaSettings
    paper = Paper(
        "Q-Mamba",
        "arXiv:2505.02010 learns to steer an evolutionary algorithm (Alg0) for 500 generations. "
        "Perf is the share of error removed.",
    )
    # Ablations and transfer come last, so a run that is cut short has the main comparisons.
    job_rules: ClassVar = {"train_qmamba": ("main-", 5), "extend_qmamba": ("extra-", 0)}
    other_outputs = ("controllers/",)
    raw_tables = (
        *("scores", "validation", "ablation", "transfer", "checkpoints", "convergence", "seconds"),
    )
    analysis_tables = (
        *("means", "differences", "tests", "ranks", "progress", "learning", "returns"),
        *("seconds_means", "seconds_tests"),
    )
    main_claims = (
        *(f"qmamba-alg0-beats-{group}" for group in ("offline", "online", "controls")),
        "qmamba-learns",
        "qmamba-extension",
    )

    def scale(self) -> tuple[str, float]:
        generations, budget = self.settings.generations, self.settings.alg0
        size = len(budget.seeds) * generations * budget.updates * budget.batch_size
        return f"BBOB, {generations} generations", size

    @cached_property
    def batches(self) -> Plan:
        return Plan(self.settings, self.device)

    def plan(self) -> dict[str, Job]:
        return {
            name: Job(
                {"name": name, "keys": [step.key for step in batch.steps]},
                after=tuple(self.batches.earlier(name)),
                minutes=requests.minutes(batch),
                megabytes=requests.megabytes(batch),
                gpu=self.device == "cuda" and batch.trains_offline,
            )
            for name, batch in self.batches.jobs.items()
        }

    def code(self) -> list[str]:
        steps = (step for batch in self.batches.jobs.values() for step in batch.steps)
        return sorted({module for step in steps for module in step.modules})

    def to_record(self, results: Path) -> tuple[Self, str]:
        if self.settings.record:
            return self, self.settings.record
        return replace(self, settings=RECORDED, root=results / self.name), self.name

    def kept(self) -> list[Path]:
        controllers = map(CONTROLLER_FILE.format, self.provenance["controller_seeds"])
        return [*super().kept(), *(self.root / name for name in controllers)]
