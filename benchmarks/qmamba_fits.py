"""Fitting problems for qmamba_minimize.py: four on scikit-learn's data sets, two on signals."""

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

from qmamba.problems import BOUND, Problem


def fit(name, bounds, costs):
    low, high = np.transpose(bounds)
    return Problem(name, len(low), lambda x: costs(low + (high - low) * (x + BOUND) / (2 * BOUND)))


def with_intercept(features):
    return np.column_stack([scale(features), np.ones(len(features))]).T.copy()


def fits():
    patients, progression = datasets.load_diabetes(return_X_y=True)
    patients, progression = with_intercept(patients), scale(progression)
    tumours, benign = datasets.load_breast_cancer(return_X_y=True)
    tumours = with_intercept(tumours[:200, :10]) * (1 - 2 * benign[:200])
    flowers = datasets.load_iris().data
    petals, counts = np.unique(flowers[:, 2], return_counts=True)
    times, angles = np.linspace(0, 1.15, 24), np.arange(101) * (2 * np.pi / 100)

    def mixture(p):
        weights, means, deviations = p[:, :3, None], p[:, 3:6, None], p[:, 6:, None]
        densities = weights / deviations * np.exp(-(((petals - means) / deviations) ** 2) / 2)
        return -np.log(densities.sum(1) / weights.sum(1) + 1e-300) @ counts / counts.sum()

    def k_means(p):
        centres = p.reshape(len(p), -1, 4)
        squares = (centres**2).sum(2, keepdims=True) - 2 * centres @ flowers.T
        return squares.min(1).mean(1) + (flowers**2).sum(1).mean()

    def decay(p):
        return (p[:, :3, None] * np.exp(-p[:, 3:, None] * times)).sum(1)

    def sound(p):
        a, u, b, v, c, w = p.T[..., None]
        return a * np.sin(u * angles + b * np.sin(v * angles + c * np.sin(w * angles)))

    def squares(model, *truth):
        signal = model(np.array([truth]))
        return lambda p: ((model(p) - signal) ** 2).sum(1)

    return [
        fit("median regression", [(-2, 2)] * 11, lambda p: abs(p @ patients - progression).mean(1)),
        fit("logistic", [(-50, 50)] * 11, lambda p: np.logaddexp(0, p @ tumours).mean(1)),
        fit("mixture", [(0.01, 1)] * 3 + [(0, 8)] * 3 + [(0.1, 3)] * 3, mixture),
        fit("k-means", [(4, 8), (2, 4.5), (1, 7), (0, 2.5)] * 4, k_means),
        fit("exponentials", [(0, 10)] * 6, squares(decay, 0.0951, 0.8607, 1.5576, 1, 3, 5)),
        fit("FM sound", [(-6.4, 6.35)] * 6, squares(sound, 1, 5, -1.5, 4.8, 2, 4.9)),
    ]
