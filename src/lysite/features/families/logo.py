"""The two-sample logo: which residues are commoner around modified lysines than around others."""

import numpy as np

from lysite.arrays import Arrays, Bytes, Flags, Matrix
from lysite.errors import BundleError
from lysite.features.columns import Features, count_codes, per_position
from lysite.features.registry import encoding
from lysite.sequences.alphabet import ALPHABET, PAD
from lysite.sequences.sites import SiteBatch

FOLDS = 5


def frequency_differences(flanks: Bytes, labels: Flags) -> Matrix:
    """Positions by residue codes: the frequency among positives minus that among negatives. Padding is 0."""
    positive, negative = (
        count_codes(rows.T, len(ALPHABET)) / max(1, len(rows)) for rows in (flanks[labels], flanks[~labels])
    )
    differences = positive - negative
    differences[:, PAD] = 0
    return differences


def _read_off(differences: Matrix, flanks: Bytes) -> Matrix:
    return differences[np.arange(flanks.shape[1]), flanks]


def fit_logo(sites: SiteBatch, labels: Flags) -> tuple[Arrays, Features]:
    """Training rows read a logo made from the other folds.

    Leaving out only the row itself would give each residue one value among positives and another among
    negatives, from which a tree reads the label. Folds go by the window, so that order changes nothing.
    """
    flanks, labels = sites.flanks, labels.astype(bool)
    folds = sites.window_fingerprints() % FOLDS
    features = np.empty(flanks.shape, np.float32)
    for fold in range(FOLDS):
        held = folds == fold
        features[held] = _read_off(frequency_differences(flanks[~held], labels[~held]), flanks[held])
    return {"differences": frequency_differences(flanks, labels)}, features


@encoding("LOGO", columns=per_position(centre=False), fit=fit_logo)
def logo(sites: SiteBatch, state: Arrays) -> Features:
    """The logo's height for the residue at each position."""
    differences = state.get("differences", np.empty(0))
    if differences.shape != (sites.width - 1, len(ALPHABET)) or differences.dtype != np.float32:
        raise BundleError("The LOGO encoding has no logo that fits its window: the model is damaged.")
    return _read_off(differences, sites.flanks)
