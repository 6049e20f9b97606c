"""One runtime for every kind of tree ensemble.

Stored arrays: `columns` has an entry for each node of each tree in preorder, LEAF for a leaf. A split sends a
row right where its value in that column is above the split's entry in `thresholds`. The `leaves` that a row
reaches are added to `bias`; the sum is log-odds if `logistic` is set, and otherwise the probability itself.
"""

import numpy as np

from lysite.arrays import Arrays, Floats, Matrix
from lysite.models.classifiers.common import by_column, checked, sigmoid
from lysite.models.classifiers.trees.nodes import LEAF, Nodes
from lysite.models.classifiers.trees.sweep import MOST_LEAVES, Sweep
from lysite.models.classifiers.trees.walk import Walk


class Trees:
    def __init__(self, arrays: Arrays, column_count: int) -> None:
        columns = checked(arrays, "columns", np.int32, None)
        if columns.min() < LEAF or columns.max() >= column_count:
            raise ValueError("a tree reads a column that does not exist")
        is_leaf = columns == LEAF
        leaf_count = int(np.count_nonzero(is_leaf))
        values = np.empty(len(columns), np.float32)
        values[np.flatnonzero(is_leaf)] = checked(arrays, "leaves", np.float32, leaf_count)
        values[np.flatnonzero(~is_leaf)] = checked(
            arrays, "thresholds", np.float32, len(columns) - leaf_count
        )
        nodes = Nodes(columns, values)
        self._sum_leaves = Sweep(nodes) if nodes.leaf_counts.max() <= MOST_LEAVES else Walk(nodes)
        self._bias = float(checked(arrays, "bias", np.float64))
        self._logistic = bool(checked(arrays, "logistic", np.bool_))
        self._column_count = column_count

    def __call__(self, features: Matrix) -> Floats:
        sums = self._sum_leaves(by_column(features, self._column_count)) + self._bias
        return sigmoid(sums) if self._logistic else sums.clip(0, 1).astype(np.float32)


load = Trees
