"""scikit-learn's models on its bundled data, trained on every cell of a conditional grid."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn import datasets, feature_selection, linear_model, neighbors, preprocessing, svm, tree
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split

from benchmarks.spaces.axes import Axis, Params

SPLITS = 3  # a trial sees one of them, and the truth is their mean
TRAINING_ROWS = {"digits": 150, "breast_cancer": 120, "wine": 40, "diabetes": 150}
REGRESSION = "diabetes"


def _decades(name: str, low: int, high: int, **condition: Any) -> Axis:
    return Axis(name, "real", tuple(np.logspace(low, high, 6).tolist()), log=True, **condition)


SPACES = {
    "svm": (
        Axis("scaling", "choice", ("standard", "range")),
        Axis("kernel", "choice", ("linear", "rbf", "poly", "sigmoid")),
        _decades("C", -2, 3),
        _decades("gamma", -4, 1, parent="kernel", when=("rbf", "poly", "sigmoid")),
        Axis("degree", "ordered", (2, 3, 4), parent="kernel", when=("poly",)),
        Axis("coef0", "real", (0.0, 1.0), parent="kernel", when=("poly", "sigmoid")),
    ),
    "pipeline": (
        Axis("reduce", "choice", ("none", "pca", "select")),
        Axis("share", "real", (0.1, 0.3, 0.9), log=True, parent="reduce", when=("pca", "select")),
        Axis("whiten", "choice", (False, True), parent="reduce", when=("pca",)),
        Axis("model", "choice", ("tree", "neighbours", "svm", "ridge")),
        Axis("max_depth", "ordered", (2, 4, 8, 16), parent="model", when=("tree",)),
        Axis("min_samples_leaf", "ordered", (1, 3, 9), parent="model", when=("tree",)),
        Axis("n_neighbors", "ordered", (1, 2, 4, 8, 16, 32), parent="model", when=("neighbours",)),
        Axis("weights", "choice", ("uniform", "distance"), parent="model", when=("neighbours",)),
        Axis("kernel", "choice", ("linear", "rbf"), parent="model", when=("svm",)),
        _decades("C", -2, 3, parent="model", when=("svm",)),
        _decades("gamma", -4, 1, parent="kernel", when=("rbf",)),
        _decades("alpha", -2, 3, parent="model", when=("ridge",)),
    ),
}
MODELS = {  # a classifier and a regressor
    "svm": (svm.SVC, svm.SVR),
    "tree": (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor),
    "neighbours": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor),
    "ridge": (linear_model.RidgeClassifier, linear_model.Ridge),
}
SETTINGS = {"svm": {"max_iter": 3000}, "tree": {"random_state": 0}}


def tabulate(space: str, data: str) -> list[list[Any]]:
    """For each cell: its indices, and each split's log loss and number of support vectors."""
    quick = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with quick, warnings.catch_warnings(action="ignore"):  # of constant pixels, and of max_iter
        return [
            [cell, [_train(data, split, **params) for split in range(SPLITS)]]
            for cell, params in _grid(SPACES[space], [], {})
        ]


def _grid(axes: tuple[Axis, ...], cell: list[int], params: Params) -> Iterator[Any]:
    if not axes:
        yield cell, params
    elif not axes[0].active(params):
        yield from _grid(axes[1:], [*cell, -1], params)
    else:
        for index, level in enumerate(axes[0].levels):
            yield from _grid(axes[1:], [*cell, index], params | {axes[0].name: level})


def _train(
    data: str,
    split: int,
    scaling: str = "standard",
    reduce: str = "none",
    share: float = 1.0,
    whiten: bool = False,
    model: str = "svm",
    **settings: Any,
) -> list[float]:
    inputs, unseen, targets, truth = _prepared(data, split, scaling, reduce, share, whiten)
    learner = MODELS[model][data == REGRESSION](**SETTINGS.get(model, {}), **settings)
    try:
        guesses = learner.fit(inputs, targets).predict(unseen)
    except ValueError:  # libsvm's coefficients overflowed
        guesses = np.full_like(truth, -1000)
    loss = np.mean((guesses - truth) ** 2 if data == REGRESSION else guesses != truth)
    # A diverged regression is capped at ten times the variance, and no error rate is quite 0.
    return [float(np.log(min(loss, 10) + 0.005)), len(getattr(learner, "support_", inputs))]


@cache
def _prepared(data: str, split: int, scaling: str, reduce: str, share: float, whiten: bool) -> Any:
    rows, labels = getattr(datasets, f"load_{data}")(return_X_y=True)
    labels = preprocessing.scale(labels) if data == REGRESSION else labels
    size = TRAINING_ROWS[data]
    inputs, unseen, targets, truth = train_test_split(
        rows, labels, train_size=size, test_size=min(len(rows) - size, 400), random_state=split
    )
    kept = max(round(share * rows.shape[1]), 1)
    score = feature_selection.f_regression if data == REGRESSION else feature_selection.f_classif
    steps = [
        preprocessing.StandardScaler() if scaling == "standard" else preprocessing.MinMaxScaler(),
        *([PCA(kept, whiten=whiten, random_state=0)] if reduce == "pca" else []),
        *([feature_selection.SelectKBest(score, k=kept)] if reduce == "select" else []),
    ]
    for step in steps:
        inputs, unseen = step.fit_transform(inputs, targets), step.transform(unseen)
    return inputs, unseen, targets, truth
