"""One output's posterior under one belief, and the step from there to a better belief."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.track import covariance as k
from tobyqa.rules.adaptive.track.basin import Basin
from tobyqa.rules.adaptive.track.belief import Belief, prior
from tobyqa.rules.adaptive.track.memory import Moments
from tobyqa.rules.adaptive.track.scale import Data
from tobyqa.rules.adaptive.wide.events import absorb
from tobyqa.rules.adaptive.wide.timeline import Drift
from tobyqa.saddle import SaddleSystem

SCALES = (k.CHANGE, k.BY_CHANGE), (k.GLIDE, k.BY_GLIDE), (k.CYCLE, k.BY_CYCLE)


class Fit:
    def __init__(self, data: Data, belief: Belief) -> None:
        self.data, self.belief = data, belief
        rows, basin, count = data.rows, belief.basin, len(data.rows)
        self.covariance = covariance = k.Covariance(belief.log_weights, belief.frequency)
        self.local = local = basin.at(rows.points - belief.centres) if basin else None
        self.sites = covariance.sites(rows.points, local)
        self.labels = belief.regimes.at(rows.steps)
        self._in_space, self._by_distance = covariance.in_space(self.sites, self.sites)
        same = self.labels[:, None] == self.labels
        self._in_time = covariance.in_time(rows.moments, rows.moments, same, derivatives=True)
        flat = self._in_time[: k.CYCLE + 1].reshape(k.CYCLE + 1, -1)
        self._mixed = (covariance.mix @ flat).reshape(-1, count, count)
        matrix = np.einsum("aij,aij->ij", self._in_space, self._mixed)
        shares = np.array([np.ones(count), self.sites.remoteness**2])
        self._scatter = covariance.weights[[k.NOISE, k.ROUGH], None] * shares
        known = data.variances + c.TRACK_JITTER * matrix.diagonal()
        matrix.flat[:: count + 1] += self._scatter.sum(axis=0) + known

        residuals = data.values
        if basin and local:
            residuals = residuals - basin.intercepts(local, belief.centres)
        plain = SaddleSystem(matrix, data.effects(rows.times)).inverse()
        precisions = np.maximum(plain.diagonal()[:count], 1e-12)
        self.surprises = plain[:count, :count] @ residuals / np.sqrt(precisions)
        self.inverse, self.jumps, self.outliers = plain, np.empty((count, 0)), np.zeros(count)
        if belief.regimes.starts or np.abs(self.surprises).max() > c.OUTLIER_SCORE:
            jumps = (rows.steps[:, None] < np.array(belief.regimes.starts)).astype(float)
            events = absorb(plain, residuals, jumps, data.superseded)
            self.inverse, self.jumps, self.outliers = events.inverse, events.jumps, events.outliers
        solution = self.inverse[:, :count] @ residuals
        self.multipliers, self.coefficients = solution[:count], solution[count:]
        self._misfit = float(residuals @ self.multipliers)

    @cached_property
    def evidence(self) -> float:
        """The log probability of the values and of the belief, by Laplace's method."""
        labels = np.array(self.belief.regimes.labels)
        jumps, moves = len(labels) - 1, np.count_nonzero(np.diff(labels))
        # A level that has jumped is likely to do so again, unless jumps have been moves.
        events = (
            c.JUMP_COST * jumps
            + c.NEW_REGIME_COST * len(set(labels))
            + c.LEVEL_COST * np.log1p(self.jumps.shape[1]) * (1 + bool(moves))
            + c.OUTLIER_COST * np.count_nonzero(self.outliers)
            + c.CYCLE_COST * bool(self.belief.frequency)
        )
        return float((np.linalg.slogdet(self.inverse)[1] - self._misfit) / 2 - events)

    def in_time(self, at: Moments) -> Array:
        """For each kernel in space, its factors between one moment and the rows."""
        same = self.belief.regimes.at(at.steps)[:, None] == self.labels
        return self.covariance.mix @ self.covariance.in_time(at, self.data.rows.moments, same)[:, 0]

    def centres(self, factors: Array) -> Array:
        """The basin's, at the moments that have these factors of motion."""
        found: Array = 0.5 + (factors * self.multipliers) @ self.sites.motion
        return found.clip(-c.MARGIN, 1 + c.MARGIN)

    def levels(self) -> Array:
        """At each row: what is common to all points, less the line in time."""
        jumped = self.jumps @ (self.multipliers @ self.jumps)
        return np.asarray(self._mixed[k.LEVEL] @ self.multipliers + jumped)

    def drift(self) -> Drift:
        data, times = self.data, self.data.rows.times
        slope = data.slope + (self.coefficients[1] * data.unit / data.span if data.span else 0.0)
        order = times.argsort(kind="stable")
        return Drift(float(slope), times[order], self.levels()[order] * data.unit)

    def slope_error(self) -> float:
        error = c.TRACK_ERROR_FACTOR * abs(self.inverse[-1, -1]) ** 0.5 * self.data.unit
        return float(error / self.data.span) if self.data.span else np.inf

    def improved(self, learn: bool) -> Belief:
        """After a step for the basin and, if `learn`, one for the weights."""
        belief = self._reweighted() if learn else self.belief
        if not (self.local and belief.basin):
            return belief
        local, old, multipliers = self.local, belief.basin, self.multipliers
        moments = (local.offsets.T * multipliers) @ local.stretched
        turn = self.covariance.mix[k.METRIC, k.ALWAYS] / len(moments)
        metric = turn * moments + np.diag(c.WIDTH_SD**2 * moments.diagonal()) - old.metric
        depths = np.log(c.DEPTHS) + c.DEPTH_SD**2 * multipliers @ local.by_depths - old.log_depths
        moves = self.centres(self._mixed[k.MOTION]) - belief.centres
        longest = [np.abs(step).max() for step in (moves, metric, depths)]
        share = c.DAMPING / max(*(longest / c.BASIN_STEPS), 1.0)
        basin = Basin(old.log_depths + share * depths, old.metric + share * metric)
        return replace(belief, basin=basin, centres=belief.centres + share * moves)

    def score_and_information(self) -> tuple[Array, Array]:
        """The restricted likelihood's gradient and its average-information matrix, by the log
        weights and last the log frequency.
        """
        multipliers, mix = self.multipliers, self.covariance.mix
        count, scaled = len(multipliers), self.sites.scaled
        precision = self.inverse[:count, :count]
        # For each product K of two kernels, Kλ and tr(PK); then for each weight, likewise.
        applied = (self._in_space * multipliers).swapaxes(0, 1) @ self._in_time.transpose(1, 2, 0)
        traced = (self._in_space * precision).reshape(len(mix), -1)
        traced = traced @ self._in_time.reshape(-1, count * count).T
        both = np.concatenate([applied, traced[None]])
        scatter = np.vstack(
            [self._scatter.T * multipliers[:, None], self._scatter @ precision.diagonal()]
        )
        scales = [both[:, :, by] @ mix[:, kind] for kind, by in SCALES]
        remoteness = self.sites.remoteness
        slopes = self._mixed[k.SMOOTH] + self._mixed[k.FAR] * remoteness * remoteness[:, None]
        slopes *= self._by_distance
        column, weighted, squares = multipliers[:, None], slopes * precision, scaled * scaled
        relevances = np.vstack(
            [
                squares * (slopes @ column)
                + slopes @ (squares * column)
                - 2 * scaled * (slopes @ (scaled * column)),
                2 * (weighted.sum(axis=0) @ squares - (weighted @ scaled * scaled).sum(axis=0)),
            ]
        )
        terms = both[:, k.SPACES, k.TIMES] * mix[k.SPACES, k.TIMES]
        columns = np.column_stack([terms, scatter, *scales[:2], relevances, scales[2]])
        products, traces = columns[:-1], columns[-1]
        return (multipliers @ products - traces) / 2, products.T @ precision @ products / 2

    def _reweighted(self) -> Belief:
        """After one Newton step, which the extra diagonal keeps short far from the optimum."""
        belief, (score, information) = self.belief, self.score_and_information()
        medians, log_sds = prior(belief.centres.shape[1], belief.basin)
        departure = np.append(belief.log_weights - medians, 0.0)
        pull = 1 / (np.append(log_sds, 3 * c.FREQUENCY_STEP) ** 2 + c.TAILS * departure**2)
        information.flat[:: len(score) + 1] += np.abs(score) / 2 + pull
        step = np.linalg.solve(information, score - departure * pull)
        moved = (departure + step.clip(-c.TRACK_STEP, c.TRACK_STEP))[:-1]
        least = np.full(len(moved), -c.TRACK_FARTHEST)
        least[k.NAMES.index("far")] = -c.FAR_FLOOR
        least[[k.CHANGE_TIME, k.GLIDE_TIME]] = -c.QUICKEST
        frequency = belief.frequency * float(
            np.exp(step[-1].clip(-c.FREQUENCY_STEP, c.FREQUENCY_STEP))
        )
        log_weights = medians + moved.clip(least, c.FARTHEST / 2)
        return replace(belief, log_weights=log_weights, frequency=frequency)


def refined(data: Data, belief: Belief, steps: int, learn: bool) -> Fit:
    fit = Fit(data, belief)
    for _ in range(steps):
        fit = Fit(data, fit.improved(learn))
    return fit
