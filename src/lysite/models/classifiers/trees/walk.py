"""Deep trees: step all of a tile's rows down a level at a time, with no branch that depends on a row."""

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Floats, Indices, Matrix, kernel
from lysite.models.classifiers.trees.nodes import Nodes
from lysite.models.classifiers.trees.tiles import LANES, aligned, fill_tile, used_columns


class Walk:
    def __init__(self, nodes: Nodes) -> None:
        # Leaves read no column; 0 only fills their place.
        self._used, self._places = used_columns(np.maximum(nodes.columns, 0))
        self._roots = nodes.roots
        self._values = nodes.values
        self._left_sizes = nodes.left_sizes

    def __call__(self, columns: Matrix) -> Floats:
        sums = np.zeros(columns.shape[1])
        tile = aligned(len(self._used), columns.dtype)
        _walk(columns, self._used, tile, self._roots, self._places, self._values, self._left_sizes, sums)
        return sums


@kernel
def _walk(
    columns: Matrix,
    used: Indices,
    tile: Matrix,
    roots: Indices,
    places: NDArray[np.uint32],
    values: Floats,
    left_sizes: NDArray[np.uint32],
    sums: Floats,
) -> None:
    # Indices are unsigned throughout, which spares numba's check for negative ones.
    one = np.uint64(1)
    features = tile.ravel()
    reached = np.empty(LANES, np.uint32)
    walking = np.empty(LANES, np.uint32)
    for start in range(0, len(sums), LANES):
        rows = fill_tile(columns, used, start, tile)
        totals = sums[start:]
        for root in roots:
            for row in range(rows):
                reached[row], walking[row] = root, row
            count = np.uint64(rows if left_sizes[root] else 0)
            while count:
                kept = np.uint64(0)
                for place in range(count):
                    lane = walking[place]
                    node = reached[lane]
                    goes_right = np.uint64(features[places[node] + lane] > values[node])
                    child = node + one + goes_right * left_sizes[node]
                    reached[lane], walking[kept] = child, lane
                    kept += np.uint64(left_sizes[child] != 0)
                count = kept
            for row in range(rows):
                totals[row] += values[reached[row]]
