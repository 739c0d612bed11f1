"""The part of the config that defines the task, whichever methods are run on it."""

from dataclasses import fields
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from optverify.config.settings import Settings
from optverify.tasks.images.training.settings import Hyperparameters, TrainingSettings

Scenario = Literal["monotone", "static", "replaced", "reweighted"]
SCENARIOS: tuple[Scenario, ...] = get_args(Scenario)
PRIMARY: Scenario = "monotone"
HYPERPARAMETERS = tuple(field.name for field in fields(Hyperparameters))


class Range(Settings):
    low: float = Field(ge=0)
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and self.low == 0:
            raise ValueError("a log scale needs low above 0")
        return self


class Space(Settings):
    learning_rate: Range
    one_minus_momentum: Range
    weight_decay: Range
    dropout: Range
    augmentation: Range
    label_smoothing: Range

    @model_validator(mode="after")
    def _shares_stay_below_one(self) -> Self:
        for name in ("one_minus_momentum", "dropout", "label_smoothing"):
            if getattr(self, name).high >= 1:
                raise ValueError(f"{name}.high must be below 1")
        return self


class Split(Settings):
    """Shares of the data set's training part, so that they fit data of any size."""

    held_out: float = Field(gt=0, lt=1)  # kept for validation; a window is half of it
    train: float = Field(gt=0, le=1)  # of what is left


class Drift(Settings):
    noise: float = Field(ge=0, le=10)
    window: int = Field(ge=1)
    concentration: float = Field(ge=0.01)


class TaskSettings(Settings):
    """All that decides which loss a point gets, apart from the data."""

    trials: int = Field(ge=1, le=1000)
    training: TrainingSettings
    split: Split
    space: Space
    drift: Drift
