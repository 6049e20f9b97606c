"""Properties of residues, as a value for each code. Padding and unknown residues have none."""

import numpy as np

from lysite.arrays import Floats
from lysite.sequences.alphabet import ALPHABET
from lysite.sequences.tables import read_table


def any_of(letters: str) -> Floats:
    return np.array([letter in letters for letter in ALPHABET], np.float64)


MASS, HYDROPATHY, RETENTION, HELIX_COST, STRAND, DISORDER = read_table(
    "chemistry", ["mass", "hydropathy", "retention", "helix_cost", "strand", "disorder"]
)
LENGTH = any_of(ALPHABET)
ACIDIC = any_of("DE")
BASIC = any_of("HKR")
AROMATIC = any_of("FWY")
CHARGE = any_of("KR") - ACIDIC

# Like residues are neighbours in this order, so that one split of a tree can part acids or aromatics.
LIKENESS_ORDER = "_DENQSTGPAHYWFMLIVCRK"
LIKENESS = np.array([LIKENESS_ORDER.index(letter) for letter in ALPHABET], np.uint8)
