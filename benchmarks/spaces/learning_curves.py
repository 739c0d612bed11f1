"""A small network of scikit-learn's, scored after each epoch, on every cell of a grid."""

import warnings
from itertools import product
from typing import Any

import numpy as np
import sklearn
from sklearn import datasets, model_selection, neural_network, preprocessing

from benchmarks.spaces.axes import Axis

EPOCHS, SPLITS = 16, 2
AXES = (
    Axis("learning_rate_init", "real", tuple(np.logspace(-3.5, -0.5, 6).tolist()), log=True),
    Axis("alpha", "real", tuple(np.logspace(-3, 1, 4).tolist()), log=True),
    Axis("hidden_layer_sizes", "ordered", (4, 16, 64)),
    Axis("activation", "choice", ("relu", "logistic")),
)


def tabulate(data: str) -> list[list[Any]]:
    """For each cell: its indices, and each split's log validation loss after each epoch."""
    rows, labels = getattr(datasets, f"load_{data}")(return_X_y=True)
    labels = preprocessing.scale(labels) if data == "diabetes" else labels
    splits = [
        model_selection.train_test_split(
            preprocessing.scale(rows), labels, train_size=min(len(rows) // 2, 200), random_state=k
        )
        for k in range(SPLITS)
    ]
    quick = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with quick, warnings.catch_warnings(action="ignore"):
        return [
            [cell, [_curve(cell, seed, *split) for seed, split in enumerate(splits)]]
            for cell in product(*(range(len(axis.levels)) for axis in AXES))
        ]


def _curve(cell: Any, seed: int, inputs: Any, unseen: Any, targets: Any, truth: Any) -> list[float]:
    settings = {axis.name: axis.levels[i] for axis, i in zip(AXES, cell, strict=True)}
    regression = targets.dtype == float
    kind = neural_network.MLPRegressor if regression else neural_network.MLPClassifier
    network = kind(batch_size=40, random_state=seed, **settings)
    classes = {} if regression else {"classes": np.unique(targets)}
    losses = []
    for _ in range(EPOCHS):
        network.partial_fit(inputs, targets, **classes)
        if regression:
            losses.append(np.mean((network.predict(unseen) - truth) ** 2))
        else:
            chances = network.predict_proba(unseen)[range(len(truth)), truth]
            losses.append(-np.log(chances.clip(min=1e-4)).mean())
    return np.log(losses).tolist()
