"""Residue letters and their integer codes."""

import numpy as np

from lysite.arrays import Bytes

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
PADDING = "_"
ALPHABET = AMINO_ACIDS + PADDING
PAD = ALPHABET.index(PADDING)  # also the code of every unknown residue

CODE_OF_LETTER = np.full(256, PAD, np.uint8)
CODE_OF_LETTER[[ord(letter) for letter in AMINO_ACIDS]] = range(len(AMINO_ACIDS))


def to_letters(text: str) -> Bytes:
    return np.frombuffer(bytearray(text, "ascii"), np.uint8)


def to_codes(text: str) -> Bytes:
    """
    >>> to_codes("ACU_").tolist()
    [0, 1, 20, 20]
    """
    return CODE_OF_LETTER[to_letters(text)]
