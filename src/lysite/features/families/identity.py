"""Which residue is at each position."""

import numpy as np

from lysite.features.columns import Features, Lookup, per_position
from lysite.features.registry import encoding
from lysite.sequences.alphabet import ALPHABET
from lysite.sequences.sites import SiteBatch

_CODES = np.arange(len(ALPHABET), dtype=np.uint8)[:, None]


@encoding("BINA", columns=per_position(ALPHABET))
def one_hot(sites: SiteBatch) -> Features:
    """A flag for each letter at each position."""
    return Lookup(sites.windows, np.eye(len(ALPHABET), dtype=np.uint8))


@encoding("NRF", columns=per_position(centre=False))
def letter_tenths(sites: SiteBatch) -> Features:
    """Letters in alphabetical order as 0.0 to 1.9, and padding as 2.0."""
    return Lookup(sites.flanks, _CODES / 10)


@encoding("NUM", columns=per_position(centre=False))
def letter_numbers(sites: SiteBatch) -> Features:
    """Letters in alphabetical order as 1 to 20, and padding as 21."""
    return Lookup(sites.flanks, _CODES + 1)
