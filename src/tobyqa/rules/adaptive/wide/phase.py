"""The wide phase of the default rules: trials anywhere in a box, chosen by a Gaussian process."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.confirmation import Confirmation, confirmations
from tobyqa.rules.adaptive.record import Indices, Mask, Record
from tobyqa.rules.adaptive.wide.acquisition import Acquisition, Chooser
from tobyqa.rules.adaptive.wide.answer import modelled_estimate, plain_estimate, rank, recommend
from tobyqa.rules.adaptive.wide.checks import Checks
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.fitting import Fitter, Models
from tobyqa.rules.adaptive.wide.forgetting import least_useful
from tobyqa.rules.adaptive.wide.rows import Rows
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal


class Wide:
    """`domain` must be bounded. What is in the record already is taken in at once."""

    def __init__(self, domain: Domain, rng: np.random.Generator, record: Record) -> None:
        self.domain, self.rng, self.record = domain, rng, record
        self.cube = cube = Cube(domain)
        self.models: Models | None = None  # the latest fit
        self._rows = Rows(record, cube)
        spread_out = max(round(c.DESIGN_SHARE * cube.parameters), 2)
        self._design = [domain.start, *cube.out_of(cube.design(spread_out, rng))]
        self.design_size = len(self._design)
        self._replicates: list[Array] = []
        self._confirmation: Confirmation | None = None
        self._tried_answer = False  # whether the latest step was the model's own best guess
        self._checks = Checks(record, self.design_size)
        self._fitted = self._learned = 0  # rows added by the latest fit, and by the latest update
        for index in range(len(record)):
            self.observe(index)

    def observe(self, index: int, _: Observation | None = None) -> None:
        model = self.models.objective if self.models else None
        slope, noise = (model.guess.drift.slope, model.noise_at_best) if model else (0.0, np.inf)
        # The answer's measurements stay apart, so that the drift is known at the very last.
        self._rows.add(index, slope, noise, merge=self._confirmation is None)
        if np.isnan(self.record.history.values[index]):
            self._replicates = []
        if self._rows.added - self._fitted >= c.FLOOD:
            self._refit()

    def propose(self, pending: Array, left: int) -> Proposal:
        """`left` counts the trials that remain after this one."""
        cube, awaited = self.cube, self.cube.into(pending)
        left_to_search = left - confirmations(self.record) + 1
        if left_to_search > 0:  # the budget may have grown
            self._confirmation = None
        while self._design and self._rows.added + len(pending) < self.design_size:
            point = self._design.pop(0)
            if not self.record.visited(point) and not self._is_among(point, awaited):
                return Proposal(point, "design")
        for place, point in enumerate(self._replicates):
            if not self._is_among(point, awaited):
                return Proposal(self._replicates.pop(place), "repeat")
        if self._rows.added + len(pending) < self.design_size or not (fit := self._refit(left)):
            far = cube.far_point(np.vstack([self._rows.table().points, awaited]), self.rng)
            return Proposal(cube.out_of(far[None])[0], "design")
        models, ranking, feasible = fit
        if (index := self._checks.due(models, ranking, awaited, left_to_search)) is not None:
            return Proposal(self.record.history.points[index].copy(), "repeat")
        if self._is_confirming(left, bool(feasible.any())):
            if self._confirmation is None:
                point = recommend(self.record, models, cube, ranking)
                self._confirmation = Confirmation(point, len(self.record))
            if not self._is_among(self._confirmation.point, awaited):
                return Proposal(self._confirmation.point, "step")
        # Failed points count as awaited, or their uncertainty would go on attracting trials.
        unsure = np.vstack([models.table.points[~models.sound], awaited])[-c.MOST_AWAITED :]
        chooser = Chooser(Acquisition(models, ranking, unsure), cube, awaited, self.rng)
        point, replicates = self._choose(chooser, bool(feasible.any()), left_to_search)
        same = np.abs(models.table.points - point).max(axis=1) < 1e-12
        tried = self.record.history.points[models.table.indices[same]]
        point = np.vstack([tried, cube.out_of(point[None])])[0]
        self._replicates += [point] * (replicates - 1)
        return Proposal(point, "step")

    def estimate(self) -> Estimate:
        table = self._rows.table()
        fitter = Fitter(self.record, table, self.cube)
        if models := fitter.models(self.models, self._due_updates() + c.FINAL_UPDATES):
            return modelled_estimate(
                self.record, models, self.cube, self._confirmation, not self._tried_answer
            )
        return plain_estimate(self.record, table)

    def _choose(self, chooser: Chooser, any_feasible: bool, left: int) -> tuple[Array, int]:
        record = self.record
        if record.constraints:
            margin = c.SURE * max(1 - left / c.TAPER, 0) * any_feasible
            return chooser.most_promising(margin, any_feasible), 1
        self._tried_answer = left < c.GREEDY_END and not record.repeats.noisy
        if self._tried_answer:
            return chooser.most_promising(0.0, True), 1
        return chooser.most_telling(left, max(min(record.most_replicates, left // 3), 1))

    def _is_confirming(self, left: int, any_feasible: bool) -> bool:
        return self.record.repeats.noisy and any_feasible and 0 <= left < confirmations(self.record)

    def _is_among(self, point: Array, awaited: Array) -> bool:
        return bool(self.cube.among(self.cube.into(point[None]), awaited)[0])

    def _due_updates(self) -> int:
        each = 1 + len(self._rows) // c.ROWS_PER_UPDATE
        return min((self._rows.added - self._learned) // each, c.MOST_UPDATES)

    def _refit(self, left: int = 0) -> tuple[Models, Indices, Mask] | None:
        """The models, and their rows as `rank` gives them. Makes room for the next rows."""
        rows, updates = self._rows, self._due_updates()
        table, self._fitted = rows.table(), rows.added
        ahead = min(max(left + 1, 0), c.TAPER)
        models = Fitter(self.record, table, self.cube, ahead).models(self.models, updates)
        if models is None:
            rows.drop(table.indices[np.isnan(table.values)][: -rows.capacity])
            return None
        self.models, self._learned = models, rows.added if updates else self._learned
        ranking, feasible = rank(self.record, models)
        # A value far too low would set the warp's scale, which no weight can undo.
        model = models.objective
        refuted = table.indices[models.sound][model.refuted & (model.strays < 0)]
        rows.has_outliers |= bool(refuted.size)
        rows.drop(refuted)
        rows.drop(least_useful(models, ranking, rows.capacity + len(refuted)))
        return models, ranking, feasible
