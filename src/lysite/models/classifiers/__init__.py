"""Classifiers at scoring time. Each is built from plain arrays, without the library that trained it."""

import importlib
from typing import Protocol

from lysite.arrays import Arrays, Floats, Matrix

# Kind -> the module that scores it. Each has `load(arrays, column_count) -> Classifier`.
RUNTIMES = {
    "lightgbm": "trees",
    "xgboost": "trees",
    "random-forest": "trees",
    "extra-trees": "trees",
    "gradient-boosting": "trees",
    "adaboost": "trees",
    "svm": "svm",
    "knn": "neighbours",
    "logistic": "logistic",
    "net": "net",
}
KINDS = tuple(RUNTIMES)


class Classifier(Protocol):
    def __call__(self, features: Matrix) -> Floats:
        """Each row's probability, as float32. It does not depend on the other rows."""


def load_classifier(kind: str, arrays: Arrays, column_count: int) -> Classifier:
    """Raises ValueError for arrays that do not fit together: kernels do not check their indices."""
    runtime = importlib.import_module(f"{__name__}.{RUNTIMES[kind]}")
    classifier: Classifier = runtime.load(arrays, column_count)
    return classifier
