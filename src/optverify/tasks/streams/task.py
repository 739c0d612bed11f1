"""A learner's hyperparameters, tuned on the newest rows of a table while time moves on."""

from collections.abc import Mapping
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from optverify.config.messages import explained
from optverify.errors import InputError
from optverify.storage.fingerprint import code_fingerprint, digest, file_hash
from optverify.tasks.base import Context, Needs, Params, Row, Task, random_stream, stream_seed
from optverify.tasks.streams.learners import LEARNERS
from optverify.tasks.streams.public import PUBLIC
from optverify.tasks.streams.settings import StreamSettings
from optverify.tasks.streams.stretch import HISTORY, Stretch
from optverify.tasks.streams.table import load_table
from tobyqa.space import NamedSpace

ROLLING_STEPS, BATCH_TRIALS = 6, 5  # trials for each window
LATER_WINDOWS = 3
USUAL_WINDOW = (24, 336)  # rows; within these, the longest that leaves enough stretches
USUAL_STRETCHES = 12


class StreamTask(Task):
    """A seed fixes the table, the learner, the stretch, the start and all randomness."""

    scenarios = ("rolling", "batches")

    def __init__(self, seed: int, **settings: str) -> None:
        super().__init__(seed)
        self.settings = _checked(settings)
        rounds, self.place = divmod(seed, len(self.settings.table))
        self.turn, kind = divmod(rounds, len(self.settings.learner))
        self.learner = LEARNERS[self.settings.learner[kind]]
        self.space = self.learner.space | {"history": HISTORY}
        self.name = self.settings.table[self.place]

    @classmethod
    def job_needs(cls, context: Context, settings: Mapping[str, Any]) -> Needs:
        given = _checked(settings)
        code = code_fingerprint("optverify.tasks.streams.sources")
        files = []
        for name in given.table:
            content = PUBLIC[name].sha256 if name in PUBLIC else file_hash(Path(name))
            files.append(f"streams/{digest(content, given.reading(name).model_dump(), code)}.npz")
        return Needs(tuple(files), trial_seconds=0.1 + (given.window or 0) / 5000)

    def time(self, trial: int) -> float:
        return trial if self.context.scenario == "rolling" else trial // BATCH_TRIALS

    def offset(self, trial: int) -> float:
        """In windows, from the start of the stretch."""
        return trial / ROLLING_STEPS if self.context.scenario == "rolling" else self.time(trial)

    def observe(self, params: Params, trial: int) -> float:
        return self.stretch.loss(params, self.offset(trial), stream_seed(self.seed, "trial", trial))

    def score(self, params: Params) -> Row:
        """As a share of the loss of the space's centre, which no method has a say in."""
        centre = NamedSpace(self.space).from_unit(np.full(len(self.space), 0.5))
        last, steps = self.offset(self.context.trials - 1), range(1 + LATER_WINDOWS)
        moments = [(last + step, stream_seed(self.seed, "retraining", step)) for step in steps]
        answer, reference = (
            np.array([self.stretch.loss(each, *moment) for moment in moments])
            + np.finfo(float).tiny
            for each in (params, centre)
        )
        return {"later": answer[1:].sum() / reference[1:].sum(), "now": answer[0] / reference[0]}

    def independent_unit(self) -> str:
        return self.name if len(self.settings.table) > 1 else f"from row {self.stretch.start + 1}"

    @cached_property
    def stretch(self) -> Stretch:
        """The same in both scenarios. Those of a lone table share no row that is scored."""
        table = load_table(self.context.cache / self.context.inputs[self.place])
        rows, alone = len(table.target), len(self.settings.table) == 1
        first, end = (round(share * rows) for share in self.settings.part)
        trials, history = self.context.trials, ceil(HISTORY.high)
        searched = max(1 + ceil((trials - 1) / ROLLING_STEPS), ceil(trials / BATCH_TRIALS))
        windows = searched + LATER_WINDOWS
        roomy = (end - first) // (history + windows * (USUAL_STRETCHES if alone else 1))
        window = self.settings.window or int(np.clip(roomy, *USUAL_WINDOW))
        first, length = max(first, history * window), windows * window
        if end - first < length:
            raise InputError(
                f"{self.name} has {end:,} usable rows, and {trials} trials on windows of {window} "
                f"rows need {first + length:,}; set a smaller `window`, or fewer `trials`"
            )
        if alone:
            start = first + length * (self.turn % ((end - first) // length))
        else:
            start = int(random_stream(self.seed, "stretch").integers(first, end - length + 1))
        if table.earlier[start] < window:
            raise InputError(
                f"{self.name} has too few different times; is `time` the right column?"
            )
        return Stretch(table, start, window, self.settings.lags, self.learner)


def _checked(settings: Mapping[str, Any]) -> StreamSettings:
    try:
        return StreamSettings.model_validate(settings)
    except ValidationError as error:
        raise InputError("\n  ".join(explained(error, StreamSettings, "task_settings"))) from error
