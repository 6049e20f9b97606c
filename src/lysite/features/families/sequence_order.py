"""Chou's quasi-sequence order: composition, with how unlike each other nearby residues are."""

import numpy as np

from lysite.arrays import Bytes, Floats, kernel
from lysite.features.columns import Features, count_codes
from lysite.features.registry import encoding
from lysite.sequences.alphabet import ALPHABET, AMINO_ACIDS, PAD
from lysite.sequences.sites import SiteBatch
from lysite.sequences.tables import read_table

DISTANCES = ("schneider_wrede", "grantham")
LONGEST_LAG = 12
WEIGHT = 0.1

_SQUARED_DISTANCES = [read_table(name, AMINO_ACIDS) ** 2 for name in DISTANCES]
_TERMS = [*AMINO_ACIDS, *(f"lag{lag}" for lag in range(1, LONGEST_LAG + 1))]


@encoding("QSO", columns=[f"{name}.{term}" for name in DISTANCES for term in _TERMS])
def quasi_sequence_order(sites: SiteBatch) -> Features:
    """Residue counts and weighted couplings at each lag, over one plus the sum of those couplings."""
    counts = count_codes(sites.windows, len(ALPHABET))[:, :PAD]
    terms = []
    for squared_distances in _SQUARED_DISTANCES:
        couplings = WEIGHT * _couplings(sites.windows, squared_distances)
        total = 1 + couplings.sum(axis=1, keepdims=True)
        terms += [counts / total, couplings / total]
    return np.hstack(terms, dtype=np.float32)


@kernel
def _couplings(windows: Bytes, squared_distances: Floats) -> Floats:
    """For each lag, the sum over residues that far apart once padding is dropped."""
    couplings = np.zeros((len(windows), LONGEST_LAG))
    residues = np.empty(windows.shape[1], np.uint8)
    for site in range(len(windows)):
        length = 0
        for code in windows[site]:
            if code != PAD:
                residues[length] = code
                length += 1
        for lag in range(1, LONGEST_LAG + 1):
            total = 0.0
            for earlier in range(length - lag):
                total += squared_distances[residues[earlier], residues[earlier + lag]]
            couplings[site, lag - 1] = total
    return couplings
