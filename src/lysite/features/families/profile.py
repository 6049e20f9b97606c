"""Sums over the window's rows of the protein's PSI-BLAST profile."""

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Bytes, Indices, Matrix, kernel
from lysite.errors import SetupError
from lysite.features.columns import Features
from lysite.features.registry import encoding
from lysite.features.words import word_labels
from lysite.sequences.alphabet import AMINO_ACIDS, PAD
from lysite.sequences.sites import SiteBatch

_COLUMNS = word_labels(AMINO_ACIDS, 2, "-")  # the query's residue, then the profile's column


@encoding("PSSM", columns=_COLUMNS, needs="profile", stage="evolution")
def summed_profile(sites: SiteBatch) -> Features:
    """The window's rows of log-odds, summed by the residue that they belong to."""
    return _sum_by_residue(sites.windows, sites.index, _scores(sites))


@encoding("S-FPSSM", columns=_COLUMNS, needs="profile", stage="evolution")
def summed_filtered_profile(sites: SiteBatch) -> Features:
    """The same sums, after scores below 0 or above 7 are set to 0."""
    scores = _scores(sites)
    return _sum_by_residue(sites.windows, sites.index, scores * ((scores >= 0) & (scores <= 7)))


def _scores(sites: SiteBatch) -> NDArray[np.int8]:
    if sites.profiles is None or sites.profiles.shape != (len(sites.proteins.letters), len(AMINO_ACIDS)):
        raise SetupError("PSSM and S-FPSSM need each protein's profile: give --database or --profiles.")
    return sites.profiles


@kernel
def _sum_by_residue(windows: Bytes, centres: Indices, scores: NDArray[np.int8]) -> Matrix:
    size = scores.shape[1]
    sums = np.zeros((len(windows), size, size), np.float32)
    for site in range(len(windows)):
        first = centres[site] - windows.shape[1] // 2
        for position, residue in enumerate(windows[site]):
            if residue != PAD:  # which also keeps the rows inside the protein
                for column in range(size):
                    sums[site, residue, column] += scores[first + position, column]
    return sums.reshape(len(windows), size * size)
