"""The `task_settings` of `task: stream`."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from optverify.config.messages import did_you_mean
from optverify.config.settings import Distinct, Settings
from optverify.tasks.streams.public import PUBLIC

MOST_BYTES, TOO_LARGE = 2**29, "is larger than 512 MiB, the limit for a table"
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Names = Annotated[list[str], OneOrMore]
Learners = Annotated[list[Literal["trees", "network"]], OneOrMore, Field(min_length=1), Distinct]


def _table(text: str) -> str:
    if text not in PUBLIC and not Path(text).expanduser().is_file():
        others = f", nor one of {', '.join(PUBLIC)}"
        raise ValueError(f"there is no such file{did_you_mean(text, PUBLIC) or others}")
    if text not in PUBLIC and Path(text).expanduser().stat().st_size > MOST_BYTES:
        raise ValueError(f"the file {TOO_LARGE}")
    return os.path.expanduser(text)  # noqa: PTH111 (Path would make the name bike of ./bike)


class Reading(Settings):
    """All that decides what is read from a file."""

    target: str | None = None
    time: str | None = None
    ignore: Names = Field([])
    categories: Names = Field([])
    decimal: Decimal | None = None
    date_order: DateOrder | None = None


class StreamSettings(Reading):
    table: Annotated[
        list[Annotated[str, AfterValidator(_table)]],
        OneOrMore,
        Field(min_length=1, max_length=100),
        Distinct,
    ]
    copies: str | None = None
    learner: Learners = Field(["trees"])
    window: int | None = Field(None, ge=6, le=100_000)
    lags: int = Field(2, ge=0, le=100)
    part: tuple[float, float] = (0.0, 1.0)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.target is None and not set(self.table) <= PUBLIC.keys():
            raise ValueError("name the column to predict, as in `target: sales`")
        if not 0 <= self.part[0] < self.part[1] <= 1:
            raise ValueError("part is two rising shares of the rows, such as [0.4, 1]")
        return self

    def reading(self, table: str) -> Reading:
        given = self.model_dump(include=set(Reading.model_fields), exclude_defaults=True)
        public = PUBLIC.get(table)
        usual = {"target": public.target, "time": public.time} if public else {}
        return Reading.model_validate(usual | given)
