"""Composition over groups of chemically similar residues."""

import numpy as np

from lysite.features.columns import Features
from lysite.features.registry import encoding
from lysite.features.words import group_of_code, word_labels, word_shares
from lysite.sequences.sites import SiteBatch

CHEMICAL_GROUPS = {
    "aliphatic": "AGILMV",
    "aromatic": "FWY",
    "positive": "HKR",
    "negative": "DE",
    "uncharged": "CNPQST_",
}
# By the dipole and volume of the side chain. Shen et al. (2007), PNAS 104:4337.
TRIAD_CLASSES = {
    "AGV": "AGV_",
    "FILP": "FILP",
    "MSTY": "MSTY",
    "HNQW": "HNQW",
    "KR": "KR",
    "DE": "DE",
    "C": "C",
}
GAPS = range(6)

_GROUP = group_of_code(CHEMICAL_GROUPS)
_CLASS = group_of_code(TRIAD_CLASSES)
_PAIRS = word_labels(list(CHEMICAL_GROUPS), 2, "-")


@encoding("GDPC", columns=_PAIRS)
def grouped_dipeptides(sites: SiteBatch) -> Features:
    """Share of each pair of adjacent groups."""
    return word_shares(_GROUP.take(sites.windows), len(CHEMICAL_GROUPS), length=2)


@encoding("GTPC", columns=word_labels(list(CHEMICAL_GROUPS), 3, "-"))
def grouped_tripeptides(sites: SiteBatch) -> Features:
    """Share of each run of three groups."""
    return word_shares(_GROUP.take(sites.windows), len(CHEMICAL_GROUPS), length=3)


@encoding("CKSAAGP", columns=[f"gap{gap}.{pair}" for gap in GAPS for pair in _PAIRS])
def spaced_group_pairs(sites: SiteBatch) -> Features:
    """Share of each pair of groups that have 0 to 5 residues between them."""
    groups = _GROUP.take(sites.windows)
    return np.hstack([word_shares(groups, len(CHEMICAL_GROUPS), length=2, gap=gap) for gap in GAPS])


@encoding("CTF", columns=word_labels(list(TRIAD_CLASSES), 3, "-"))
def conjoint_triads(sites: SiteBatch) -> Features:
    """Count of each run of three classes, relative to the window's commonest run."""
    triads = word_shares(_CLASS.take(sites.windows), len(TRIAD_CLASSES), length=3)
    triads /= triads.max(axis=1, keepdims=True, initial=1 / sites.width)
    return triads
