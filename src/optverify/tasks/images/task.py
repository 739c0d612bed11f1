"""What a seed fixes for every method alike: the split, the start, the drift and the randomness."""

import zlib
from dataclasses import replace

import numpy as np

from optverify.errors import InputError
from optverify.tasks.images.condition import Condition
from optverify.tasks.images.data.dataset import DataSummary
from optverify.tasks.images.settings import (
    HYPERPARAMETERS,
    PRIMARY,
    SCENARIOS,
    Scenario,
    TaskSettings,
)
from optverify.tasks.images.training.settings import Hyperparameters
from tobyqa.arrays import Array
from tobyqa.parameters import Float

START_BOX = (0.15, 0.85)  # a hand-picked centre would flatter local methods


class Task:
    def __init__(self, settings: TaskSettings, data: DataSummary, seed: int) -> None:
        self.settings, self.data, self.seed = settings, data, seed
        order = self.rng("split").permutation(data.train_count)
        self.held_out, rest = np.split(order, [round(settings.split.held_out * len(order))])
        self.train_rows = rest[: round(settings.split.train * len(rest))]
        self.test_rows = np.arange(data.test_count) + data.train_count
        if len(self.held_out) < 2 or len(self.train_rows) < 2:
            raise InputError(
                f"{data.description} has {data.train_count} training images, and `split` leaves "
                f"{len(self.train_rows)} to train on and {len(self.held_out)} to validate on; "
                "each needs at least 2"
            )
        self.start = self.rng("start").uniform(*START_BOX, len(HYPERPARAMETERS))

    def rng(self, stream: str, index: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(stream.encode()), index])

    def stream_seed(self, stream: str, index: int = 0) -> int:
        return int(self.rng(stream, index).integers(2**31))

    def hyperparameters(self, point: Array) -> Hyperparameters:
        """Rounded, so that points which differ only by rounding share one training."""
        values = {
            name: Float(span.low, span.high, log=span.log).decode([unit])
            for (name, span), unit in zip(self.settings.space, point, strict=True)
        }
        return Hyperparameters(**{name: float(f"{value:.6g}") for name, value in values.items()})

    def time(self, scenario: Scenario, trial: int) -> int:
        windowed = scenario in ("replaced", "reweighted")
        return trial // self.settings.drift.window if windowed else trial

    def validation(self, scenario: Scenario, trial: int) -> Condition:
        """The validation data as they are at this trial."""
        drift, time = self.settings.drift, self.time(scenario, trial)
        size = len(self.held_out) // 2
        clean = Condition(self.held_out[:size], self.stream_seed("grain"))
        rng = self.rng(scenario, time)
        match scenario:
            case "static":
                return clean
            case "monotone":
                return replace(clean, noise=drift.noise * time / max(self.settings.trials - 1, 1))
            case "replaced":
                rows = rng.choice(self.held_out, size, replace=False)
                return replace(clean, rows=rows, noise=rng.uniform(0, drift.noise))
            case "reweighted":
                weights = rng.dirichlet([drift.concentration] * len(self.data.classes))
                return replace(clean, class_weights=tuple(weights.tolist()))

    def reference(self) -> Condition:
        """Common ground on which trials from different times can be compared."""
        return self.validation(PRIMARY, self.settings.trials - 1)

    def test(self, scenario: Scenario) -> Condition:
        """The test images under the scenario's final drift."""
        final = self.validation(scenario, self.settings.trials - 1)
        return replace(final, rows=self.test_rows, grain_seed=self.stream_seed("test grain"))

    def trial_conditions(self, trial: int) -> dict[str, Condition]:
        """Every scenario's data at once, so that one training serves them all."""
        return {"reference": self.reference(), **{s: self.validation(s, trial) for s in SCENARIOS}}

    def final_conditions(self) -> dict[str, Condition]:
        return {"reference": self.reference(), **{s: self.test(s) for s in SCENARIOS}}
