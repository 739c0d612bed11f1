"""The part of the config that defines the image task, whichever methods are run on it."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from optverify.config.settings import Location, Settings
from optverify.tasks.images.data.kinds import data_problems
from optverify.tasks.images.training.settings import OUR_NETWORK, Hyperparameters, TrainingSettings

Scenario = Literal["monotone", "static", "replaced", "reweighted"]
SCENARIOS: tuple[Scenario, ...] = get_args(Scenario)
PRIMARY: Scenario = "monotone"
HYPERPARAMETERS = tuple(field.name for field in fields(Hyperparameters))


class Range(Settings):
    """Equal ends, or one number in place of the range, pin a hyperparameter."""

    low: float = Field(ge=0)
    high: float
    log: bool = False

    @model_validator(mode="before")
    @classmethod
    def _pinned(cls, given: Any) -> Any:
        return {"low": given, "high": given} if isinstance(given, str | int | float) else given

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low > self.high:
            raise ValueError("low must be below high, or equal to it")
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


class ImageSettings(Settings):
    """Top-level keys of the config: with the data, all that decides which loss a point gets."""

    data: Location
    data_settings: dict[str, Any] = Field({})
    image_size: int = Field(ge=4, le=256)
    training: TrainingSettings
    split: Split
    space: Space
    drift: Drift

    def image_problems(self) -> Iterator[str]:
        """Those that stop a run, though not the analysis of a record."""
        yield from data_problems(self.data, self.data_settings)
        if self.training.network != OUR_NETWORK:
            from optverify.tasks.images.training.torchvision_models import network_problem

            if problem := network_problem(self.training.network, self.image_size):
                yield f"training.network: {problem}"
        elif self.image_size < self.training.stem_stride + 2:
            yield "image_size must be at least training.stem_stride + 2"
