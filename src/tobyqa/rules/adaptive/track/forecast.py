"""What a fit expects at one moment."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Mask
from tobyqa.rules.adaptive.track import covariance as k
from tobyqa.rules.adaptive.track.fit import Fit
from tobyqa.rules.adaptive.track.memory import Moments, drawn_in


class Forecast:
    """Holds little of the fit. `predict` and `compare` are in the output's own units."""

    def __init__(self, fit: Fit, at: Moments, is_option: Mask) -> None:
        data, self._is_option = fit.data, is_option
        self._covariance, self._basin, self._rows = fit.covariance, fit.belief.basin, fit.sites
        self._multipliers, self._inverse = fit.multipliers, fit.inverse
        self._factors, self._effects = fit.in_time(at), data.effects(at.times)
        self._level = float(self._effects[0] @ fit.coefficients)
        self.centre = fit.centres(self._factors[k.MOTION])
        self.unit, self.zero = data.unit, data.floor + data.slope * float(at.times[0])
        self.noise = float(fit.covariance.weights[k.NOISE])

    def means(self, points: Array) -> Array:
        return self._linked(points)[2]

    def marginals(self, points: Array) -> tuple[Array, Array]:
        """The means and the variances."""
        sites, columns, means = self._linked(points)
        return means, self._variances(sites, columns)

    def predict(self, points: Array) -> tuple[Array, Array]:
        means, variances = self.marginals(points)
        return self.zero + self.unit * means, c.TRACK_ERROR_FACTOR * self.unit * np.sqrt(variances)

    def compare(self, points: Array, reference: Array) -> tuple[Array, Array]:
        rows = np.vstack([reference, points])
        means, variances, shared = Joint(self, rows[:1], rows[:0])(rows)
        changes = means[1:] - means[0]
        deviations = np.sqrt(np.maximum(variances + variances[0] - 2 * shared[:, 0], 0))[1:]
        return self.unit * changes, c.TRACK_ERROR_FACTOR * self.unit * deviations

    def _linked(self, points: Array) -> tuple[k.Sites, Array, Array]:
        """With the points' prior covariances with the rows and their fixed effects, and means."""
        basin, count = self._basin, len(self._multipliers)
        points = drawn_in(points, self._is_option)
        local = basin.at(points - self.centre) if basin else None
        sites = self._covariance.sites(points, local)
        in_space = self._covariance.in_space(sites, self._rows)[0]
        columns = np.empty((len(points), len(self._inverse)))
        columns[:, :count] = np.einsum("aij,aj->ij", in_space, self._factors)
        columns[:, count:] = self._effects
        means = columns[:, :count] @ self._multipliers + self._level
        if basin and local:
            means += basin.intercepts(local, self.centre)
        return sites, columns, means

    def _variances(self, sites: k.Sites, columns: Array) -> Array:
        prior = self._covariance.variances(sites)
        variances = prior - (columns @ self._inverse * columns).sum(axis=1)
        return np.asarray(np.maximum(variances, c.TRACK_JITTER * prior))


class Joint:
    """The posterior of any points together with some `anchors`, once `awaited` points are in."""

    def __init__(self, forecast: Forecast, anchors: Array, awaited: Array) -> None:
        self._forecast, self._count = forecast, len(anchors)
        self._sites, columns, _ = forecast._linked(np.vstack([anchors, awaited]))
        self._solved = forecast._inverse @ columns.T
        if len(awaited):
            self._awaited = self._covariances(self._sites, columns)[self._count :]
            noise = (forecast.noise + 1e-6) * np.eye(len(awaited))
            self._precision = np.linalg.inv(self._awaited[:, self._count :] + noise)

    def __call__(self, points: Array) -> tuple[Array, Array, Array]:
        """The means, the variances, and the covariances with the anchors."""
        sites, columns, means = self._forecast._linked(points)
        variances = self._forecast._variances(sites, columns)
        shared = self._covariances(sites, columns)
        shared, links = shared[:, : self._count], shared[:, self._count :]
        if links.size:
            gains = links @ self._precision
            variances = np.maximum(variances - (gains * links).sum(axis=1), 0)
            shared = shared - gains @ self._awaited[:, : self._count]
        return means, variances, shared

    def _covariances(self, sites: k.Sites, columns: Array) -> Array:
        covariance = self._forecast._covariance
        prior = covariance.in_space(sites, self._sites)[0].T @ covariance.mix.sum(axis=1)
        return np.asarray(prior.T - columns @ self._solved)
