"""Residue letters and their integer codes."""

import numpy as np

from lysite.arrays import Bytes

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
PADDING = "_"
ALPHABET = AMINO_ACIDS + PADDING
PAD = ALPHABET.index(PADDING)  # also the code of every unknown residue

_CODE_OF_LETTER = bytes(
    ALPHABET.index(letter) if letter in ALPHABET else PAD for letter in map(chr, range(256))
)


def to_letters(text: str) -> Bytes:
    return np.frombuffer(bytearray(text, "ascii"), np.uint8)


def to_codes(text: str) -> Bytes:
    """
    >>> to_codes("ACU_").tolist()
    [0, 1, 20, 20]
    """
    return codes_of(to_letters(text))


def codes_of(letters: Bytes) -> Bytes:
    # Several times quicker than indexing a table, which widens each letter to 64 bits first.
    return np.frombuffer(bytearray(letters.data).translate(_CODE_OF_LETTER), np.uint8).reshape(letters.shape)
