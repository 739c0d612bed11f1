"""The wide phase of the default rules: trials anywhere in a box, chosen by a Gaussian process."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Mask, Record
from tobyqa.rules.adaptive.wide.acquisition import Acquisition, Chooser
from tobyqa.rules.adaptive.wide.answer import modelled_estimate, plain_estimate, rank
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
        self._shares = np.where(cube.is_option, c.OPTION_SHARE, 1.0) / cube.parameters
        spread_out = max(round(c.DESIGN_SHARE * cube.parameters), 2)
        self._design = [domain.start, *cube.out_of(cube.design(spread_out, rng))]
        self.design_size = len(self._design)
        self._replicates: list[Array] = []
        self._checked = 0  # the record's length at the latest planned repeat
        self._fitted = self._learned = 0  # rows added by the latest fit, and by the latest update
        for index in range(len(record)):
            self.observe(index)

    def observe(self, index: int, observation: Observation | None = None) -> None:
        model = self.models.objective if self.models else None
        slope, noise = (model.guess.drift.slope, model.noise_at_best) if model else (0.0, np.inf)
        self._rows.add(index, slope, noise)
        if np.isnan(self.record.history.values[index]):
            self._replicates = []
        if self._rows.added - self._fitted >= c.FLOOD:
            self._refit()

    def propose(self, pending: Array, left: int) -> Proposal:
        """`left` counts the trials that remain after this one."""
        cube, awaited = self.cube, self.cube.into(pending)
        while self._design and self._rows.added + len(pending) < self.design_size:
            point = self._design.pop(0)
            if not self.record.visited(point) and not self._is_among(point, awaited):
                return Proposal(point, "design")
        for place, point in enumerate(self._replicates):
            if not self._is_among(point, awaited):
                return Proposal(self._replicates.pop(place), "repeat")
        if self._rows.added + len(pending) < self.design_size or not (fit := self._refit()):
            far = cube.far_point(np.vstack([self._rows.table().points, awaited]), self.rng)
            return Proposal(cube.out_of(far[None])[0], "design")
        models, ranking, feasible = fit
        if (index := self._due_repeat(models, ranking, awaited, left)) is not None:
            return Proposal(self.record.history.points[index].copy(), "repeat")
        # Failed points count as awaited, or their uncertainty would go on attracting trials.
        unsure = np.vstack([models.table.points[~models.sound], awaited])[-c.MOST_AWAITED :]
        chooser = Chooser(Acquisition(models, ranking, unsure), cube, awaited, self.rng)
        point, replicates = self._choose(chooser, bool(feasible.any()), left)
        same = np.abs(models.table.points - point).max(axis=1) < 1e-12
        tried = self.record.history.points[models.table.indices[same]]
        point = np.vstack([tried, cube.out_of(point[None])])[0]
        self._replicates += [point] * (replicates - 1)
        return Proposal(point, "step")

    def estimate(self) -> Estimate:
        table = self._rows.table()
        fitter = Fitter(self.record, table, self._shares)
        if models := fitter.models(self.models, self._due_updates() + c.FINAL_UPDATES):
            return modelled_estimate(self.record, models, self.cube)
        return plain_estimate(self.record, table)

    def _choose(self, chooser: Chooser, any_feasible: bool, left: int) -> tuple[Array, int]:
        record = self.record
        if record.constraints:
            margin = c.SURE * max(1 - left / c.TAPER, 0) * any_feasible
            return chooser.most_promising(margin, any_feasible), 1
        if left < c.GREEDY_END and (record.repeats.exact or not record.repeats.freedom):
            return chooser.most_promising(0.0, True), 1
        return chooser.most_telling(left, max(min(record.most_replicates, left // 3), 1))

    def _is_among(self, point: Array, awaited: Array) -> bool:
        return bool(self.cube.among(self.cube.into(point[None]), awaited)[0])

    def _due_updates(self) -> int:
        each = 1 + len(self._rows) // c.ROWS_PER_UPDATE
        return min((self._rows.added - self._learned) // each, c.MOST_UPDATES)

    def _refit(self) -> tuple[Models, Indices, Mask] | None:
        """The models, and their rows as `rank` gives them. Makes room for the next rows."""
        rows, updates = self._rows, self._due_updates()
        table, self._fitted = rows.table(), rows.added
        models = Fitter(self.record, table, self._shares).models(self.models, updates)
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

    def _due_repeat(
        self, models: Models, ranking: Indices, awaited: Array, left: int
    ) -> int | None:
        """The trial to make again, if only a repeat can tell noise or drift from shape."""
        record, table, model = self.record, models.table, models.objective
        repeats, count = record.repeats, len(record) + len(awaited)
        free = table.eligible & (table.errors == 0) & ~self.cube.among(table.points, awaited)
        ranked = ranking[free[models.sound][ranking]]
        if not ranked.size:
            return None
        indices, best = table.indices[models.sound], ranked[0]
        startling = (model.events.scores < -c.OUTLIER_SCORE) | (model.strays < 0)
        startling &= (table.single & free)[models.sound]
        startling &= model.warp.values <= max(model.fitted[best], model.warp.values[best])
        if startling.any() and not repeats.exact:
            return int(indices[np.where(startling, model.warp.values, np.inf).argmin()])

        outputs = [model, *(constraint.model for constraint in models.constraints.values())]
        if max(output.misfit for output in outputs) < c.CLEAN and not repeats.pairs:
            return None
        since = count - self._checked
        if self._checked:
            due = since >= self._checked and left > c.LAST_CHECK + c.CHECK_ROOM
            due |= left <= c.LAST_CHECK and since >= min(c.CHECK_ROOM, 1 + 9 * repeats.freedom)
            scatter = repeats.scatter * model.warp.gains[best]
            suspect = 0 < repeats.freedom < 3 and c.DOUBT * scatter**2 < model.misfit
            due |= suspect and not repeats.exact and not len(awaited)
        else:
            ripe = count >= self.design_size + c.FIRST_CHECK or left <= c.CHECK_ROOM
            due = ripe and count >= self.design_size + c.CHECK_ROOM and left > c.LAST_CHECK
        if not due:
            return None
        # Together the repeats should span the run, so that no jump escapes them.
        early = indices[ranked] <= (self._checked or count // 2)
        apart = table.times[models.sound][ranked] < record.latest
        self._checked = count
        return int(indices[ranked[(2 * apart + early).argmax()]])
