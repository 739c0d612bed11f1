"""Whether a record repeats with today's code, judged on a sample of its runs."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

Case = TypeVar("Case")
Replayed = Mapping[str, bool | None]  # for each part; None if it cannot be made again here
SAMPLE = 5


def sample_repeats(
    part: str, cases: Sequence[Case], repeats: Callable[[Case], bool], needed: int = 3
) -> bool:
    """Whether so many runs of a sample of five repeat. It is seeded by the part's name.

    A search can amplify another processor's rounding, so some runs go their own way.
    """
    order = np.random.default_rng(zlib.crc32(part.encode())).permutation(len(cases))[:SAMPLE]
    needed = min(needed, len(order) // 2 + 1)
    repeated = (index for index in order if repeats(cases[index]))
    return len(list(islice(repeated, needed))) == needed


def replay_sentence(replayed: Replayed) -> str:
    same, changed, unknown = (
        ", ".join(part for part, found in replayed.items() if found is outcome)
        for outcome in (True, False, None)
    )
    said = [f"It was made with an earlier version of {changed}."] * bool(changed)
    said += [f"A sample repeats with today's code for {same}."] * bool(same)
    said += [f"Not replayed: {unknown}."] * bool(unknown)
    return " ".join(said) or "It was not replayed."
