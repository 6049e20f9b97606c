"""Small trees: visit every split, children first, and pick each row's leaf number with one vector select."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lysite.arrays import Bytes, Floats, Indices, Matrix, kernel
from lysite.models.classifiers.trees.nodes import LEAF, Nodes
from lysite.models.classifiers.vectors import load, store, where_above

MOST_LEAVES = 256  # a leaf's number in its tree is a byte
_LANES = 128  # rows swept at once
_CACHE_LINE = 64


class Sweep:
    """Each node of the current tree has a slot that says, for every lane, which leaf is reached from there.

    The first MOST_LEAVES slots belong to the leaves and just hold their own numbers.
    """

    def __init__(self, nodes: Nodes) -> None:
        is_leaf = nodes.columns == LEAF
        tree = np.repeat(np.arange(len(nodes.roots)), 2 * nodes.leaf_counts - 1)
        first_leaves = np.cumsum(nodes.leaf_counts) - nodes.leaf_counts
        leaves_before = np.cumsum(is_leaf) - is_leaf - first_leaves[tree]
        splits_before = np.arange(len(tree)) - nodes.roots[tree] - leaves_before
        slots = np.where(is_leaf, leaves_before, MOST_LEAVES + splits_before) * _LANES

        splits = np.flatnonzero(~is_leaf)[::-1]  # backwards, so that children come before their parent
        left, right = splits + 1, splits + 1 + nodes.left_sizes[splits]
        self._used, places = np.unique(nodes.columns[splits].astype(np.int64), return_inverse=True)
        self._steps = np.column_stack([places * _LANES, slots[left], slots[right], slots[splits]]).astype(
            np.uint32
        )
        self._thresholds = nodes.values[splits]
        self._trees = np.column_stack([nodes.leaf_counts - 1, slots[nodes.roots], first_leaves])[::-1].astype(
            np.uint32
        )
        self._leaves = nodes.values[is_leaf].astype(np.float64)

    @cached_property
    def _for_bytes(self) -> tuple[NDArray[np.uint32], Bytes]:
        steps = self._steps.copy()
        # No byte can stand for a negative threshold. Every byte is above it, so both ways lead right.
        steps[:, 1] = np.where(self._thresholds < 0, steps[:, 2], steps[:, 1])
        return steps, self._thresholds.clip(0, 255).astype(np.uint8)

    def __call__(self, columns: Matrix) -> Floats:
        steps, thresholds = self._for_bytes if columns.dtype == np.uint8 else (self._steps, self._thresholds)
        slots = _aligned(2 * MOST_LEAVES, np.uint8)
        slots[:MOST_LEAVES] = np.arange(MOST_LEAVES, dtype=np.uint8)[:, None]
        sums = np.zeros(columns.shape[1])
        tile = _aligned(len(self._used), columns.dtype)
        _sweep(columns, self._used, tile, slots.ravel(), self._trees, steps, thresholds, self._leaves, sums)
        return sums


def _aligned(count: int, dtype: DTypeLike) -> Matrix:
    """Zeros, `count` by _LANES, placed so that no vector straddles two cache lines."""
    size = count * _LANES * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(count, _LANES)


@kernel
def _fill_tile(columns: Matrix, used: Indices, start: int, tile: Matrix) -> int:
    """Copy in the rows from `start` on, and say how many there are.

    In a batch, columns lie a power of two apart, so that they would all compete for a few cache sets.
    """
    rows = min(_LANES, columns.shape[1] - start)
    for place, column in enumerate(used):
        if rows == _LANES:
            store(tile, place * _LANES, load(columns, column * columns.shape[1] + start, _LANES))
        else:
            for row in range(rows):
                tile[place, row] = columns[column, start + row]
    return rows


@kernel
def _sweep(
    columns: Matrix,
    used: Indices,
    tile: Matrix,
    slots: Bytes,
    trees: NDArray[np.uint32],
    steps: NDArray[np.uint32],
    thresholds: Matrix,
    leaves: Floats,
    sums: Floats,
) -> None:
    for start in range(0, len(sums), _LANES):
        rows = np.uint64(_fill_tile(columns, used, start, tile))
        totals = sums[start:]
        first = np.uint64(0)
        for tree in range(len(trees)):
            stop = first + trees[tree, 0]
            for step in range(first, stop):
                values = load(tile, steps[step, 0], _LANES)
                left, right = load(slots, steps[step, 1], _LANES), load(slots, steps[step, 2], _LANES)
                store(slots, steps[step, 3], where_above(values, thresholds[step], right, left))
            first = stop
            root, first_leaf = trees[tree, 1], trees[tree, 2]
            for row in range(rows):
                totals[row] += leaves[first_leaf + slots[root + row]]
