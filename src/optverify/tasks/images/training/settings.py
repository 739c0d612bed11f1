"""What is trained, and the six hyperparameters that a search varies."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from optverify.config.settings import Settings

OUR_NETWORK = "fast-resnet"


class TrainingSettings(Settings):
    network: str = OUR_NETWORK  # or a classifier of torchvision's; the next three shape only ours
    blocks: list[Annotated[int, Field(ge=1, le=40)]] = Field(min_length=1, max_length=5)
    width: int = Field(ge=2, le=256)
    stem_stride: int = Field(ge=1, le=4)
    steps: int = Field(ge=1, le=1_000_000)
    batch_size: int = Field(ge=2, le=8192)
    flip: bool
    shift: int = Field(ge=0, le=32)

    def network_name(self) -> str:
        if self.network != OUR_NETWORK:
            return f"torchvision's {self.network}"
        return f"ResNet-{2 * sum(self.blocks) + 2} of width {self.width}"


@dataclass(frozen=True)
class Hyperparameters:
    learning_rate: float
    one_minus_momentum: float
    weight_decay: float
    dropout: float
    augmentation: float  # the greatest pixel noise, in standard deviations of the pixels
    label_smoothing: float
