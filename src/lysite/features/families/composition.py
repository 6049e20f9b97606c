"""What a window is made of, wherever in it the residues lie."""

from lysite.features.columns import Features, count_codes
from lysite.features.registry import encoding
from lysite.features.words import word_labels, word_shares
from lysite.sequences.alphabet import ALPHABET
from lysite.sequences.sites import SiteBatch


@encoding("AAC", columns=ALPHABET)
def composition(sites: SiteBatch) -> Features:
    """Share of each residue, and of padding, in the window."""
    return count_codes(sites.windows, len(ALPHABET)) / sites.width


@encoding("DPC", columns=word_labels(ALPHABET, 2))
def dipeptides(sites: SiteBatch) -> Features:
    """Share of each pair of adjacent letters."""
    return word_shares(sites.windows, len(ALPHABET), length=2)
