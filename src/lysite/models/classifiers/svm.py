"""A support vector machine with the RBF kernel.

The log-odds are the stored `bias`, plus `weights * exp(-gamma * squared distance)` summed over `vectors`.
"""

import numpy as np

from lysite.arrays import Arrays, Floats, Matrix, kernel
from lysite.models.classifiers.common import by_column, checked, sigmoid
from lysite.models.classifiers.distances import Points


class Svm:
    def __init__(self, arrays: Arrays, column_count: int) -> None:
        vectors = checked(arrays, "vectors", np.float32, None, column_count)
        self._weights = checked(arrays, "weights", np.float64, len(vectors))
        self._gamma = float(checked(arrays, "gamma", np.float64))
        self._bias = float(checked(arrays, "bias", np.float64))
        if self._gamma < 0:
            raise ValueError("a classifier's gamma cannot be negative")
        self._vectors = Points(vectors)
        self._column_count = column_count

    def __call__(self, features: Matrix) -> Floats:
        margins = np.empty(len(features))
        for block, norms, products in self._vectors.products(by_column(features, self._column_count)):
            _sum_kernels(norms, products, self._vectors.norms, self._gamma, self._weights, margins[block])
        return sigmoid(margins + self._bias)


@kernel
def _decay(x: float) -> float:
    """exp(-x) to within 1e-12, as a 256th power of its series. Unlike a call to exp, this vectorises."""
    y = min(x, 64.0) * (-1 / 256)
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(8):
        value *= value
    return value


@kernel
def _sum_kernels(
    norms: Floats, products: Floats, vector_norms: Floats, gamma: float, weights: Floats, sums: Floats
) -> None:
    terms = np.empty(len(weights))
    for row in range(len(norms)):
        norm, dots = norms[row], products[row]
        for vector in range(len(weights)):
            terms[vector] = weights[vector] * _decay(
                gamma * (norm + vector_norms[vector] - 2.0 * dots[vector])
            )
        sums[row] = terms.sum()


load = Svm
