"""Six hyperparameters of a network, tuned on validation images that drift."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from optverify.errors import InputError
from optverify.tasks.base import Context, Needs, Params, Row, Task, random_stream, stream_seed
from optverify.tasks.images.condition import Condition, Rows
from optverify.tasks.images.data.damage import checked_summary
from optverify.tasks.images.data.dataset import DataSummary
from optverify.tasks.images.data.locations import data_folder
from optverify.tasks.images.settings import PRIMARY, SCENARIOS, ImageSettings
from optverify.tasks.images.training.settings import OUR_NETWORK, Hyperparameters
from optverify.tasks.images.trainings import LANES, Score, shared_trainings
from tobyqa.parameters import Float
from tobyqa.space import NamedSpace

RETRAININGS = 3
SEARCHES_PER_LANE = 4  # so that the GPU has work while some methods think
CENTRE_REPEATS, RANDOM_CONFIGURATIONS, MOST_MOMENTS = 3, 8, 7  # of the probe


class ImageTask(Task):
    """The data are opened at the first training, so a search can be replayed without them."""

    scenarios = SCENARIOS

    def __init__(self, seed: int, **settings: Any) -> None:
        super().__init__(seed)
        self.settings = ImageSettings(**settings)
        self.space = {name: Float(r.low, r.high, log=r.log) for name, r in self.settings.space}
        self.side: dict[str, list[Row]] = {"trainings": []}

    @classmethod
    def job_needs(cls, context: Context, settings: Mapping[str, Any]) -> Needs:
        """About three times the true cost. A user's data set is taken to be of CIFAR-10's size."""
        given, gpu = ImageSettings(**settings), context.device == "cuda"
        t, folder = given.training, data_folder(given, context.cache).relative_to(context.cache)
        side = given.image_size / t.stem_stride
        work = t.steps * t.batch_size * sum(t.blocks) * (t.width * side) ** 2
        if stock := t.network != OUR_NETWORK:  # taken to cost what a ResNet-50 does
            work = t.steps * t.batch_size * 5000 * given.image_size**2
        data_mb = 0 if given.data == "digits" else 60_000 * 3 * given.image_size**2 / 1e6
        lanes = LANES[context.device]
        return Needs(
            inputs=(str(folder / "images.npz"), str(folder / "summary.json")),
            trial_seconds=1 + work / (1e11 if gpu else 1e8),
            megabytes=(6000 if gpu else 2000) + 8 * data_mb + 4000 * stock,
            threads=lanes * SEARCHES_PER_LANE if lanes > 1 else 1,
        )

    def observe(self, params: Params, trial: int) -> Row:
        # Every scenario's data at once, so that one training serves them all.
        conditions: dict[str, Condition] = {s: self.validation(s, trial) for s in SCENARIOS}
        conditions["reference"] = self.reference()
        scores = self._trained(params, "trial", trial, conditions)
        seen = scores[self.context.scenario]
        failed = bool(np.isnan(seen.loss))
        return vars(seen) | {"failed": failed, "reference_loss": scores["reference"].loss}

    def score(self, params: Params) -> Row:
        """Fresh seeds, so that a lucky trial earns nothing."""
        conditions: dict[str, Condition] = {s: self.test(s) for s in SCENARIOS}
        conditions["reference"] = self.reference()
        repeats = [self._trained(params, "retraining", i, conditions) for i in range(RETRAININGS)]
        return {
            "test_accuracy": np.mean([s[self.context.scenario].accuracy for s in repeats]),
            "test_loss": np.mean([s[self.context.scenario].loss for s in repeats]),
            "reference_accuracy": np.mean([s["reference"].accuracy for s in repeats]),
        }

    def time(self, trial: int) -> int:
        return self.time_in(self.context.scenario, trial)

    def as_evaluated(self, params: Params) -> Params:
        """Points that differ only by rounding share one training."""
        return {name: float(f"{value:.6g}") for name, value in params.items()}

    def side_tables(self) -> dict[str, list[Row]]:
        return self.side

    def probe_drift(self) -> list[Row]:
        """A few fixed networks, each scored on the validation data of every moment."""
        from scipy.stats import qmc  # slow to import, and the workflow's start needs none of it

        network_name = self.settings.training.network_name()
        self.side["facts"] = [{"data": vars(self.data), "network": network_name}]
        trials = np.linspace(0, self.context.trials - 1, MOST_MOMENTS).round().astype(int).tolist()
        moments = {(s, self.time_in(s, trial)): trial for s in SCENARIOS for trial in trials}
        conditions = {f"{s} {t}": self.validation(s, trial) for (s, t), trial in moments.items()}
        design = qmc.LatinHypercube(len(self.space), seed=random_stream(self.seed, "probe"))
        centre = np.full((CENTRE_REPEATS, len(self.space)), 0.5)
        rows = []
        for network, point in enumerate([*centre, *design.random(RANDOM_CONFIGURATIONS)]):
            params = NamedSpace(self.space).from_unit(point)
            scores = self._trained(params, "probe", network, conditions).values()
            name = {"seed": self.seed, "network": network, "centre": network < CENTRE_REPEATS}
            rows += [
                name | {"scenario": scenario, "time": time, **vars(score)}
                for (scenario, time), score in zip(moments, scores, strict=True)
            ]
        return rows

    @property
    def folder(self) -> Path:
        return (self.context.cache / self.context.inputs[0]).parent

    @cached_property
    def data(self) -> DataSummary:
        return checked_summary(self.folder)

    @cached_property
    def split(self) -> tuple[Rows, Rows]:
        """The rows that are held out for validation, and those that are trained on."""
        shares = self.settings.split
        order = random_stream(self.seed, "split").permutation(self.data.train_count)
        held_out, rest = np.split(order, [round(shares.held_out * len(order))])
        train_rows = rest[: round(shares.train * len(rest))]
        if len(held_out) < 2 or len(train_rows) < 2:
            raise InputError(
                f"{self.data.description} has {len(order)} training images, and `split` leaves "
                f"{len(train_rows)} to train on and {len(held_out)} to validate on; "
                "each needs at least 2"
            )
        return held_out, train_rows

    @property
    def train_rows(self) -> Rows:
        return self.split[1]

    def time_in(self, scenario: str, trial: int) -> int:
        windowed = scenario in ("replaced", "reweighted")
        return trial // self.settings.drift.window if windowed else trial

    def validation(self, scenario: str, trial: int) -> Condition:
        """The validation data as they are at this trial."""
        drift, time, held_out = self.settings.drift, self.time_in(scenario, trial), self.split[0]
        size = len(held_out) // 2
        clean = Condition(held_out[:size], stream_seed(self.seed, "grain"))
        rng = random_stream(self.seed, scenario, time)
        match scenario:
            case "monotone":
                return replace(clean, noise=drift.noise * time / max(self.context.trials - 1, 1))
            case "replaced":
                rows = rng.choice(held_out, size, replace=False)
                return replace(clean, rows=rows, noise=rng.uniform(0, drift.noise))
            case "reweighted":
                weights = rng.dirichlet([drift.concentration] * len(self.data.classes))
                return replace(clean, class_weights=tuple(weights.tolist()))
        return clean

    def reference(self) -> Condition:
        """Common ground on which trials from different times can be compared."""
        return self.validation(PRIMARY, self.context.trials - 1)

    def test(self, scenario: str) -> Condition:
        """The test images under the scenario's final drift."""
        final = self.validation(scenario, self.context.trials - 1)
        rows = np.arange(self.data.test_count) + self.data.train_count
        return replace(final, rows=rows, grain_seed=stream_seed(self.seed, "test grain"))

    def _trained(
        self, params: Params, purpose: str, index: int, conditions: Mapping[str, Condition]
    ) -> dict[str, Score]:
        trainings = shared_trainings(self.folder, self.settings.training, self.context)
        values = Hyperparameters(**self.as_evaluated(params))
        seed = stream_seed(self.seed, purpose, index)
        scores, cost = trainings.get(self.data, self.train_rows, values, seed, conditions)
        self.side["trainings"].append(cost)
        return scores
