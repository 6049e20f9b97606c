"""Folds, samples, and the splits on which candidates are compared.

Everything is chosen and fitted once for each round: a fold's round leaves that fold out, so that it can be
scored honestly, and the FINAL round uses every fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from lysite.arrays import Flags, Indices
from lysite.training.families import assign_folds

FINAL = -1  # no fold has this number, so `fold != round` gives any round's training rows


def at_most(rows: Indices, count: int | None, seed: int) -> Indices:
    """A random sample of the rows, in their order."""
    if count is None or len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, count, replace=False))


def balanced_sample(modified: Flags, allowed: Flags, seed: int) -> Flags:
    """Of the allowed rows: the modified ones, and as many of the others."""
    sample = modified & allowed
    sample[at_most(np.flatnonzero(~modified & allowed), int(sample.sum()), seed)] = True
    return sample


class Split(NamedTuple):
    training: Indices
    scored: dict[int, Indices]  # by round. Neither these rows nor `training` touch that round's own fold
    repeat: int = 0


class Splitter(Protocol):
    def __call__(
        self, fold: Indices, family: Indices, modified: Flags, rounds: Sequence[int], seed: int
    ) -> list[Split]: ...


@dataclass(frozen=True)
class NeighbouringFolds:
    """Nested validation for the price of plain cross-validation.

    Each fit leaves out two neighbouring folds. It serves the round of either, scored on the other, and the
    final round, scored on both.
    """

    def __call__(
        self, fold: Indices, family: Indices, modified: Flags, rounds: Sequence[int], seed: int
    ) -> list[Split]:
        folds = np.unique(fold).tolist()
        splits = []
        for first, second in zip(folds, [*folds[1:], folds[0]], strict=True):
            left_out = (fold == first) | (fold == second)
            scored = {
                round_: np.flatnonzero(left_out & (fold != round_))
                for round_ in rounds
                if round_ in (first, second, FINAL)
            }
            splits.append(Split(np.flatnonzero(~left_out), scored))
        return splits


@dataclass(frozen=True)
class RepeatedFolds:
    """Repeated k-fold cross-validation, by family, inside each round's training rows."""

    folds: int
    repeats: int = 1

    def __call__(
        self, fold: Indices, family: Indices, modified: Flags, rounds: Sequence[int], seed: int
    ) -> list[Split]:
        splits = []
        for round_ in rounds:
            rows = np.flatnonzero(fold != round_)
            for repeat in range(self.repeats):
                inner = assign_folds(
                    family[rows], np.zeros_like(rows), modified[rows], self.folds, seed + repeat
                )
                splits += [
                    Split(rows[inner != part], {round_: rows[inner == part]}, repeat)
                    for part in np.unique(inner)
                ]
        return splits
