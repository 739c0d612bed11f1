"""One descent of the local phase: from a start to the bottom of its basin."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.local import terms as term
from tobyqa.rules.adaptive.local.levels import Levels
from tobyqa.rules.adaptive.local.model import Fit
from tobyqa.rules.adaptive.local.moves import Curvature, Move, best_of
from tobyqa.rules.adaptive.local.terms import Shape, lengths
from tobyqa.rules.adaptive.local.window import Window
from tobyqa.rules.base import Domain, Observation, Proposal
from tobyqa.rules.history import key


@dataclass(frozen=True, eq=False)
class Step(Proposal):
    """A move that is evaluated before the centre follows it."""

    move: Move
    expected: float  # the centre's value then, as the fit has its values, and
    blur: float  # the variance of an evaluation about that


class Descent:
    """Steps while a step gains more than a probe would teach; otherwise probes.

    Where the gain is lost in the noise, the centre follows the model without an evaluation.
    """

    def __init__(
        self, domain: Domain, rng: np.random.Generator, levels: Levels, radius: float
    ) -> None:
        self.domain, self.rng, self.record = domain, rng, levels.record
        self.window = Window(levels, len(domain.start), radius)
        self.centre = self._previous = domain.start
        self.shape: Shape | None = None
        self.reach = self._stride = 1.0  # typical lengths, in the metric, of a probe and of a step
        self._limit = np.inf  # on the next step's length
        self.queue: deque[Array] = deque()
        self._awaited: tuple[Step, Fit] | None = None
        self._turn = self._unvisited = self._awaited_since = 0
        self._daring = 1.0  # a failure may have been chance, so each good step goes nearer to it
        self.patience = 40 + 10 * len(self.centre)  # evaluations between checks of progress
        self.evaluations = 0
        self._checkpoint = self._rest = self.centre, 0  # points, and when the centre was there
        self.settled_at: int | None = None  # evaluations after which no progress has been seen
        self.at_rest = False  # settled with no noise left to average
        self._average = self.centre, 0  # of the centres since then, and their number

    def observe(self, index: int, observation: Observation) -> None:
        self.evaluations += 1
        self.window.add(index, bool(np.isnan(observation.value)))
        if self._awaited and observation.proposal is self._awaited[0]:
            self._judge(*self._awaited, observation)
            self._awaited = None

    def start_afresh(self) -> None:
        """After a fit has broken down."""
        self.shape, self.window.inherited, self.reach = None, True, 1.0

    def fit(self) -> Fit | None:
        """None while the values show no shape. Changes nothing."""
        centre = self.centre
        if self.window.members and not len(self.window.safe(centre[None])):
            points = self.record.history.points[self.window.members]
            centre = points[lengths(points - centre).argmin()]
        return self.window.fit(centre, self.shape)

    def answer(self, fit: Fit) -> Move:
        """The recommendation. Changes nothing."""
        if self.window.near_failure(fit, fit.centre, self.reach) or len(fit.sample.ages) < 4:
            tried = fit.sample.points  # nothing untried can be trusted
            return best_of(fit, tried[np.argsort(lengths(fit.offsets(tried)))[:10]])
        curvature = Curvature(fit, self.domain, self.reach)
        # Nothing will check this move, so it stays among the probes.
        move = curvature.best_move(
            self.reach / 4, self.reach, self._landmarks(fit), self.window.safe
        )
        if self.settled_at is not None:
            # The window forgets, but the mean of many centres goes on averaging the noise.
            point = self.domain.snap(self._average[0][None])
            mean, variance = (float(part[0]) for part in fit.change(point))
            if mean - move.mean < 2 * np.sqrt(variance):
                return Move(point[0], 0.0, mean, variance)
        return move

    def propose(self, pending: Array) -> Proposal | None:
        """None if the model has nothing new to try. May raise LinAlgError."""
        waiting = {key(point) for point in pending}
        if self._awaited and self.evaluations > self._awaited_since + len(pending) + 2:
            self._awaited = None  # it may never be told, and the next step must not wait for it
        while self.queue:
            if key(point := self.queue.popleft()) not in waiting:
                return Proposal(point, "geometry")
        if (fit := self.fit()) is None:
            # On a plateau one member is as good as another, and the cost must stay flat.
            del self.window.members[: -self.window.memory]
            return None
        self.window.adopt(fit)
        self.centre, self.shape = fit.centre, fit.shape
        self._turn += 1
        curvature = Curvature(fit, self.domain, self.reach)
        safe = partial(self.window.safe, daring=self._daring)
        self._limit = min(2 * self._limit, 9 * self._stride)
        move = curvature.best_move(self._stride, self._limit, self._landmarks(fit), safe)
        stakes = curvature.stakes(move.length)
        self._check_progress(fit, move)

        gain = -move.mean
        pays = gain > max(np.sqrt(fit.noise), curvature.loss(stakes) / len(stakes))
        proposal: Proposal | None
        if pays and not self._awaited and self._is_new(move.point, waiting):
            proposal = self._step(fit, move)
            self._stride = np.sqrt(self._stride * max(move.length, self.reach / 4))
            self._set_reach(move.length, rate=0.1)
        else:
            proposal = self._probe(curvature, move, stakes, waiting)
        # Learning costs more than all the rest, so a run of steps shares it.
        if not isinstance(proposal, Step) or self._turn % 2 == 0 or len(fit.sample.ages) <= 50:
            self._learn(curvature, stakes)
        return proposal

    def _step(self, fit: Fit, move: Move) -> Step:
        step = Step(move.point, "step", move, *fit.forecast())
        self._awaited, self._awaited_since, self._unvisited = (step, fit), self.evaluations, 0
        return step

    def _probe(
        self, curvature: Curvature, move: Move, stakes: Array, waiting: set[bytes]
    ) -> Proposal | None:
        def allowed(points: Array) -> Array:
            distinct = {key(point): point for point in self.window.safe(points)}
            new = [point for point in distinct.values() if self._is_new(point, waiting)]
            return np.array(new).reshape(-1, points.shape[1])

        fit = curvature.fit
        probes = curvature.probes(move.point, stakes, allowed, self.rng)
        spans = lengths((probes - move.point) @ fit.shape.metric)
        if len(spans):
            self._set_reach(np.exp(np.log(spans + c.LEAST_REACH).mean()), rate=0.5)
        else:  # hemmed in by failures, or by discrete neighbours that are all known
            self._set_reach(self.reach * self.rng.choice([0.25, 4.0]), rate=0.5)
        self._stride, self._limit = np.sqrt(self._stride * self.reach), 2 * self._limit
        self.queue.extend(probes)
        unseen = self._is_new(move.point, waiting)
        risky = move.length > curvature.reach or self.window.near_failure(
            fit, move.point, self.reach
        )
        if unseen and risky:
            if not self._awaited:
                return self._step(fit, move)
        else:
            self._previous, self.centre = self.centre, move.point
            self._unvisited += 1
            if unseen and self._unvisited >= c.VISIT_EVERY:
                self._unvisited = 0
                self.queue.append(move.point)
        return Proposal(self.queue.popleft(), "geometry") if self.queue else None

    def _judge(self, step: Step, fit: Fit, observation: Observation) -> None:
        """Weigh the one new value against what the model expected, and follow the step or not."""
        move, sample = step.move, fit.sample
        seen = (observation.value - sample.plain(0.0, observation.time)) / fit.shape.unit
        ticks = (observation.time - sample.now) / sample.tick
        seen -= step.expected + fit.drift * (ticks - 1)
        share = move.variance / (move.variance + step.blur)
        change = move.mean + share * (seen - move.mean)
        if change + c.STEP_CAUTION * np.sqrt(share * step.blur) < 0 and seen < 5 * np.sqrt(
            step.blur
        ):
            self._previous, self.centre = self.centre, observation.point
            self._daring = min(4 * self._daring, 100.0)
        elif not seen <= 2 * np.sqrt(step.blur):  # worse, or failed
            self._daring = 1.0
            self._limit = max(move.length / 4, c.LEAST_REACH)
            self._stride = min(self._stride, self._limit)

    def _learn(self, curvature: Curvature, stakes: Array) -> None:
        fit = curvature.fit
        shape, shares, worth = fit.learn(stakes)
        weights = self.window.within_scatter(shape, self.reach)
        # A slope that the noise hides for a while must not be taken for no slope at all.
        weights[term.SLOPE] = max(weights[term.SLOPE], fit.noise / self.reach**2)
        self.shape = replace(shape, metric=curvature.better_metric(), weights=weights)
        noisy = shares[[term.WALK, term.WAVE, term.HEIGHT, term.NOISE]].sum() > 2
        self.queue.extend(self.window.due_repeat(noisy))
        self.window.trim(fit.sample, worth)

    def _check_progress(self, fit: Fit, move: Move) -> None:
        mean, count = self._average
        self._average = mean + (move.point - mean) / (count + 1), count + 1
        if np.abs(move.point - self._rest[0]).max() > c.STILL:
            self._rest = move.point, self.evaluations
        # Without noise, a centre that has stopped is soon known to have stopped for good.
        self.at_rest = (
            self.evaluations - self._rest[1] > self.patience / 4 and fit.noise < c.STILL**2
        )
        if self.at_rest:
            self.settled_at = self.settled_at or self._rest[1]
            self._average = move.point, 0
            return
        point, then = self._checkpoint
        if self.evaluations - then < self.patience:
            return
        means, _ = fit.change(point[None])
        far = lengths(fit.offsets(point[None]))[0] > 3 * self.reach  # beyond what the model knows
        lost_in_noise = not far and means[0] - move.mean < c.SETTLED * np.sqrt(fit.noise)
        if lost_in_noise:
            self.settled_at = then if self.settled_at is None else self.settled_at
        else:
            self.settled_at, self._average = None, (move.point, 0)
        self._checkpoint = move.point, self.evaluations

    def _landmarks(self, fit: Fit) -> Array:
        """The lowest member, and the last centre if it is near: a move may have been a mistake."""
        points = np.array([fit.sample.points[fit.sample.heights.argmin()], self._previous])
        return points[: 1 + (lengths(fit.offsets(points))[1] <= 2 * self.reach)]

    def _is_new(self, point: Array, waiting: set[bytes]) -> bool:
        return not self.record.visited(point) and key(point) not in waiting

    def _set_reach(self, length: float, rate: float) -> None:
        self.reach = min(max(self.reach ** (1 - rate) * length**rate, c.LEAST_REACH), c.MOST_REACH)
