"""Deep trees: step many rows down a tree a level at a time, with no branch that depends on a row."""

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Floats, Matrix, kernel
from lysite.models.classifiers.trees.nodes import LEAF, Nodes

# A forest outgrows the caches, so each tree should serve many rows once it is read. A power of two would
# put one row's values in one cache set.
_BLOCK = 1040
# Dropping the rows that have arrived costs more than a step, so it is done only now and then.
_FIRST_STEPS, _LATER_STEPS = 10, 4


class Walk:
    """Nodes are renumbered so that roots come first and siblings are neighbours.

    A leaf is its own left child and reads an extra column of NaN, so rows that have arrived stay there.
    """

    def __init__(self, nodes: Nodes) -> None:
        self._tree_count = len(nodes.roots)
        splits = np.flatnonzero(nodes.columns != LEAF)
        children = np.column_stack([splits + 1, splits + 1 + nodes.left_sizes[splits]])
        order = np.concatenate([nodes.roots, children.ravel()])
        left = np.zeros(len(order), np.uint32)
        left[splits] = np.arange(self._tree_count, len(order), 2, dtype=np.uint32)
        self._left = np.where(left[order], left[order], np.arange(len(order), dtype=np.uint32))
        self._columns = (nodes.columns[order] - LEAF).astype(
            np.min_scalar_type(max(nodes.columns.max() + 1, 256))
        )
        self._values = nodes.values[order]

    def __call__(self, columns: Matrix) -> Floats:
        sums = np.zeros(columns.shape[1])
        for start in range(0, len(sums), _BLOCK):
            block = sums[start : start + _BLOCK]
            features = np.empty((1 + len(columns), len(block)), np.float32)
            features[0], features[1:] = np.nan, columns[:, start : start + _BLOCK]
            _walk(features, self._tree_count, self._columns, self._values, self._left, block)
        return sums


@kernel
def _walk(
    features: Floats,
    tree_count: int,
    columns: NDArray[np.unsignedinteger],
    values: Floats,
    left: NDArray[np.uint32],
    sums: Floats,
) -> None:
    # Indices are unsigned, which spares numba's check for negative ones.
    count = np.uint64(len(sums))
    reached, rows, nodes = np.empty((3, count), np.uint32)
    for root in range(tree_count):
        for row in range(count):
            rows[row], nodes[row] = row, root
        walking, steps = count, _FIRST_STEPS
        while walking:
            for _ in range(steps):
                for place in range(walking):
                    node = nodes[place]
                    nodes[place] = left[node] + (features[columns[node], rows[place]] > values[node])
            kept = np.uint64(0)
            for place in range(walking):
                row, node = rows[place], nodes[place]
                reached[row], rows[kept], nodes[kept] = node, row, node
                kept += np.uint64(left[node] != node)
            walking, steps = kept, _LATER_STEPS
        for row in range(count):
            sums[row] += values[reached[row]]
