"""Short words of residues, or of groups of them, and how often they occur in a window."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from lysite.arrays import Bytes, Matrix
from lysite.features.columns import count_codes
from lysite.sequences.alphabet import ALPHABET


def word_labels(symbols: Sequence[str], length: int, separator: str = "") -> list[str]:
    """
    >>> word_labels("AB", 2)
    ['AA', 'AB', 'BA', 'BB']
    """
    return [separator.join(word) for word in product(symbols, repeat=length)]


def word_shares(codes: Bytes, symbols: int, length: int, gap: int = 0) -> Matrix:
    """Share of each word among a row's overlapping words, whose symbols have `gap` others between them.

    >>> word_shares(np.array([[0, 1, 1]], np.uint8), symbols=2, length=2).tolist()
    [[0.0, 0.5, 0.0, 0.5]]
    """
    step = gap + 1
    starts = max(0, codes.shape[1] - step * (length - 1))
    words = np.zeros((len(codes), starts), np.uint16, order="F")
    for offset in range(0, step * length, step):
        words *= symbols
        words += codes[:, offset : offset + starts]
    shares = count_codes(words, symbols**length)
    shares /= max(1, starts)
    return shares


def group_of_code(groups: Mapping[str, str]) -> Bytes:
    """For each residue code, the number of the group that lists its letter."""
    number = {letter: index for index, letters in enumerate(groups.values()) for letter in letters}
    return np.array([number[letter] for letter in ALPHABET], np.uint8)
