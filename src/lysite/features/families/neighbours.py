"""How many of the most similar training windows are modified."""

import numpy as np

from lysite.arrays import Arrays, Bytes, Flags, Matrix, kernel
from lysite.errors import BundleError
from lysite.features.columns import Features
from lysite.features.registry import encoding
from lysite.sequences.alphabet import PAD
from lysite.sequences.sites import SiteBatch
from lysite.sequences.tables import BLOSUM62

NEIGHBOURS = (2, 4, 8, 16, 32, 64, 128)

# The distance is 1 minus the mean of min-max-scaled BLOSUM62. Whole-number sums of scores rank
# neighbours in the same order, and make ties exact.
_SIMILARITY = (np.pad(BLOSUM62, ((0, 0), (0, 1))) - BLOSUM62.min()).astype(np.uint8)


def fit_neighbours(sites: SiteBatch, labels: Flags) -> tuple[Arrays, Features]:
    """Keep the training windows. No training row counts as its own neighbour."""
    state = {"windows": sites.windows, "labels": labels.astype(bool)}
    return state, _positive_shares(sites.windows, state["windows"], state["labels"], _SIMILARITY, True)


@encoding("KNN", columns=[f"k{k}" for k in NEIGHBOURS], stage="evolution", fit=fit_neighbours)
def nearest_neighbours(sites: SiteBatch, state: Arrays) -> Features:
    """Share of positives among the 2 to 128 nearest training windows."""
    known, labels = state.get("windows", np.empty(0)), state.get("labels", np.empty(0))
    if (
        (known.dtype.name, labels.dtype.name, labels.ndim) != ("uint8", "bool", 1)
        or known.shape != (len(labels), sites.width)
        or known.max(initial=0) > PAD
    ):
        raise BundleError("The KNN encoding has no training windows that fit its own: the model is damaged.")
    return _positive_shares(sites.windows, np.ascontiguousarray(known), labels, _SIMILARITY, False)


@kernel
def _positive_shares(
    windows: Bytes, known: Bytes, labels: Flags, similarity: Bytes, skip_own: bool
) -> Matrix:
    scores = _scores_by_letter(known, similarity)
    shares = np.empty((len(windows), len(NEIGHBOURS)), np.float32)
    totals = np.empty(len(known), np.uint16)
    tally = np.empty((known.shape[1] * int(similarity.max()) + 1, 2), np.int32)
    for site in range(len(windows)):
        totals[:] = 0
        for position in range(known.shape[1]):
            row = scores[position, windows[site, position]]
            for other in range(len(totals)):
                totals[other] += row[other]
        tally[:] = 0
        for other in range(len(totals)):
            tally[totals[other], np.uint8(labels[other] != 0)] += 1
        if skip_own:
            tally[totals[site], np.uint8(labels[site] != 0)] -= 1
        for column, k in enumerate(NEIGHBOURS):
            shares[site, column] = _share_among_nearest(tally, k)
    return shares


@kernel
def _scores_by_letter(known: Bytes, similarity: Bytes) -> Bytes:
    """Positions by letters by known windows, so that a site's similarities are a sum of whole rows."""
    scores = np.empty((known.shape[1], len(similarity), len(known)), np.uint8)
    for position in range(known.shape[1]):
        residues = known[:, position].copy()
        for letter in range(len(similarity)):
            row, of_letter = scores[position, letter], similarity[letter]
            for other in range(len(residues)):
                row[other] = of_letter[residues[other]]
    return scores


@kernel
def _share_among_nearest(tally: Matrix, k: int) -> float:
    """From counts of negatives and positives at each similarity. Ties share the places that remain."""
    taken, positives = 0, 0.0
    for total in range(len(tally) - 1, -1, -1):
        tied = tally[total, 0] + tally[total, 1]
        if tied:
            places = min(tied, k - taken)
            positives += places * tally[total, 1] / tied
            taken += places
            if taken == k:
                break
    return positives / taken if taken else 0.5
