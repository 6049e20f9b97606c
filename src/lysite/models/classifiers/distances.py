"""Squared distances from rows to stored points, as a matrix product.

BLAS adds in an order that depends on the matrices' shapes and its threads, which would let a row's score
change with its batch. This product always adds in the order of the columns.
"""

from collections.abc import Iterator

import numpy as np

from lysite.arrays import Floats, Matrix, kernel
from lysite.models.classifiers.vectors import load, multiply_add_each, repeat_each, store

# Six rows by sixteen points fill twelve of AVX2's sixteen registers.
_ROWS, _POINTS = 6, 16
_BLOCK = 16 * _ROWS  # rows that stay in the cache while the points stream past


class Points:
    """Everything is centred on the points' mean, which keeps the products and their rounding errors small."""

    def __init__(self, points: Floats) -> None:
        self._centre = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._panels, norms = _pack(points - self._centre, _POINTS)
        self.norms = norms  # squared

    def products(self, columns: Matrix) -> Iterator[tuple[slice, Floats, Floats]]:
        """For each block of rows: its place, its squared norms, and its products with the points.

        The products' matrix is reused, and may have spare rows and columns.
        """
        count = columns.shape[1]
        out = np.empty((min(_BLOCK, count + -count % _ROWS), len(self._panels) * _POINTS), np.float32)
        for start in range(0, count, _BLOCK):
            block = slice(start, start + _BLOCK)
            groups, norms = _pack(columns.T[block] - self._centre, _ROWS)
            _multiply(groups, self._panels, out)
            yield block, norms, out


def _pack(rows: Floats, size: int) -> tuple[Floats, Floats]:
    """Rows interleaved `size` at a time, as the product reads them, and their squared norms."""
    packed = np.zeros((-(-len(rows) // size), rows.shape[1], size), np.float32)
    norms = np.zeros(len(rows))
    _interleave(np.ascontiguousarray(rows), packed, norms)
    return packed, norms


@kernel
def _interleave(rows: Floats, packed: Floats, norms: Floats) -> None:
    for row in range(len(rows)):
        group, place = divmod(row, packed.shape[2])
        norm = 0.0
        for column in range(rows.shape[1]):
            packed[group, column, place] = rows[row, column]
            norm += np.float64(rows[row, column]) ** 2
        norms[row] = norm


@kernel
def _multiply(groups: Floats, panels: Floats, out: Floats) -> None:
    width, stride = panels.shape[1], out.shape[1]
    zeros = repeat_each(np.zeros(_ROWS, np.float32), 0, _ROWS, _POINTS)
    for panel in range(len(panels)):
        for group in range(len(groups)):
            totals = zeros
            for column in range(width):
                points = load(panels, (panel * width + column) * _POINTS, _POINTS)
                totals = multiply_add_each(groups, (group * width + column) * _ROWS, points, totals)
            for place, products in enumerate(totals):
                store(out, (group * _ROWS + place) * stride + panel * _POINTS, products)
