"""The tryptic peptide that would carry a modified lysine."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from lysite.arrays import Flags, Indices, kernel
from lysite.sequences.alphabet import PADDING
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

SHORTEST_DETECTABLE = 7
LONGEST_DETECTABLE = 30

_ANY_LENGTH = 1 << 40
_leading_zeros: Any = numbers.leading_zeros
_trailing_zeros: Any = numbers.trailing_zeros

_Cuts = NDArray[np.uint64]  # a bit for each letter: whether trypsin cuts after it

# Several encodings digest one batch.
_cuts_of: WeakKeyDictionary[Proteins, dict[tuple[bool, bool], _Cuts]] = WeakKeyDictionary()


class Peptides(NamedTuple):
    """One peptide for each site, as a range of `proteins.letters`."""

    start: Indices
    stop: Indices
    complete: Flags  # false where it runs off a window that came without its protein

    @property
    def lengths(self) -> Indices:
        return self.stop - self.start

    @property
    def detectable(self) -> Flags:
        return (self.lengths >= SHORTEST_DETECTABLE) & (self.lengths <= LONGEST_DETECTABLE)


def tryptic_peptides(
    sites: SiteBatch, cut_before_proline: bool = True, missed: int = 0, reach: int = _ANY_LENGTH
) -> Peptides:
    """From after the previous K or R to the next one, since trypsin does not cut at an acylated lysine.

    `missed` further cuts are passed over on each side, but no more than `reach` residues are taken.

    >>> peptides = tryptic_peptides(SiteBatch.lysines(Proteins.pack(["MRAAKGGRT"])))
    >>> "MRAAKGGRT"[peptides.start[0] : peptides.stop[0]]
    'AAKGGR'
    """
    letters, offsets = sites.proteins.letters, sites.proteins.offsets
    known = _cuts_of.setdefault(sites.proteins, {})
    rule = (cut_before_proline, sites.whole_proteins)
    if rule not in known:
        known[rule] = _find_cuts(sites.proteins, *rule)
    start, stop = np.empty((2, len(sites)), np.int64)
    found = Peptides(start, stop, np.empty(len(sites), bool))
    _between_cuts(known[rule], offsets, sites.protein, sites.index, missed, reach, *found)
    if sites.whole_proteins:
        found.complete[:] = True
    else:
        ends_protein = letters.take(sites.index + 1, mode="clip") == ord(PADDING)
        found.stop[ends_protein] = sites.index[ends_protein] + 1
    return found


@kernel
def _between_cuts(
    cuts: _Cuts,
    offsets: Indices,
    protein: Indices,
    index: Indices,
    missed: int,
    reach: int,
    start: Indices,
    stop: Indices,
    both_cut: Flags,
) -> None:
    for site, at in enumerate(index):
        first, last = max(offsets[protein[site]], at - reach), min(offsets[protein[site] + 1], at + 1 + reach)
        before = after = at
        for _ in range(missed + 1):
            before, after = _previous_cut(cuts, before - 1, first), _next_cut(cuts, after + 1, last)
        start[site], stop[site] = max(before + 1, first), min(after + 1, last)
        both_cut[site] = before >= first and after < last


@kernel
def _previous_cut(cuts: _Cuts, letter: int, first: int) -> int:
    """The nearest letter, from this one back, that is cut after. Any place before `first` means none."""
    while letter >= first:
        bits = cuts[letter >> 6] << np.uint64(~letter & 63)
        if bits:
            return letter - int(np.int64(_leading_zeros(bits)))
        letter = (letter & ~63) - 1
    return letter


@kernel
def _next_cut(cuts: _Cuts, letter: int, stop: int) -> int:
    """The same, onwards. Any place from `stop` on means none."""
    while letter < stop:
        bits = cuts[letter >> 6] >> np.uint64(letter & 63)
        if bits:
            return letter + int(np.int64(_trailing_zeros(bits)))
        letter = (letter | 63) + 1
    return letter


def _find_cuts(proteins: Proteins, cut_before_proline: bool, whole_proteins: bool) -> _Cuts:
    letters, offsets = proteins.letters, proteins.offsets
    cuts_after = (letters == ord("K")) | (letters == ord("R"))
    if not cut_before_proline:
        cuts_after[:-1] &= letters[1:] != ord("P")
    if not whole_proteins:
        padding = letters == ord(PADDING)
        cuts_after |= padding
        cuts_after[:-1] |= padding[1:] & ~np.isin(np.arange(1, len(letters)), offsets)
    packed = np.packbits(cuts_after, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
