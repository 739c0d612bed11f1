"""The rules that follow a moving optimum."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track.choice import Outlook
from tobyqa.rules.adaptive.track.learning import Beliefs, Learner
from tobyqa.rules.adaptive.track.memory import Memory
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.base import Domain, Estimate, Observation, Proposal, Rules


class Tracker(Rules):
    """Pays no heed to the budget: each trial is chosen as if the run would go on for ever."""

    takes_constraints = True

    def __init__(self, domain: Domain, rng: np.random.Generator, goal: str = "track") -> None:
        if not domain.bounded:
            raise ValueError('goal="track" needs a lower and an upper bound on every parameter')
        super().__init__(domain, rng)
        self.cube = cube = Cube(domain)
        self.memory, self.beliefs = Memory(cube.is_option), Beliefs()
        self._design = np.vstack([domain.start, cube.design(cube.parameters + c.TRACK_DESIGN, rng)])
        self.design_size = len(self._design)
        self._until_scout = c.FIRST_SCOUT

    def propose(self, pending: Array) -> Proposal:
        memory, cube = self.memory, self.cube
        tried = np.vstack([cube.snap(memory.rows.points), pending])
        is_early = memory.count + len(pending) < self.design_size
        if is_early and (left := self._design[~cube.among(self._design, tried)]).size:
            return Proposal(left[0], "design")
        if is_early or not (fits := Learner(memory, self.beliefs).fits()):
            return Proposal(cube.far_point(tried, self.rng), "design")
        if self.beliefs.count < memory.count:
            self.beliefs = fits.beliefs(memory)
        outlook = Outlook(fits, memory.ahead(1 + len(pending)), cube, self.rng)
        self._until_scout -= 1
        if not self._until_scout:
            self._until_scout = c.SCOUT_EVERY
            return Proposal(outlook.scout(memory.rows), "geometry")
        patience = 1 + c.FIRST_PATIENCE * np.exp(-((memory.count / c.SETTLING) ** 2))
        return Proposal(outlook.next_point(pending, patience), "step")

    def observe(self, observation: Observation) -> None:
        self.memory.add(observation)

    def estimate(self) -> Estimate:
        memory = self.memory
        rows, fits = memory.rows, Learner(memory, self.beliefs).fits()
        breaches = np.nan_to_num(rows.limits, nan=np.inf, posinf=np.inf).max(axis=1, initial=0)
        unfit, tried = ~rows.measured, self.cube.snap(rows.points)
        if fits is None:
            best = np.lexsort([rows.values, breaches, unfit])[0]
            offsets, is_met = 0 * memory.latest_times, not breaches[best]
            return Estimate(tried[best], rows.values[best], 0, np.inf, offsets, feasible=is_met)
        now, fit = memory.ahead(0), fits.objective
        outlook = Outlook(fits, now, self.cube, np.random.default_rng(0))
        if fits.failure or memory.names:  # then only a point that was tried is known to be safe
            unfit |= np.isin(rows.numbers, fits.failed.numbers)
            margins = outlook.margins(tried).min(axis=0, initial=c.SURE).round(6)
            best = np.lexsort([outlook.costs(tried), -margins, breaches, unfit])[0]
            point, is_met = tried[best], bool(not breaches[best] and margins[best] > -c.SURE)
        else:
            point, is_met = outlook.best(), True
        model, drift = outlook.objective, fit.drift()
        value, error = (float(part[0]) for part in model.predict(point[None]))
        offsets = drift.at(memory.latest_times) - drift.at(now.times)
        return Estimate(point, value, drift.slope, fit.slope_error(), offsets, error, is_met, model)
