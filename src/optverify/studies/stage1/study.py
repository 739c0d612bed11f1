"""One job, which measures every claim about the mechanism."""

from typing import ClassVar

from optverify.studies.base import Job, Paper, Study
from optverify.studies.stage1.settings import TABLES, Stage1Settings

TOBYQA = Paper(
    "TOBYQA",
    "arXiv:2608.18124 fits a quadratic plus a line in time, to optimize objectives that drift.",
)


class Stage1(Study):
    settings: Stage1Settings
    settings_type = Stage1Settings
    paper = TOBYQA
    job_rules: ClassVar = {"run_stage1": ("", 20)}  # first, since Stage 2 waits for it
    raw_tables = TABLES
    analysis_tables = ("checks",)
    main_claims = ("affine-invariance",)

    def scale(self) -> tuple[str, float]:
        return f"{self.settings.cases} random problems", self.settings.cases

    def plan(self) -> dict[str, Job]:
        minutes = 5 + self.settings.cases / 100 + self.settings.runs / 10
        return {"all": Job(self.settings.model_dump(), minutes=minutes, short=True)}
