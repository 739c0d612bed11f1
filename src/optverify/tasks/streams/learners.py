"""Two learners that take about 10 ms. Each gives numbers, or a probability for each class."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tobyqa.arrays import Array
from tobyqa.parameters import Float, Int, Parameter

TREES = 25
STEPS = 40  # of Adam, rounded to whole passes over the training rows


class Learner(NamedTuple):
    space: dict[str, Parameter]
    # Takes parameters, features, targets, the number of classes or 0, test features and a seed.
    predict: Callable[[dict[str, Any], Array, np.ndarray, int, Array, int], Array]


def _trees(
    params: dict[str, Any], x: Array, y: np.ndarray, classes: int, test: Array, seed: int
) -> Array:
    import lightgbm  # slow to import, and a job needs only one learner

    objectives = {0: {"objective": "l2"}, 2: {"objective": "binary"}}
    settings = {
        **objectives.get(classes, {"objective": "multiclass", "num_class": classes}),
        "learning_rate": params["learning_rate"],
        "num_leaves": params["leaves"],
        "min_data_in_leaf": params["leaf_rows"],
        "feature_fraction": params["feature_share"],
        "lambda_l2": params["l2"],
        "max_bin": 63,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    model = lightgbm.train(settings, lightgbm.Dataset(x, y), TREES, keep_training_booster=True)
    found = np.asarray(model.predict(test, num_threads=1))
    return np.column_stack([1 - found, found]) if classes == 2 else found


def _network(
    params: dict[str, Any], x: Array, y: np.ndarray, classes: int, test: Array, seed: int
) -> Array:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    batch = min(params["batch"], len(x))
    passes = max(1, round(STEPS * batch / len(x)))
    model = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=[params["width"]] * params["depth"],
        alpha=params["l2"],
        batch_size=batch,
        learning_rate_init=params["learning_rate"],
        max_iter=passes,
        n_iter_no_change=passes,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(np.nan_to_num(x), y)  # a gap becomes the mean
    return np.asarray((model.predict_proba if classes else model.predict)(np.nan_to_num(test)))


LEARNERS = {
    "trees": Learner(
        {
            "learning_rate": Float(0.02, 1, log=True),
            "leaves": Int(2, 64, log=True),
            "leaf_rows": Int(2, 100, log=True),
            "feature_share": Float(0.3, 1),
            "l2": Float(1e-3, 100, log=True),
        },
        _trees,
    ),
    "network": Learner(
        {
            "learning_rate": Float(1e-3, 0.3, log=True),
            "width": Int(4, 64, log=True),
            "depth": Int(1, 3),
            "batch": Int(16, 256, log=True),
            "l2": Float(1e-5, 10, log=True),
        },
        _network,
    ),
}
