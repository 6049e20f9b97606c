"""The shape of trees stored in preorder. They have no stored links, so none can dangle or form a cycle."""

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Floats, kernel

LEAF = -1


class Nodes:
    """A split's left child follows it, and its right child comes `left_sizes` nodes after that.

    >>> nodes = Nodes(np.array([4, 2, LEAF, LEAF, LEAF, LEAF], np.int32), np.zeros(6, np.float32))
    >>> nodes.roots.tolist(), nodes.leaf_counts.tolist(), nodes.left_sizes.tolist()
    ([0, 5], [3, 1], [3, 1, 0, 0, 0, 0])
    """

    def __init__(self, columns: NDArray[np.int32], values: Floats) -> None:
        self.columns = columns
        self.values = values  # a split's threshold, or what a leaf adds
        self.left_sizes = np.zeros(len(columns), np.uint32)
        sizes = _measure(columns, self.left_sizes)
        if not len(sizes):
            raise ValueError("a tree is cut short")
        self.roots = np.cumsum(sizes) - sizes
        self.leaf_counts = (sizes + 1) // 2


@kernel
def _measure(columns: NDArray[np.int32], left_sizes: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Fill `left_sizes`, and give each tree's number of nodes: nothing if a split lacks a child."""
    subtrees = np.empty(len(columns), np.int64)
    count = 0
    for node in range(len(columns) - 1, -1, -1):
        if columns[node] == LEAF:
            subtrees[count] = 1
            count += 1
        elif count < 2:
            return subtrees[:0]
        else:
            count -= 1
            left_sizes[node] = subtrees[count]
            subtrees[count - 1] += subtrees[count] + 1
    return subtrees[:count][::-1]
