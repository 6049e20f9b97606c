"""Logistic regression."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from lysite.arrays import Arrays, Flags, Matrix
from lysite.training.learners import Parameters


def fit_model(
    kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int
) -> LogisticRegression:
    model = LogisticRegression(random_state=seed, **{"max_iter": 2000, **parameters})
    with threadpool_limits(1, "blas"):  # its threads change the order of sums
        return model.fit(np.asarray(features, np.float64), labels)


def export(kind: str, model: LogisticRegression) -> Arrays:
    return {"weights": model.coef_[0], "bias": np.array(model.intercept_[0])}
