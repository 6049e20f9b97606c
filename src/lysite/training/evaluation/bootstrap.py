"""Percentile intervals from resampling whole proteins or families, whose lysines are not independent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lysite.arrays import Floats, Indices, kernel
from lysite.training.evaluation.metrics import Metric, Tally, calibration_error

RESAMPLES = 1000
_AT_ONCE = 50  # resamples, which bounds memory


class Estimate(NamedTuple):
    """A value and its 95% interval. Each is NaN where it is undefined."""

    value: float
    low: float
    high: float


def interval(
    metric: Metric,
    labels: ArrayLike,
    values: ArrayLike | tuple[ArrayLike, ArrayLike],
    groups: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Estimate:
    """Without `groups`, rows are resampled. For `within_protein_auc`, `values` is `(scores, protein)`."""
    tally = metric.tally(labels, *(values if isinstance(values, tuple) else (values,)))
    value = float(metric.of_totals(tally.totals()))
    found = [metric.of_totals(totals) for totals in _resample(tally, groups, resamples, seed)]
    if not found or np.isnan(value):
        return Estimate(value, np.nan, np.nan)
    low, high = np.nanpercentile(np.concatenate(found), [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def calibration_interval(
    labels: ArrayLike, probabilities: ArrayLike, groups: ArrayLike, seed: int = 0
) -> Estimate:
    """Chance only adds to a sum of absolute gaps, so its percentiles can all lie above it.

    The error is a distance, so it differs from the true one by no more than chance moves the gaps themselves.
    """
    tally = calibration_error.tally(labels, probabilities)
    _, sites, expected = totals = tally.totals()
    value = float(calibration_error.of_totals(totals))
    moves = [
        calibration_error.of_totals([rows, drawn_sites - sites[:, None], drawn_expected - expected[:, None]])
        for rows, drawn_sites, drawn_expected in _resample(tally, groups, RESAMPLES, seed)
    ]
    if not moves:
        return Estimate(value, np.nan, np.nan)
    reach = float(np.percentile(np.concatenate(moves), 95))
    return Estimate(value, max(value - reach, 0.0), min(value + reach, 1.0))


def _resample(tally: Tally, groups: ArrayLike | None, resamples: int, seed: int) -> Iterator[list[Floats]]:
    """Each amount's totals as cells by resamples, a few resamples at a time. None without two groups."""
    names, group = np.unique(np.arange(len(tally.cell)) if groups is None else groups, return_inverse=True)
    if len(names) < 2:
        return
    random = np.random.default_rng(seed)
    amounts = [amount.astype(np.float64) for amount in tally.amounts]
    for done in range(0, resamples, _AT_ONCE):
        counts = _count_draws(random.integers(len(names), size=(min(_AT_ONCE, resamples - done), len(names))))
        yield [_add_up(tally.cell, tally.cell_count, amount, group, counts) for amount in amounts]


@kernel
def _count_draws(draws: Indices) -> Floats:
    """Groups by resamples: how often each was drawn."""
    counts = np.zeros((draws.shape[1], len(draws)))
    for resample in range(len(draws)):
        for group in draws[resample]:
            counts[group, resample] += 1
    return counts


@kernel
def _add_up(cell: Indices, cell_count: int, amount: Floats, group: Indices, counts: Floats) -> Floats:
    totals = np.zeros((cell_count, counts.shape[1]))
    for row in range(len(cell)):
        if amount[row]:
            total, count, step = totals[cell[row]], counts[group[row]], amount[row]
            for resample in range(len(count)):
                total[resample] += step * count[resample]
    return totals
