"""The base of every part of the config."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict

Entries = TypeVar("Entries", bound=Sequence[Hashable])


class Settings(BaseModel):
    """Frozen, and strict about unknown keys so that a typo cannot pass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _distinct(entries: Entries) -> Entries:
    if repeated := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise ValueError(f"{repeated[0]} is listed more than once")
    return entries


Distinct = AfterValidator(_distinct)
