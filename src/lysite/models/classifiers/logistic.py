"""Logistic regression. Stored arrays: `weights`, one for each column, and `bias`."""

import numpy as np

from lysite.arrays import Arrays, Floats, Matrix, kernel
from lysite.models.classifiers.common import by_column, checked, sigmoid


class Logistic:
    def __init__(self, arrays: Arrays, column_count: int) -> None:
        self._weights = checked(arrays, "weights", np.float64, column_count)
        self._bias = float(checked(arrays, "bias", np.float64))

    def __call__(self, features: Matrix) -> Floats:
        margins = np.full(len(features), self._bias)
        _add_columns(by_column(features, len(self._weights)), self._weights, margins)
        return sigmoid(margins)


@kernel
def _add_columns(columns: Matrix, weights: Floats, margins: Floats) -> None:
    for column, weight in enumerate(weights):
        for row in range(len(margins)):
            margins[row] += weight * columns[column, row]


load = Logistic
