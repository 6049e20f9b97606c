"""Deep trees: step all of a tile's rows down a level at a time, with no branch that depends on a row."""

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Floats, Indices, Matrix, kernel
from lysite.models.classifiers.trees.nodes import LEAF, Nodes
from lysite.models.classifiers.trees.tiles import LANES, aligned, fill_tile, used_columns

# Dropping the rows that have arrived costs more than a step, so it is done only now and then.
_FIRST_STEPS, _LATER_STEPS = 10, 4


class Walk:
    """A leaf is its own child, so rows that have arrived stay where they are."""

    def __init__(self, nodes: Nodes) -> None:
        self._used, places = used_columns(np.maximum(nodes.columns, 0))
        left = np.arange(len(places), dtype=np.uint32) + (nodes.columns != LEAF)
        self._trees = (nodes.roots, places, nodes.values, np.column_stack([left, left + nodes.left_sizes]))

    def __call__(self, columns: Matrix) -> Floats:
        sums = np.zeros(columns.shape[1])
        _walk(columns, self._used, aligned(len(self._used), columns.dtype), *self._trees, sums)
        return sums


@kernel
def _walk(
    columns: Matrix,
    used: Indices,
    tile: Matrix,
    roots: Indices,
    places: NDArray[np.uint32],
    values: Floats,
    children: NDArray[np.uint32],
    sums: Floats,
) -> None:
    # Indices are unsigned, which spares numba's check for negative ones.
    features = tile.ravel()
    reached, lanes, nodes = np.empty((3, LANES), np.uint32)
    for start in range(0, len(sums), LANES):
        rows = np.uint64(fill_tile(columns, used, start, tile))
        totals = sums[start:]
        for root in roots:
            for row in range(rows):
                lanes[row], nodes[row] = row, root
            walking, steps = rows, _FIRST_STEPS
            while walking:
                for _ in range(steps):
                    for place in range(walking):
                        node = nodes[place]
                        goes_right = features[places[node] + lanes[place]] > values[node]
                        nodes[place] = children[node, np.uint64(goes_right)]
                kept = np.uint64(0)
                for place in range(walking):
                    lane, node = lanes[place], nodes[place]
                    reached[lane], lanes[kept], nodes[kept] = node, lane, node
                    kept += np.uint64(children[node, 0] != node)
                walking, steps = kept, _LATER_STEPS
            for row in range(rows):
                totals[row] += values[reached[row]]
