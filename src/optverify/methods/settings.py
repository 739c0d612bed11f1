"""The settings that each method accepts in the config. What is left out takes its default."""

from typing import Literal

from pydantic import Field

from optverify.config.settings import Settings


class NoSettings(Settings):
    pass


class TrustRegionSettings(Settings):
    radius: float | None = Field(None, gt=0, le=0.5)
    ridge: float | None = Field(None, gt=0)
    memory: int | None = Field(None, ge=8)


class InitialDesignSettings(Settings):
    initial: int | None = Field(None, ge=2)


class GaussianProcessSettings(InitialDesignSettings):
    acquisition: Literal["gp_hedge", "EI", "LCB"] | None = None


class TimeAwareSettings(InitialDesignSettings):
    acquisition: Literal["EI", "LCB"] | None = None


class QuadraticDFOSettings(Settings):
    radius: float | None = Field(None, gt=1e-6, le=0.5)
    noise_mode: bool | None = None
