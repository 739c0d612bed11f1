"""The base of every part of the config."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen, and strict about unknown keys so that a typo cannot pass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
