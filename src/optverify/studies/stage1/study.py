"""One job, which measures every claim about the mechanism."""

from optverify.studies.base import Job, Paper, Study
from optverify.studies.stage1.settings import TABLES, Stage1Settings

TOBYQA = Paper(
    "TOBYQA",
    "arXiv:2608.18124 fits a quadratic model with a linear term in time, to optimize objectives "
    "that drift.",
)


class Stage1(Study):
    settings: Stage1Settings
    settings_type = Stage1Settings
    paper = TOBYQA
    raw_tables = TABLES
    analysis_tables = ("checks",)

    def plan(self) -> dict[str, Job]:
        minutes = 5 + self.settings.cases / 100 + self.settings.runs / 10
        return {"all": Job(self.settings.model_dump(), minutes=minutes, short=True)}
