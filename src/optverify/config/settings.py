"""The base of every part of the config."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MOST_SEEDS = 1000
Entries = TypeVar("Entries", bound=Sequence[Hashable])


class Settings(BaseModel):
    """Frozen, and strict about unknown keys so that a typo cannot pass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _distinct(entries: Entries) -> Entries:
    if repeated := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise ValueError(f"{repeated[0]} is listed more than once")
    return entries


def _spelt_out(seeds: object) -> object:
    found = re.fullmatch(r"(\d+) *\.\. *(\d+)", seeds) if isinstance(seeds, str) else None
    return list(range(int(found[1]), int(found[2]) + 1)[: MOST_SEEDS + 1]) if found else seeds


Distinct = AfterValidator(_distinct)
Location = Annotated[str, Field(min_length=1), AfterValidator(os.path.expanduser)]
Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**31)]],
    Field(max_length=MOST_SEEDS),
    BeforeValidator(_spelt_out),
    Distinct,
]
