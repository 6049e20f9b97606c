"""The share of sites among the `k` nearest training rows, by Euclidean distance.

Rows tied at the last place share the remaining weight equally, so their order changes nothing. Stored arrays:
`rows`, `labels` and `k`.
"""

import numpy as np

from lysite.arrays import Arrays, Flags, Floats, Matrix, kernel
from lysite.models.classifiers.common import by_column, checked
from lysite.models.classifiers.distances import Points


class Neighbours:
    """Float32 products settle most rows. Those within rounding error of the last place are measured again."""

    def __init__(self, arrays: Arrays, column_count: int) -> None:
        self._rows = checked(arrays, "rows", np.float32, None, column_count)
        self._labels = checked(arrays, "labels", np.bool_, len(self._rows))
        self._k = int(checked(arrays, "k", np.int64))
        if not 1 <= self._k <= len(self._rows):
            raise ValueError("a classifier has fewer rows than the neighbours that it counts")
        self._points = Points(self._rows)
        self._half_norms = (self._points.norms / 2).astype(np.float32)
        self._relative_error = (column_count + 8) * float(np.finfo(np.float32).eps)

    def __call__(self, features: Matrix) -> Floats:
        columns = by_column(features, self._rows.shape[1])
        shares = np.empty(len(features), np.float32)
        for block, norms, products in self._points.products(columns):
            # Half the squared distance, less a part that is the same for all of a query's neighbours.
            rough = self._half_norms - products[: len(norms), : len(self._rows)]
            last = np.partition(rough, self._k - 1)[:, self._k - 1]
            slack = self._relative_error * (norms + self._points.norms.max())
            queries = np.ascontiguousarray(columns.T[block], np.float64)
            _vote(
                queries, rough, last - slack, last + slack, self._rows, self._labels, self._k, shares[block]
            )
        return shares


@kernel
def _vote(
    queries: Floats,
    rough: Floats,
    low: Floats,
    high: Floats,
    rows: Floats,
    labels: Flags,
    k: int,
    shares: Floats,
) -> None:
    distances = np.empty(len(rows))
    is_site = np.empty(len(rows), np.bool_)
    for query in range(len(queries)):
        places, sites, unsure = k, 0, 0
        for row in range(len(rows)):
            if rough[query, row] > high[query]:
                continue
            if rough[query, row] < low[query]:
                places -= 1
                sites += labels[row]
            else:
                distance = 0.0
                for column in range(rows.shape[1]):
                    distance += (queries[query, column] - rows[row, column]) ** 2
                distances[unsure], is_site[unsure] = distance, labels[row]
                unsure += 1
        shares[query] = (sites + _count_nearest(distances[:unsure], is_site, places)) / k


@kernel
def _count_nearest(distances: Floats, is_site: Flags, places: int) -> float:
    """Sites among the `places` nearest, taking one distance at a time."""
    sites, done = 0.0, -1.0
    while places > 0:
        nearest, tied, tied_sites = np.inf, 0, 0
        for row, distance in enumerate(distances):
            if done < distance < nearest:
                nearest, tied, tied_sites = distance, 0, 0
            if distance == nearest:
                tied += 1
                tied_sites += is_site[row]
        if not tied:  # the distances are not numbers
            return np.nan
        sites += tied_sites * min(places, tied) / tied
        places -= tied
        done = nearest
    return sites


load = Neighbours
