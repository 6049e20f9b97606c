"""Tree ensembles as plain values, whichever library grew them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Arrays, Flags, Floats, Indices, Matrix, kernel
from lysite.models.classifiers.trees.nodes import LEAF, Nodes


class LinkedTree(NamedTuple):
    """A tree as libraries keep it: node 0 is the root, and a leaf's children are negative."""

    left: Indices
    right: Indices
    columns: Indices
    thresholds: Floats  # a row goes left where its value is at most this
    leaves: Floats


class BoostingRows(NamedTuple):
    features: Matrix
    labels: Flags
    start: Floats  # the log-odds that the trees add to
    weight: Floats | None = None


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """Every node in preorder. A row's margin is `bias` plus the leaves that it reaches."""

    columns: NDArray[np.int32]  # LEAF for a leaf
    values: Floats  # a split's threshold, or what a leaf adds
    bias: float = 0.0
    logistic: bool = True  # whether margins are log-odds, or already probabilities

    @classmethod
    def of(cls, trees: Iterable[LinkedTree], bias: float = 0.0, logistic: bool = True) -> "TreeEnsemble":
        columns, values = [], []
        for tree in trees:
            is_leaf = tree.left < 0
            order = _preorder(tree.left.astype(np.int64), tree.right.astype(np.int64), np.zeros(1, np.int64))
            columns.append(np.where(is_leaf, LEAF, tree.columns)[order])
            values.append(np.where(is_leaf, tree.leaves, _round_down(tree.thresholds))[order])
        return cls(
            np.concatenate(columns, dtype=np.int32), np.concatenate(values, dtype=np.float32), bias, logistic
        )

    def scaled(self, factor: float) -> "TreeEnsemble":
        """With every margin multiplied by `factor`."""
        values = np.where(self.columns == LEAF, self.values * np.float32(factor), self.values)
        return replace(self, values=values, bias=self.bias * factor)

    def specialised(self, constants: Mapping[int, float]) -> "TreeEnsemble":
        """For rows with these values in these columns. It reads a matrix from which they were removed."""
        nodes = Nodes(self.columns, self.values)
        left = np.where(self.columns == LEAF, -1, np.arange(1, len(self.columns) + 1))
        right = left + nodes.left_sizes.astype(np.int64)
        for column, value in constants.items():
            decided = self.columns == column
            left[decided] = right[decided] = np.where(np.float32(value) > self.values, right, left)[decided]
        order = _preorder(left, right, nodes.roots)
        columns = self.columns[order]
        columns -= np.searchsorted(sorted(constants), columns).astype(np.int32)
        return replace(self, columns=columns, values=self.values[order])

    def arrays(self) -> Arrays:
        is_leaf = self.columns == LEAF
        return {
            "columns": self.columns.astype(np.int16 if self.columns.max() < 1 << 15 else np.int32),
            "thresholds": self.values[~is_leaf],
            "leaves": self.values[is_leaf],
            "bias": np.array(self.bias, np.float64),
            "logistic": np.array(self.logistic),
        }


def concatenate(ensembles: Sequence[TreeEnsemble]) -> TreeEnsemble:
    """One ensemble whose margin is the sum of theirs."""
    if len({ensemble.logistic for ensemble in ensembles}) != 1:
        raise ValueError("log-odds and probabilities cannot be added")
    return TreeEnsemble(
        np.concatenate([ensemble.columns for ensemble in ensembles]),
        np.concatenate([ensemble.values for ensemble in ensembles]),
        sum(ensemble.bias for ensemble in ensembles),
        ensembles[0].logistic,
    )


def _round_down(thresholds: Floats) -> Floats:
    """The float32 thresholds that part float32 values exactly as these do."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _preorder(left: Indices, right: Indices, roots: Indices) -> Indices:
    """The nodes that can be reached, but for splits that lead to the same child both ways."""
    order, waiting = np.empty(len(left), np.int64), np.empty(len(left), np.int64)
    count = 0
    for root in roots:
        waiting[0], depth = root, 1
        while depth:
            depth -= 1
            node = waiting[depth]
            while left[node] >= 0 and left[node] == right[node]:
                node = left[node]
            order[count] = node
            count += 1
            if left[node] >= 0:
                waiting[depth], waiting[depth + 1] = right[node], left[node]
                depth += 2
    return order[:count]
