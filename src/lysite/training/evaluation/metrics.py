"""Metrics, called as `auc(labels, scores)` or `mcc(labels, calls)`. Each is NaN where it is undefined.

A metric sorts rows into cells once, and is then a formula over the cells' totals. A bootstrap only has to
add the same cells up with other weights.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lysite.arrays import Flags, Floats, Indices

CALIBRATION_BINS = 10


class Tally(NamedTuple):
    cell: Indices  # of each row
    cell_count: int
    amounts: tuple[Floats | Flags, ...]  # what each row adds to its cell

    def totals(self) -> list[Floats]:
        return [np.bincount(self.cell, amount, self.cell_count).astype(float) for amount in self.amounts]


class Metric:
    """`formula` takes one array for each of the tally's amounts, with cells along the first axis."""

    def __init__(self, tally: Callable[..., Tally], formula: Callable[..., Any]) -> None:
        self._tally = tally
        self._formula = formula
        self.__doc__ = formula.__doc__

    def __call__(self, labels: ArrayLike, *values: ArrayLike) -> float:
        return float(self.of_totals(self.tally(labels, *values).totals()))

    def tally(self, labels: ArrayLike, *values: ArrayLike) -> Tally:
        return self._tally(np.asarray(labels, bool), *map(np.asarray, values))

    def of_totals(self, totals: list[Floats]) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self._formula(*totals))


def _metric(tally: Callable[..., Tally]) -> Callable[[Callable[..., Any]], Metric]:
    return lambda formula: Metric(tally, formula)


def _by_rank(labels: Flags, scores: Floats) -> Tally:
    """Best first: a cell for each score that a site has, and one for each gap around those."""
    levels = np.unique(-scores[labels].astype(np.float64))
    negated = -scores.astype(np.float64)
    cell = np.searchsorted(levels, negated, "left") + np.searchsorted(levels, negated, "right")
    return Tally(cell, 2 * len(levels) + 1, (labels, ~labels))


def _by_call(labels: Flags, calls: Flags) -> Tally:
    return Tally(calls.astype(np.int64), 2, (labels, ~labels))


def _by_probability(labels: Flags, probabilities: Floats) -> Tally:
    """Bins with equal numbers of rows, since most probabilities are small."""
    ranked = np.sort(probabilities)
    cell = np.searchsorted(ranked, probabilities) * CALIBRATION_BINS // max(len(ranked), 1)
    return Tally(cell, CALIBRATION_BINS, (np.ones(len(labels)), labels, probabilities))


def _mean_of(values: Floats, weights: Floats) -> Tally:
    return Tally(np.zeros(len(values), np.int64), 1, (values * weights, weights))


def _squared_errors(labels: Flags, probabilities: Floats) -> Tally:
    return _mean_of((probabilities.astype(np.float64) - labels) ** 2, np.ones(len(labels)))


def _ranks_in_protein(labels: Flags, scores: Floats, protein: Indices) -> Tally:
    """Each site's share of its protein's other lysines that it beats. A protein's sites weigh 1 together."""
    protein = np.unique(protein, return_inverse=True)[1]
    first = protein * len(scores)
    keys = first + np.unique(scores, return_inverse=True)[1]
    others = np.sort(keys[~labels])
    beaten = (np.searchsorted(others, keys, "left") + np.searchsorted(others, keys, "right")) / 2
    site_count, other_count = np.bincount(protein, labels)[protein], np.bincount(protein, ~labels)[protein]
    shares = (beaten - np.searchsorted(others, first)) / np.maximum(other_count, 1)
    return _mean_of(shares, (labels & (other_count > 0)) / np.maximum(site_count, 1))


@_metric(_by_rank)
def auc(sites: Floats, others: Floats) -> Any:
    """The chance that a site outscores another lysine, with a tie counting half."""
    return (others * (sites.cumsum(0) - sites / 2)).sum(0) / (sites.sum(0) * others.sum(0))


@_metric(_ranks_in_protein)
def within_protein_auc(total: Floats, proteins: Floats) -> Any:
    """The mean AUC of proteins that have both kinds of lysine. It takes `(labels, scores, protein)`."""
    return total[0] / proteins[0]


@_metric(_by_rank)
def average_precision(sites: Floats, others: Floats) -> Any:
    """The mean, over sites, of the precision at that site's score."""
    return (sites * sites.cumsum(0) / np.maximum((sites + others).cumsum(0), 1)).sum(0) / sites.sum(0)


@_metric(_by_call)
def mcc(sites: Floats, others: Floats) -> Any:
    """Matthews correlation. By convention it is 0 where every row has the same call."""
    (missed, found), (rejected, false) = sites, others
    calls = np.maximum((found + false) * (missed + rejected), 1)
    return (found * rejected - missed * false) / np.sqrt(calls * sites.sum(0) * others.sum(0))


@_metric(_by_call)
def sensitivity(sites: Floats, others: Floats) -> Any:
    return sites[1] / sites.sum(0)


@_metric(_by_call)
def specificity(sites: Floats, others: Floats) -> Any:
    return others[0] / others.sum(0)


@_metric(_by_call)
def precision(sites: Floats, others: Floats) -> Any:
    return sites[1] / (sites[1] + others[1])


@_metric(_by_call)
def accuracy(sites: Floats, others: Floats) -> Any:
    return (sites[1] + others[0]) / (sites + others).sum(0)


@_metric(_squared_errors)
def brier(total: Floats, rows: Floats) -> Any:
    """The mean squared error of the probabilities."""
    return total[0] / rows[0]


@_metric(_by_probability)
def calibration_error(rows: Floats, sites: Floats, expected: Floats) -> Any:
    """The mean gap between predicted and observed shares of sites, over tenths of the rows."""
    return np.abs(sites - expected).sum(0) / rows.sum(0)


def calibration_curve(labels: ArrayLike, probabilities: ArrayLike) -> tuple[Floats, Floats]:
    """The mean probability and the share of sites in each of the bins of `calibration_error`."""
    rows, sites, expected = calibration_error.tally(labels, probabilities).totals()
    return expected[rows > 0] / rows[rows > 0], sites[rows > 0] / rows[rows > 0]


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """False and true positive rates, from (0, 0) to (1, 1)."""
    sites, others = (np.append(0, total.cumsum()) for total in auc.tally(labels, scores).totals())
    return others / max(others[-1], 1), sites / max(sites[-1], 1)


def precision_recall_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """Recall and precision at each score that a site has, best first."""
    sites, others = (total.cumsum()[1::2] for total in auc.tally(labels, scores).totals())
    return sites / sites.max(initial=1), sites / (sites + others)


def best_mcc_cutoff(labels: ArrayLike, scores: ArrayLike) -> float:
    """The score at or above which calls have the highest MCC.

    >>> best_mcc_cutoff([False, False, True, False, True, True], [0.1, 0.2, 0.3, 0.3, 0.8, 0.9])
    0.8
    """
    sites, others = auc.tally(labels, scores).totals()
    if not sites.any() or not others.any():
        return float("nan")
    found, false = sites.cumsum()[1::2], others.cumsum()[1::2]
    values = mcc.of_totals([np.stack([sites.sum() - found, found]), np.stack([others.sum() - false, false])])
    return float(np.unique(np.asarray(scores)[np.asarray(labels, bool)])[::-1][values.argmax()])
