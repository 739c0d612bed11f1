"""Stage 2's jobs and tables, on the task `stream`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from optverify.studies.stage2.settings import Stage2Settings
from optverify.studies.stage2.study import Stage2
from optverify.studies.streams.settings import RECORDED, StreamsSettings
from optverify.tasks.streams.settings import StreamSettings


class Streams(Stage2):
    table_type = StreamsSettings
    inner = ""
    job_rules: ClassVar = {"search_streams": ("", 5)}
    main_claims = (
        "streams-published-beats-rivals-later",
        *(f"streams-extension-beats-{rivals}-later" for rivals in ("optuna", "frozen")),
    )

    @classmethod
    def configured(cls, config: Any) -> Self:
        """The built-in methods keep the settings that they have in Stage 2."""
        usual = config.model_dump(include=set(Stage2Settings.model_fields))
        usual |= {"task": "stream", "device": "cpu", "rivals": {}}
        usual["tuning"] = {"seeds": [2**31 - 1], "grids": {}}  # nothing is tuned here
        usual |= {name: [] for name in ("monotone_methods", "checkpoints", "compare")}
        settings = _with(Stage2Settings.model_construct(**usual), config.streams)
        return cls(settings, config.out / cls.name, config.cache)

    @property
    def is_own(self) -> bool:
        return False

    @property
    def analysis_tables(self) -> tuple[str, ...]:
        return ("tests", "differences", "series", "methods")

    @property
    def series(self) -> list[str]:
        return StreamSettings(**self.settings.task_settings).table

    def scale(self) -> tuple[str, float]:
        count, names = len(self.settings.seeds), self.series
        data = f"{len(names)} real series" if len(names) > 1 else Path(names[0]).name
        return f"{data}, {count} stretches", count

    def to_record(self, results: Path) -> tuple[Self, str]:
        given = RECORDED.model_copy(update={"copies": self.settings.task_settings["copies"]})
        settings = _with(self.settings, given)
        return replace(self, settings=settings, root=results / self.name), self.name


def _with(usual: Stage2Settings, given: StreamsSettings) -> Stage2Settings:
    changes = given.model_dump(exclude={"copies"})
    changes["task_settings"] = {"copies": given.copies} | given.task_settings
    return Stage2Settings(**dict(usual) | changes)
