"""Fits each kind of classifier with its library, and exports the arrays that `load_classifier` scores.

Parameters have each library's scikit-learn names. A fit runs on one thread, and its seed decides the model.
"""

import importlib
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from lysite.arrays import Arrays, Flags, Matrix
from lysite.errors import SetupError

Parameters = Mapping[str, Any]

# Kind -> the module that fits it, imported on demand. Each has its own `fit_model` and `export`.
LEARNERS = {
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
    "random-forest": "sklearn_trees",
    "extra-trees": "sklearn_trees",
    "gradient-boosting": "sklearn_trees",
    "adaboost": "sklearn_trees",
    "svm": "svm",
    "knn": "neighbours",
    "logistic": "logistic",
    "net": "net",  # it needs to know its columns, so only `pooled.net` can fit it
}


def fit(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> Arrays:
    return export(kind, fit_model(kind, features, labels, parameters, seed))


def fit_model(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> Any:
    """The library's own fitted model, with `predict_proba` and, for trees, `feature_importances_`."""
    return learner(kind).fit_model(kind, features, labels, parameters, seed)


def export(kind: str, model: Any) -> Arrays:
    arrays: Arrays = learner(kind).export(kind, model)
    return arrays


def learner(kind: str) -> ModuleType:
    """The module that fits this kind, with its library loaded."""
    try:
        return importlib.import_module(f"{__name__}.{LEARNERS[kind]}")
    except (OSError, ValueError) as error:  # LightGBM raises the first, and XGBoost the second
        if not re.search(r"libg?omp[.-]", str(error)):
            raise
        raise SetupError(
            "Training needs the OpenMP runtime. Install it with `apt install libgomp1`, "
            "`dnf install libgomp` or `brew install libomp`."
        ) from error
